package simulator

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const ms = time.Millisecond

func inBubble(t *testing.T, config Config, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, config)) })
}

func TestEachAPIStreamedOrNot(t *testing.T) {
	const stream = `,"stream":true,"stream_options":{"include_usage":true}`
	for _, c := range []struct {
		path, fields          string
		promptTokens, outputs int
	}{
		{"/v1/completions", `"prompt":"one two","max_tokens":5`, 2, 1},
		{"/v1/completions", `"prompt":"one two","max_tokens":5` + stream, 2, 5},
		{"/v1/chat/completions", `"messages":[{"role":"user","content":"one two"}],"max_completion_tokens":5`, 8, 1},
		{
			"/v1/chat/completions",
			`"messages":[{"role":"user","content":[{"type":"text","text":"one two"},{"type":"image_url"}]}],` +
				`"max_tokens":5` + stream,
			8 + imageTokens,
			5,
		},
	} {
		inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
			got := r.post(c.path, `{"model":"simulated",`+c.fields+`}`)
			if got.readError != nil || got.outputs != c.outputs || got.done != (c.outputs > 1) ||
				got.finishReason != "length" ||
				got.usage.Prompt != c.promptTokens || got.usage.Output != 5 || len(strings.Fields(got.text)) != 5 {
				t.Errorf("%s: %+v", c.fields, got)
			}
		})
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	for _, c := range []struct {
		body    string
		status  int
		message string
	}{
		{`{"model":"no\"pe","prompt":"a"}`, 404, "`no\"pe` does not exist"},
		{`{"prompt":`, 400, "not a valid request"},
		{`{}`, 400, "prompt is required"},
		{`{"prompt":"a","max_tokens":0}`, 400, "at least 1"},
		{`{"prompt":"a","max_tokens":9223372036854775807}`, 400, "maximum context length"},
		{`{"prompt":"` + promptOf("a", 32_768) + `"}`, 400, "maximum context length"},
		{`{"prompt":"a","stream_options":{}}`, 400, "needs stream"},
		{strings.Repeat(" ", maxBodyBytes+1), 413, "over 32 MiB"},
	} {
		inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
			got := r.post("/v1/completions", c.body)
			if got.status != c.status || !strings.Contains(got.errorMessage, c.message) {
				t.Errorf("%.40s: got %d %q, want %d %q", c.body, got.status, got.errorMessage, c.status, c.message)
			}
		})
	}
}

func TestBadConfigsAreRefused(t *testing.T) {
	for message, spoil := range map[string]func(*Config){
		"model":         func(c *Config) { c.Models = nil },
		"batch limit":   func(c *Config) { c.MaxBatch = 0 },
		"queue limit":   func(c *Config) { c.MaxQueue = -1 },
		"context limit": func(c *Config) { c.MaxContext = 1 },
		"KV cache":      func(c *Config) { c.KVCacheTokens = 100 },
		"negative":      func(c *Config) { c.Decode = -1 },
		"jitter":        func(c *Config) { c.Jitter = math.NaN() },
	} {
		config := DefaultConfig()
		spoil(&config)
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want an error about %s", err, message)
		}
	}
}

func TestTimingsAndMetricsAgree(t *testing.T) {
	inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
		if got := r.complete(promptOf("a", 400), 11); got.first != 500*ms || got.last != 600*ms {
			t.Errorf("tokens came from %s to %s, want 500ms to 600ms", got.first, got.last)
		}
		for name, want := range map[string]float64{
			"prompt_tokens_total": 400, "generation_tokens_total": 11, "request_success_total": 1,
			"time_to_first_token_seconds":           0.5,
			"inter_token_latency_seconds":           0.1,
			"request_time_per_output_token_seconds": 0.01,
			"e2e_request_latency_seconds":           0.6,
			"request_queue_time_seconds":            0,
			"request_prefill_time_seconds":          0.5,
			"request_decode_time_seconds":           0.1,
			"prefix_cache_queries_total":            400,
			"prefix_cache_hits_total":               0,
			"num_requests_running":                  0,
			"kv_cache_usage_perc":                   0,
		} {
			if got := r.metric("vllm:" + name); math.Abs(got-want) > 1e-9 {
				t.Errorf("%s is %v, want %v", name, got, want)
			}
		}
		if got := r.metric("process_start_time_seconds"); got != float64(r.started.Unix()) {
			t.Errorf("process_start_time_seconds is %v", got)
		}
	})
}

