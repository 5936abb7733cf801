package testkit

import (
	"strings"
	"testing"
)

func TestCheckFindsEachKindOfMistake(t *testing.T) {
	for query, want := range map[string]string{
		`llmload_request_total`:                              "there is no series",
		`llmload_time_to_first_token_seconds`:                "there is no series",
		`llmload_server_queue_time_seconds_bucket`:           "there is no series",
		`llmload_target_replicas{model="m"}`:                 "has no label model",
		`llmload_time_to_first_token_seconds_bucket{le="1"}`: "matches on le",
		`sum by (replica) (rate(llmload_spend_total[5m]))`:   "groups by replica",
		`sum(llmload_paused`:                                 "parse error",
	} {
		if err := CheckQuery(query, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", query, err, want)
		}
	}
	if err := CheckQuery(`llmload_time_to_first_token_seconds_count`, true); err == nil {
		t.Error("a classic series was accepted where histograms are native")
	}
}
