package loadgen

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/llmload/llmload/loadgen/config"

	promconfig "github.com/prometheus/common/config"
)

func TestAClosedLoopRestsBrieflyAgainAfterASuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served atomic.Int64
		r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			[]http.HandlerFunc{healthy(0), script(500)}[served.Add(1)%2](w, r)
		})
		r.profile().Load = config.Load{Concurrency: 1}
		r.commit()
		near(t, "requests, in pairs of 10 ms and a rest of 20", len(r.watch(3*time.Second)), 200, 2)
	})
}

func TestATraceSetsEachRequestsCap(t *testing.T) {
	trace := writeFile(t, filepath.Join(t.TempDir(), "trace.jsonl"),
		`{"timestamp":0,"input_length":50,"output_length":5}`+"\n"+`{"timestamp":3000,"input_length":50,"output_length":9}`)
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		if runBatch(t, r.Engine, r.wanted, Batch{Load: config.Load{Path: trace}}); r.arrivals[0].MaxTokens != 5 || r.arrivals[1].MaxTokens != 9 {
			t.Errorf("got %+v", r.arrivals)
		}
	})
}

func TestAConversationGoesOnAfterItsBudgetSkippedATurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.target().Budget.TokensPerHour, r.profile().Dataset.Turns = 6000, 2
		r.commit()
		var turns []int
		for _, a := range r.watch(4 * time.Minute) {
			turns = append(turns, len(a.Messages))
		}
		if !slices.Equal(turns[:3], []int{1, 3, 1}) {
			t.Errorf("the requests had %v messages", turns)
		}
	})
}

func TestWhatTheServerMayHaveWorkedOnHasItsPrice(t *testing.T) {
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		cost  float64
	}{"answered": {healthy(0), 150}, "never answered": {script(time.Hour), 50}, "refused": {script(503), 0}} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, c.reply)
			r.target().Prices = config.Prices{Prompt: 1e6, Output: 2e6}
			near(t, name, r.once().Cost, c.cost, c.cost/20)
		})
	}
}

func TestALateSendKnowsItsDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.profile().Load.Rate = 1e-6
		r.commit()
		sender := r.steadyRosters["t"].senders[senderKey{profile: "default"}]
		sender.dispatch(sender.schedule, time.Now().Add(-300*ms), 0)
		time.Sleep(20 * ms)
		near(t, "the delay", r.total().results[0].ScheduleDelay, 300*ms, 0)
	})
}

func TestAFreezeUntimesAReplyThatIsNotStreamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(5*time.Second))
		r.profile().Request.Stream = false
		time.AfterFunc(4*time.Second, func() { r.steady.watchdog.Lose(2 * time.Second) })
		if got := r.once(); !got.Untimed || got.Lost != 2*time.Second {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAShardHasItsPartOfEachLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(time.Hour), Shard{Count: 2})
		r.profile().Load.MaxInFlight = 10
		r.commit()
		near(t, "requests in flight", len(r.watch(10*time.Second)), 5, 0)
	})
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0), Shard{Count: 2})
		r.target().Discovered, r.target().Budget.TokensPerHour = true, 600_000
		r.commit()
		var replicas []Replica
		owned := 0.0
		for i := range 10 {
			if replicas = append(replicas, Replica{fmt.Sprint(i), "pod:1"}); r.options.Shard.Owns("t", fmt.Sprint(i)) {
				owned++
			}
		}
		r.SetReplicas("t", replicas)
		near(t, "requests of 100 tokens in two minutes", float64(len(r.watch(2*time.Minute))), 30*owned, 2*owned)
	})
}

func TestAReplicaThatReturnsOrMovesWarmsUpAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.target().Discovered, r.target().Warmup = true, time.Second
		r.commit()
		for _, address := range []string{"a:1", "", "a:1", "b:1"} {
			r.SetReplicas("t", []Replica{{"a", address}}[:min(1, len(address))])
			before := r.total().firsts
			if arrivals := r.watch(2 * time.Second); address != "" && (arrivals[0].host != address || r.total().firsts-before > 11) {
				t.Errorf("at %s: sent to %s, and timed %d", address, arrivals[0].host, r.total().firsts-before)
			}
		}
	})
}