func TestAFullBatchQueuesInOrder(t *testing.T) {
	config := roundConfig()
	config.MaxBatch, config.MaxQueue = 1, 2
	inBubble(t, config, func(t *testing.T, r *rig) {
		var results []<-chan seen
		for _, word := range []string{"a", "b", "c"} {
			results = append(results, r.inBackground(promptOf(word, 100), 11))
			synctest.Wait()
		}
		running, waiting := r.metric("vllm:num_requests_running"), r.metric("vllm:num_requests_waiting")
		if running != 1 || waiting != 2 {
			t.Errorf("%v running and %v waiting, want 1 and 2", running, waiting)
		}
		if got := r.complete("d", 1); got.status != http.StatusServiceUnavailable {
			t.Errorf("past the queue's limit: status %d", got.status)
		}
		for i, result := range results {
			if got, want := (<-result).first, 200*ms+time.Duration(i)*300*ms; got != want {
				t.Errorf("request %d: TTFT %s, want %s", i, got, want)
			}
		}
	})
}

func TestDecodeSlowsWithTheBatch(t *testing.T) {
	config := roundConfig()
	config.DecodePerRequest = 5 * ms
	inBubble(t, config, func(t *testing.T, r *rig) {
		long := []<-chan seen{r.inBackground("a", 100), r.inBackground("b", 100)}
		time.Sleep(150 * ms) // until their prefills are over
		if got := r.complete("c", 11); got.last-got.first != 200*ms {
			t.Errorf("ten steps in a batch of three took %s, want 200ms", got.last-got.first)
		}
		<-long[0]
		<-long[1]
	})
}

func TestAFullKVCachePreemptsAndLosesNothing(t *testing.T) {
	config := roundConfig()
	config.MaxContext, config.KVCacheTokens = 100, 100
	inBubble(t, config, func(t *testing.T, r *rig) {
		results := []<-chan seen{r.inBackground(promptOf("a", 39), 50), r.inBackground(promptOf("b", 39), 50)}
		synctest.Wait()
		if got := r.metric("vllm:kv_cache_usage_perc"); got != 0.8 {
			t.Errorf("KV cache usage is %v, want 0.8", got)
		}
		for _, result := range results {
			if got := <-result; got.outputs != 50 {
				t.Errorf("got %d outputs, want 50", got.outputs)
			}
		}
		if got := r.metric("vllm:num_preemptions_total"); got != 1 {
			t.Errorf("%v preemptions, want 1", got)
		}
	})
}

func TestThePrefixCacheSavesPrefillAndForgets(t *testing.T) {
	config := roundConfig()
	config.MaxContext, config.KVCacheTokens = 1024, 1024
	inBubble(t, config, func(t *testing.T, r *rig) {
		shared := promptOf("a", 160)
		r.complete(shared+" first", 1)
		if got := r.complete(shared+" second", 1); got.usage.Details.Cached != 160 || got.first != 101*ms {
			t.Errorf("a shared prefix: %d cached, TTFT %s", got.usage.Details.Cached, got.first)
		}
		for word := range strings.FieldsSeq("b c d e f g h") {
			if got := r.complete(promptOf(word, 161), 1); got.usage.Details.Cached != 0 {
				t.Errorf("another first word: %d cached", got.usage.Details.Cached)
			}
		}
		if got := r.complete(shared+" third", 1); got.usage.Details.Cached != 0 {
			t.Errorf("after more than the cache holds: %d cached", got.usage.Details.Cached)
		}
	})
}

func TestTheSeedFixesJitterAndWords(t *testing.T) {
	run := func(seed uint64) (summary string) {
		config := DefaultConfig()
		config.Seed = seed
		inBubble(t, config, func(_ *testing.T, r *rig) {
			got := r.complete("a", 8)
			summary = fmt.Sprint(got.first, got.last, got.text)
		})
		return summary
	}
	if first, again, other := run(1), run(1), run(2); first != again || first == other {
		t.Errorf("seed 1: %s; again: %s; seed 2: %s", first, again, other)
	}
}

func TestKnownAnswers(t *testing.T) {
	for _, test := range []struct{ question, want string }{
		{
			"[id bcd]\nRepeat these words exactly, and write nothing else: apple strawberry stone",
			"apple strawberry stone",
		},
		{"[id bcd]\nWhat is 23 + 45? Reply with the number only.", "68"},
		{
			"a b\nThe parcel number is 483920.\nc d\nWhat is the parcel number? Reply with the number only.",
			"483920",
		},
	} {
		inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
			if got := r.complete(test.question, 1024); got.text != test.want || got.finishReason != "stop" {
				t.Errorf("%q: got %q (%s), want %q", test.question, got.text, got.finishReason, test.want)
			}
			r.setFault(Fault{Kind: Corrupt})
			got := r.complete(test.question, 1024)
			if strings.Trim(got.text, "!") != "" || got.outputs != corruptAnswerTokens || got.finishReason != "stop" {
				t.Errorf("%q, corrupted: got %q (%s)", test.question, got.text, got.finishReason)
			}
		})
	}
}

