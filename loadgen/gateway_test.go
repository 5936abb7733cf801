package loadgen

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen/config"
)

// captured plays a real gateway's reply after a wait.
func captured(t *testing.T, name string, wait time.Duration) http.HandlerFunc {
	text, err := os.ReadFile("testdata/" + name + ".resp")
	if err != nil {
		t.Fatal(err)
	}
	head, body, _ := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n\n")
	lines := strings.Split(head, "\n")
	status, _ := strconv.Atoi(strings.Fields(lines[0])[1])
	return func(w http.ResponseWriter, r *http.Request) {
		for _, line := range lines[1:] {
			if name, value, _ := strings.Cut(line, ": "); strings.HasPrefix(name, "x-") {
				w.Header().Set(name, value)
			}
		}
		script(wait, status, body)(w, r)
	}
}

func withHeader(name, value string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(name, value)
		next(w, r)
	}
}

func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var turn atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) { handlers[int(turn.Add(1)-1)%len(handlers)](w, r) }
}

func behindSMG(pod string, next http.HandlerFunc) http.HandlerFunc {
	return withHeader("X-Smg-Routed-Worker-Id", "http://"+pod, next)
}

func onReplica(name string) func(Flow) bool { return func(f Flow) bool { return f.Replica == name } }

func showPhases(phases []Phase) string {
	var shown []string
	for _, phase := range phases {
		shown = append(shown, fmt.Sprint(phase.Name, "=", phase.Time.Round(ms).Milliseconds()))
	}
	return strings.Join(shown, " ")
}

func TestWhatRealGatewaysTell(t *testing.T) {
	for capture, want := range map[string]struct {
		backend, prefillWorker, phases string
		remark                         Remark
		class                          Class
	}{
		"litellm-1.108.22/chat-stream":            {backend: "big-a", phases: "path=3583"},
		"litellm-1.108.22/chat-stream-retried":    {backend: "big-b", phases: "path=229", remark: RemarkRetried},
		"litellm-1.108.22/chat-stream-fallback":   {backend: "small-a", phases: "path=570", remark: RemarkFallback},
		"litellm-1.108.22/chat-fallback":          {backend: "small-a", remark: RemarkFallback},
		"litellm-1.108.22/chat-all-backends-dead": {class: ClassServerError},
		"smg-1.13.0/chat-stream":                  {backend: "127.0.0.1:24012"},
		"vllm-router-0.1.17/chat-stream":          {},
		"dynamo-1.6.1/chat-prefill-worker-killed": {class: ClassServerError},
		"dynamo-1.6.1/chat-stream-nvext": {
			backend: "17009643509473036842", phases: "queue=6 prefill=20 path=3974",
		},
		"dynamo-1.6.1/chat-stream-disagg-nvext": {
			backend: "333853528671418303", prefillWorker: "2815828566479339027",
			phases: "queue=2 prefill=20 kv_transfer=13 path=3965",
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			got := newRig(t, captured(t, capture, 4*time.Second)).once()
			for _, remark := range []Remark{RemarkRetried, RemarkFallback} {
				if slices.Contains(got.Remarks, remark) != (remark == want.remark) {
					t.Errorf("%s: remarks %v", capture, got.Remarks)
				}
			}
			if got.Backend != want.backend || got.PrefillWorker != want.prefillWorker || got.Class != want.class ||
				showPhases(got.Phases) != want.phases || got.Untimed != (want.remark == RemarkFallback) {
				t.Errorf("%s: got %+v", capture, got)
			}
		})
	}
}

func TestTimingsThatCannotBeTrueAreLeftOut(t *testing.T) {
	for report, want := range map[string]string{
		`"metrics": {"queue_time_ms": 120, "time_to_first_token_ms": 80}`:  "queue=120 prefill=80 path=100",
		`"metrics": {"queue_time_ms": null, "time_to_first_token_ms": 80}`: "prefill=80 path=220",
		`"metrics": {"queue_time_ms": 0, "time_to_first_token_ms": 300.5}`: "queue=0 prefill=301 path=0",
		`"timings": {"prompt_ms": 250.0}`:                                  "prefill=250 path=50",
		`"metrics": {"queue_time_ms": 250, "time_to_first_token_ms": 80}`:  "",
		`"metrics": {"queue_time_ms": -5, "time_to_first_token_ms": 80}`:   "",
		`"timings": {"prompt_ms": 1e300}`:                                  "",
		`"timings": {"prompt_ms": "soon"}`:                                 "",
		`"metrics": [1], "timings": "none", "nvext": {"worker_id": 7}`:     "",
	} {
		synctest.Test(t, func(t *testing.T) {
			got := newRig(t, script(300*ms, token, finish, `data: {"choices":[],`+report+"}\n\n", done)).once()
			if got.Outcome != Success || showPhases(got.Phases) != want {
				t.Errorf("%s: %s, with %q", report, got.Outcome, showPhases(got.Phases))
			}
		})
	}
}

func TestEachBackendHasItsOwnFlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, inTurn(
			behindSMG("quick", healthy(10*ms)),
			behindSMG("slow", healthy(50*ms)),
			behindSMG("broken", script(503)),
			script(502),
			withHeader("X-Litellm-Attempted-Retries", "1", behindSMG("quick", healthy(70*ms))),
		))
		r.commit()
		time.Sleep(10 * time.Second)
		for name, ttft := range map[string]time.Duration{"quick": 10 * ms, "slow": 50 * ms} {
			seen := r.total(onReplica(name))
			near(t, name+"'s first outputs", seen.firsts, 20, 2)
			if slices.ContainsFunc(seen.results, func(got Result) bool { return got.TTFT != ttft }) || seen.sent > 0 {
				t.Errorf("%s has another's requests", name)
			}
		}
		near(t, "the broken one's failures", r.total(onReplica("broken")).count(Failure), 20, 2)
		own := r.total(onReplica(""))
		near(t, "sends", own.sent, 100, 6)
		near(t, "failures that name nobody", own.count(Failure), 20, 2)
		near(t, "retried requests", own.count(Success), 20, 2)
	})
}

func TestABackendsFlowOutlastsAReloadAndGoesWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stays := behindSMG("stays", healthy(time.Second))
		r := newRig(t, inTurn(stays, behindSMG("goes", healthy(time.Second))))
		r.profile().Load.Rate = 1
		r.commit()
		time.Sleep(5 * time.Second)
		r.answer(stays)
		r.profile().Load.Rate = 0.5
		r.commit()
		if time.Sleep(4 * time.Minute); r.total(onReplica("goes")).closed {
			t.Error("it went too soon")
		}
		time.Sleep(2 * time.Minute)
		if !r.total(onReplica("goes")).closed || r.total(onReplica("stays")).closed {
			t.Error("the wrong flows are open")
		}
		r.Commit(new(Plan))
		if time.Sleep(5 * time.Second); !r.total().closed {
			t.Error("a flow outlasts its target")
		}
	})
}

func TestUnderDiscoveryAReplicaKeepsItsName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, behindSMG("pod", healthy(0)))
		r.target().Discovered = true
		r.commit()
		r.SetReplicas("t", []Replica{{Name: "router", Address: "router:80"}})
		time.Sleep(time.Second)
		if flows := r.opened(); len(flows) != 1 || flows[0].results[0].Backend != "pod" {
			t.Errorf("got %+v", flows)
		}
	})
}

func TestASpareIsKnownByItsNameUntilANewBaseline(t *testing.T) {
	named := func(model string) http.HandlerFunc {
		return script(`data: {"model":"`+model+`","choices":[{"delta":{"content":"a"}}]}`+"\n\n", finish, done)
	}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, named("m"))
		step := func(change func()) (timed int, last Result) {
			change()
			r.commit()
			before := r.total().firsts
			time.Sleep(3 * time.Second)
			seen := r.total()
			return seen.firsts - before, seen.results[len(seen.results)-1]
		}
		step(func() {})
		for _, change := range []func(){func() { r.answer(named("small")) }, func() { r.profile().Load.Rate = 5 }} {
			if timed, last := step(change); timed > 0 || !last.Untimed || last.Remarks[0] != RemarkFallback {
				t.Errorf("%d of a spare's replies were timed, and the last is %+v", timed, last)
			}
		}
		if timed, last := step(func() { r.target().Baseline = "accepted" }); timed == 0 || last.Untimed {
			t.Errorf("got %+v", last)
		}
	})
}

func TestOnlyDynamoIsAskedForItsWorkers(t *testing.T) {
	for name, c := range map[string]struct{ dynamo, refuses, asked bool }{
		"another server":      {},
		"Dynamo":              {dynamo: true, asked: true},
		"one that refuses it": {dynamo: true, refuses: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var asks atomic.Int64
			r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
				asking := strings.Contains(bodyOf(request), `"nvext":{"extra_fields":["worker_id","timing"]}`)
				if asking {
					asks.Add(1)
				}
				if asking && c.refuses {
					script(400)(w, request)
					return
				}
				healthy(0)(w, request)
			})
			r.commit()
			r.ReportServer("t", "", Reading{Dynamo: c.dynamo})
			time.Sleep(10 * time.Second)
			seen := r.total()
			if n := asks.Load(); n > 90 != c.asked || n > 0 != c.dynamo || seen.count(Failure) > 0 {
				t.Errorf("%s: %d requests asked, and %d failed", name, n, seen.count(Failure))
			}
		})
	}
}

func TestAGatewaysReasonStaysWithTheRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := newRig(t, withHeader("X-Llm-D-Request-Dropped-Reason", "rejected-saturated", script(429))).once()
		if got.Class != ClassRateLimited || !strings.Contains(got.Message, "(rejected-saturated)") {
			t.Errorf("got %+v", got)
		}
		got = newRig(t, script(429, `{"error":{"message":"No","type":"all_deployments_in_cooldown"}}`)).once()
		if got.Class != ClassServerError {
			t.Errorf("a gateway with no backend left gives %s", got.Class)
		}
	})
}

func TestABackendsLabelIsShortAndHasNoKey(t *testing.T) {
	const key = "sk-4f9a1c77e2b05d38aa61"
	for given, want := range map[string]string{
		"gpu1 " + key:            "gpu1 <secret>",
		strings.Repeat("x", 300): "other",
		"gpu\xff1":               "gpu?1",
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, withHeader("X-Served-By", given, healthy(0)))
			r.target().BackendHeader, r.target().APIKey = "x-served-by", key
			if got := r.once().Backend; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	for _, header := range []string{"Set-Cookie", "X-Api-Key", "X-Served-By: pod"} {
		target := config.Target{Name: "t", URL: "server", API: "chat", BackendHeader: header}
		if err := target.Validate(); err == nil || !strings.Contains(err.Error(), "backend_header") {
			t.Errorf("%s: got %v", header, err)
		}
	}
}