func TestWhatHasGoneLeavesItsSeriesAndItsBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(503))
		r.target().Model, r.profile().Load.Rate = "", 0.1
		r.commit()
		time.Sleep(time.Minute)
		r.answer(script(`{"data":[{"id":"m"}]}`))
		if time.Sleep(parkedTime + time.Minute); !r.opened()[0].closed || r.opened()[1].closed {
			t.Error("the errors from before the listing are still on show")
		}
	})
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.target().Discovered, r.target().Budget.TokensPerHour = true, 9000
		r.commit()
		r.SetReplicas("t", []Replica{{"a", "a:1"}, {"b", "b:1"}, {"c", "c:1"}})
		r.SetReplicas("t", []Replica{{"a", "a:1"}})
		near(t, "requests of 100 tokens in ten minutes", len(r.watch(10*time.Minute)), 16, 1)
	})
}

func TestARequestGoesToItsOwnPathWithTheTargetsOwnHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			script(500, fmt.Sprint(r.URL.Path, len(r.Header["Accept"])))(w, r)
		})
		r.target().API, r.profile().Request.Stream = "tgi", false
		r.target().HTTP.HTTPHeaders = &promconfig.Headers{Headers: map[string]promconfig.Header{"accept": {Values: []string{"*/*"}}}}
		if got := r.once().Message; !strings.HasSuffix(got, ": /generate1") {
			t.Error(got)
		}
	})
}

func TestATargetsPauseEndsByItselfAndSpendsNoErrorBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(time.Second, 500))
		other := *r.target()
		other.Name, other.URL = "other", "http://other"
		r.wanted.Targets = append(r.wanted.Targets, other)
		r.commit()
		time.Sleep(950 * ms)
		r.PauseTarget("t", time.Now().Add(time.Minute))
		r.commit()
		near(t, "requests in the pause", len(r.watch(time.Minute)), 600, 0)
		if paused := r.total(func(f Flow) bool { return f.Target == "t" }); paused.count(Failure) > 0 || paused.count(Incomplete) == 0 {
			t.Errorf("%d failures and %d incomplete", paused.count(Failure), paused.count(Incomplete))
		}
		near(t, "requests after it", len(r.watch(time.Second)), 20, 0)
	})
}

func TestEvidenceHoldsNoSecret(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Set-Cookie", "session=hunter2a")
			w.Header().Set("Request-Id", "req-77")
			w.Header().Set("X-Seen", r.Header.Get("X-Tenant"))
			script(500, fmt.Sprint("hunter2a ", r.Header["Authorization"], r.URL, " hunter2d"))(w, r)
		})
		r.target().URL, r.target().APIKey, r.profile().Request.ExtraBody = "http://server?code=hunter2b", "hunter2c", map[string]any{"api_key": "hunter2d"}
		r.target().HTTP.HTTPHeaders = &promconfig.Headers{Headers: map[string]promconfig.Header{"X-Tenant": {Secrets: []promconfig.Secret{"hunter2e"}}}}
		_, got := r.onceWithEvidence()
		if strings.Contains(fmt.Sprint(got), "hunter2") || got.ServerRequestID != "req-77" || got.Withheld ||
			!strings.Contains(got.Reply, "/v1/chat") ||
			!strings.Contains(got.Curl(), `-H 'Authorization: Bearer '"$LLMLOAD_API_KEY" -H 'X-Tenant: '"$HEADER_X_TENANT" --data-raw '{`) {
			t.Errorf("got %+v", got)
		}
	})
}

// FuzzEvidence has a server repeat the key amid other text, which may push it across the place where a long reply is cut.
func FuzzEvidence(f *testing.F) {
	const key = "sk-4f9a1c77e2b05d38aa61"
	f.Add(`{"error":{"message":"bad key `, `"}}`, uint16(0), true)
	f.Add(`data: {"choices":[{"delta":{"content":"`, `"}}]}`+"\n\n"+finish+done, uint16(shownBytes-15), false)
	f.Add("\xff<pre>", "\x00", uint16(maxMessageBytes-15), true)
	f.Fuzz(func(t *testing.T, before, after string, padding uint16, refused bool) {
		if strings.Contains(before+after, key[3:8]) {
			return
		}
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, script(map[bool]int{false: 200, true: 401}[refused], before+strings.Repeat(" ", int(padding))+key+after))
			r.target().APIKey = key
			result, got := r.onceWithEvidence()
			if all := fmt.Sprint(got, result.Message, result.FinishReason, result.ServedModel); strings.Contains(all, key[:12]) || len(got.Reply) > shownBytes+len("…") || !utf8.ValidString(got.Reply) {
				t.Errorf("got %q", all)
			}
		})
	})
}