func instantServer(tb testing.TB) *Server {
	config := DefaultConfig()
	config.Prefill, config.PrefillPerToken, config.Decode, config.DecodePerRequest = 0, 0, 0, 0
	server, err := New(config)
	if err != nil {
		tb.Fatal(err)
	}
	return server
}

func FuzzRequest(f *testing.F) {
	f.Add(`{"messages":[{"role":"user","content":"What is 2 + 3?"}],"max_tokens":3}`)
	f.Add(`{"model":"\u0000\ud800","messages":[{"content":[{"type":"image_url"}]},{"content":null}]}`)
	server := instantServer(f)
	f.Fuzz(func(t *testing.T, body string) {
		recorder := httptest.NewRecorder()
		request := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body))
		server.ServeHTTP(recorder, request)
		for line := range strings.Lines(recorder.Body.String()) {
			data := strings.TrimSpace(strings.TrimPrefix(line, "data: "))
			if data != "" && data != "[DONE]" && !json.Valid([]byte(data)) {
				t.Errorf("not JSON: %s", line)
			}
		}
	})
}

func BenchmarkStreamOf64Tokens(b *testing.B) {
	server := instantServer(b)
	body := `{"messages":[{"role":"user","content":"` + promptOf("a", 256) + `"}],"max_tokens":64,"stream":true}`
	b.ReportAllocs()
	for b.Loop() {
		request := httptest.NewRequest(http.MethodPost, "/v1/chat/completions", strings.NewReader(body))
		server.ServeHTTP(&httptest.ResponseRecorder{}, request)
	}
}

func TestAPrefillHoldsUpDecoding(t *testing.T) {
	inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
		long := r.inBackground("a", 101)
		time.Sleep(500 * ms)
		r.complete(promptOf("b", 100), 1)
		if got := <-long; got.last-got.first != 1100*ms {
			t.Errorf("100 steps of 10ms, and another's prefill of 100ms, took %s", got.last-got.first)
		}
	})
}

func TestOtherUsersFillTheBatchUntilTheFaultEnds(t *testing.T) {
	config := roundConfig()
	config.MaxBatch = 64
	inBubble(t, config, func(t *testing.T, r *rig) {
		r.setFault(Fault{Kind: Busier, Factor: 3})
		time.Sleep(time.Minute)
		r.setFault(Fault{})
		time.Sleep(time.Minute)
		served, running := r.metric("vllm:prompt_tokens_total"), r.metric("vllm:num_requests_running")
		if served < 25_000 || served > 50_000 || running > 0 {
			t.Errorf("about 180 users should have come and gone: %v prompt tokens, %v running", served, running)
		}
	})
}

func TestAnEventHoldsAStepsTokensOrAnIntervals(t *testing.T) {
	for name, c := range map[string]struct {
		interval, drafts int
		fault            Fault
		outputs, steps   int
	}{
		"interval": {interval: 20, outputs: 4, steps: 47},
		"drafts":   {drafts: 3, outputs: 13, steps: 12},
		"both":     {interval: 20, drafts: 3, outputs: 4, steps: 12},
		"rejected": {drafts: 3, fault: Fault{Kind: RejectedDrafts, Factor: 1000}, outputs: 48, steps: 47},
	} {
		config := roundConfig()
		config.StreamInterval, config.DraftTokens, config.Acceptance = c.interval, c.drafts, 1
		inBubble(t, config, func(t *testing.T, r *rig) {
			r.setFault(c.fault)
			got := r.complete("a", 48)
			if got.outputs != c.outputs || got.last-got.first != time.Duration(c.steps)*10*ms ||
				len(strings.Fields(got.text)) != 48 {
				t.Errorf("%s: %+v", name, got)
			}
			if c.drafts == 0 {
				return
			}
			drafted := r.metric("vllm:spec_decode_num_draft_tokens_total")
			if drafted != float64(c.drafts*c.steps) {
				t.Errorf("%s: %v tokens were drafted", name, drafted)
			}
		})
	}
}
