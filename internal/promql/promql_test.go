package promql

import (
	"strings"
	"testing"
)

func TestNativeHistograms(t *testing.T) {
	for classic, want := range map[string]string{
		`sum by (target, le) (increase(X_bucket{a="b"}[5m]))`: `sum by (target) (increase(X{a="b"}[5m]))`,
		`-(sum(rate(X_count[5m])))`:                           `-(histogram_count(sum(rate(X[5m]))))`,
		`max(abs(1 / sum(rate(X_sum[5m]))))`:                  `max(abs(1 / histogram_sum(sum(rate(X[5m])))))`,
		`sum(rate(X_sum[5m]))[1h:]`:                           `histogram_sum(sum(rate(X[5m])))[1h:]`,
	} {
		const histogram = "llmload_schedule_delay_seconds"
		got, err := Fit(strings.ReplaceAll(classic, "X", histogram), NativeHistograms)
		if err != nil || strings.ReplaceAll(got, histogram, "X") != want {
			t.Errorf("%s became %s (%v), want %s", classic, got, err, want)
		}
	}
}

func TestAQueryThatNoEditChangesKeepsItsLayout(t *testing.T) {
	const want = "sum(rate(llmload_server_queue_time_seconds_sum[90s]))\n  / sum(rate(llmload_requests_total[90s]))"
	got, err := Fit("\n\t\t"+strings.ReplaceAll(want, "\n", "\n\t\t"), NativeHistograms)
	if err != nil || got != want {
		t.Errorf("got %s (%v)", got, err)
	}
}

func TestABadQueryIsShownWithItsError(t *testing.T) {
	if _, err := Fit("sum(up"); err == nil || !strings.Contains(err.Error(), "sum(up") {
		t.Errorf("got %v", err)
	}
}
