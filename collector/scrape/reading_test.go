package scrape

import (
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/collector/internal/enginepage"
)

func TestALoadSaysHowTheEngineRuns(t *testing.T) {
	const vLLM = "vllm:num_requests_running 0\nvllm:num_requests_waiting 9\n"
	for text, want := range map[string]Load{
		vLLM: {Waiting: 9},
		vLLM + `vllm:num_requests_waiting_by_reason{reason="capacity"} 2
			vllm:num_requests_waiting_by_reason{reason="deferred"} 7`: {Waiting: 2},
		vLLM + "vllm:spec_decode_num_draft_tokens_total 30":      {Waiting: 9, Speculative: true},
		"sglang:num_running_reqs 0\nsglang:spec_accept_rate 0":   {HoldsHeaders: true},
		"sglang:num_running_reqs 0\nsglang:spec_accept_rate 0.6": {HoldsHeaders: true, Speculative: true},
		"llamacpp:requests_processing 0":                         {HoldsHeaders: true},
	} {
		page, err := enginepage.Read(strings.NewReader(text), enginepage.Options{})
		if err != nil {
			t.Fatal(err)
		}
		want.KVCacheUsage = -1
		got, state := loadOf(page, page, time.Time{}), stateOf(page)
		if got != want || state.Waiting != want.Waiting || state.Speculative != want.Speculative {
			t.Errorf("%q gave %+v and %+v, want %+v", text, got, state, want)
		}
	}
}
