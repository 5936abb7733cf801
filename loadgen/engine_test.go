package loadgen

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen/config"
)

func TestPacingIgnoresASlowServerUntilMaxInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(20*time.Second))
		r.commit()
		arrivals := r.watch(time.Minute)
		near(t, "requests", len(arrivals), 600, 0)
		for i := 1; i < len(arrivals); i++ {
			near(t, "gap", arrivals[i].at-arrivals[i-1].at, 100*ms, 1)
		}
		r.answer(healthy(59 * time.Second))
		near(t, "requests, 30 s of them at most", len(r.watch(50*time.Second)), 300, 1)
		near(t, "skips", r.total().skipped[SkipMaxInFlight], 200, 1)
	})
}

func TestLateSendsAreSkippedWithNoBurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.commit()
		time.Sleep(time.Second)
		sender := r.steadyRosters["t"].senders[senderKey{profile: "default"}]
		before := r.total().sent
		for _, lateness := range []time.Duration{time.Second, time.Second + 1, time.Hour} {
			sender.dispatch(sender.schedule, time.Now().Add(-lateness), 0)
		}
		synctest.Wait()
		if seen := r.total(); seen.sent != before+1 || seen.skipped[SkipLate] != 2 {
			t.Errorf("%d sent, skipped %v", seen.sent-before, seen.skipped)
		}
	})
}

func TestPause(t *testing.T) {
	for _, load := range []config.Load{{Type: config.LoadConstant, Rate: 10}, {Concurrency: 5}} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, healthy(490*ms))
			r.profile().Load = load
			r.commit()
			time.Sleep(1250 * ms)
			r.SetPaused(true)
			near(t, "requests while paused", len(r.watch(time.Minute)), 0, 0)
			if seen := r.total(); seen.count(Success) != seen.sent || seen.skipped[SkipPaused] == 0 {
				t.Errorf("%d sent, %d succeeded, skipped %v", seen.sent, seen.count(Success), seen.skipped)
			}
			r.SetPaused(false)
			near(t, "requests after", len(r.watch(10*time.Second)), 95, 6)
		})
	}
}

func TestConcurrencyHoldsThroughAReloadAndNeverHammers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(9990*ms))
		r.profile().Load = config.Load{Concurrency: 4}
		r.commit()
		near(t, "first streams", len(r.watch(time.Second)), 4, 0)
		r.profile().Load.Concurrency = 6
		r.commit()
		near(t, "added streams", len(r.watch(time.Second)), 2, 0)
		r.answer(script(503))
		time.Sleep(20 * time.Second)
		near(t, "requests a minute to a server that refuses at once", len(r.watch(time.Minute)), 6*60, 6)
	})
}

func TestFrequentReloadsNeitherAddNorLoseSends(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		for i := range 300 {
			r.profile().Load.Rate = 0.1 + float64(i%2)*1e-6
			r.commit()
			time.Sleep(time.Second)
		}
		near(t, "requests", r.total().sent, 30, 1)
	})
}

func TestAReloadLeavesUnchangedWorkAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.profile().Load = config.Load{Type: config.LoadConstant, Stages: []config.Stage{{Rate: 1, Duration: 10 * time.Second}, {Rate: 20, Duration: time.Hour}}}
		r.commit()
		time.Sleep(11 * time.Second)
		r.commit()
		near(t, "flows opened", len(r.opened()), 1, 0)
		r.profile().Dataset.OutputTokens.Mean = 7
		r.commit()
		arrivals := r.watch(time.Second + ms)
		near(t, "requests, still in the second stage", len(arrivals), 20, 1)
		if last := arrivals[len(arrivals)-1]; last.MaxTokens != 7 || r.opened()[0].Hash == r.opened()[1].Hash || r.opened()[1].Rate() != 20 {
			t.Errorf("the edit did not take: %+v", last)
		}
	})
}

func TestEveryPlannedSendIsAccountedForUnderRandomReloads(t *testing.T) {
	replies := []http.HandlerFunc{healthy(0), healthy(3 * time.Second), script(500), script(token, cut{}), script(token, time.Hour)}
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t, replies[0])
			steady, other := *r.target(), *r.target()
			other.Name, other.Discovered = "other", true
			for range 60 {
				switch random.IntN(8) {
				case 0:
					r.SetPaused(!r.Paused())
				case 1:
					r.answer(replies[random.IntN(len(replies))])
				case 2:
					r.profile().Load.MaxInFlight = random.IntN(20)
				case 3:
					r.profile().Request.StallTimeout = time.Duration(1+random.IntN(5)) * time.Second
				case 4:
					steady.Budget.TokensPerHour = float64(random.IntN(2) * 600_000)
				case 5:
					steady.Model, steady.Models = "", map[string]float64{"a": 1, fmt.Sprint(random.IntN(3)): 2}
				default:
					r.SetReplicas("other", []Replica{{"a", "a:1"}, {"b", "b:1"}}[:random.IntN(3)])
				}
				r.wanted.Targets = []config.Target{steady, other}[:1+min(1, random.IntN(5))]
				r.commit()
				time.Sleep(500 * ms)
			}
			r.Shutdown(t.Context())
			all := r.total()
			near(t, "planned sends", r.total(func(f Flow) bool { return f.Target == "t" }).planned(), 300, 0)
			near(t, "ended requests", len(all.results), all.sent, 0)
			near(t, "arrivals", len(r.arrivals), all.sent, 0)
			near(t, "incomplete requests", all.count(Incomplete), 0, 0)
			for _, flow := range r.opened() {
				if flow.retired != flow.closed {
					t.Errorf("seed %d: a drained flow was left open", seed)
				}
			}
		})
	}
}

func TestShutdownDrainsUntilItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(9990*ms))
		r.commit()
		time.Sleep(10 * time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		defer cancel()
		r.Shutdown(ctx)
		seen := r.total()
		if seen.count(Success) != 40 || seen.count(Incomplete) != 60 || seen.closed {
			t.Errorf("%d succeeded, %d incomplete, closed %t", seen.count(Success), seen.count(Incomplete), seen.closed)
		}
	})
}

func TestAHungReplicaDelaysNoOtherAndADepartedOneDrains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			map[string]http.HandlerFunc{"good:8000": healthy(0), "hung:1": script(time.Hour)}[r.Host](w, r)
		})
		r.target().URL, r.target().Discovered = "http://service:8000", true
		r.commit()
		near(t, "requests before discovery", len(r.watch(time.Second)), 0, 0)
		r.SetReplicas("t", []Replica{{"good", "good"}, {"hung", "hung:1"}})
		time.Sleep(10 * time.Second)
		r.SetReplicas("t", []Replica{{"good", "good"}})
		hung := func(f Flow) bool { return f.Replica == "hung" }
		if time.Sleep(50 * time.Second); r.total(hung).closed {
			t.Error("closed before it had drained")
		}
		near(t, "the good one's requests", r.total(func(f Flow) bool { return f.Replica == "good" }).sent, 600, 0)
		if time.Sleep(11 * time.Second); !r.total(hung).closed || r.total(hung).count(Failure) != 100 {
			t.Errorf("the departed one: closed %t, %d failures", r.total(hung).closed, r.total(hung).count(Failure))
		}
	})
}

func TestTheListedModelOutlastsOutagesAndFollowsA404(t *testing.T) {
	serving := func(model string, reply http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				fmt.Fprintf(w, `{"data":[{"id":%q}]}`, model)
			} else {
				reply(w, r)
			}
		}
	}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(503))
		r.target().Model = ""
		r.commit()
		for _, phase := range []http.HandlerFunc{serving("a", healthy(0)), script(503), serving("b", script(404)), serving("b", healthy(0)), nil} {
			time.Sleep(time.Second)
			r.answer(phase)
		}
		r.Shutdown(t.Context())
		for model, want := range map[string][2]int{"": {0, 10}, "a": {10, 11}, "b": {10, 9}} {
			seen := r.total(func(f Flow) bool { return f.Model == model })
			if got := [2]int{seen.count(Success), seen.count(Failure)}; got != want || seen.closed {
				t.Errorf("model %q: successes and failures %v, want %v; closed %t", model, got, want, seen.closed)
			}
		}
	})
}

func TestModelsAreSplitByWeight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.target().Model, r.target().Models = "", map[string]float64{"base": 4, "lora": 1}
		r.commit()
		arrivals := r.watch(10 * time.Second)
		near(t, "the adapter's requests", len(slices.DeleteFunc(arrivals, func(a arrival) bool { return a.Model != "lora" })), 20, 0)
		near(t, "its configured rate", r.opened()[1].Rate(), 2, 1e-9)
	})
}

func TestWarmupIsUntimedButItsErrorsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(500))
		r.target().Warmup = 2 * time.Second
		r.commit()
		time.Sleep(time.Second)
		r.answer(healthy(0))
		r.profile().Request.Timeout = time.Minute
		r.commit()
		time.Sleep(2 * time.Second)
		r.Shutdown(t.Context())
		if seen := r.total(); seen.count(Failure) != 10 || seen.count(Success) != 20 || seen.firsts != 10 {
			t.Errorf("%d failures, %d successes, %d timed", seen.count(Failure), seen.count(Success), seen.firsts)
		}
	})
}

func TestShardsTakeTurnsWheneverTheyStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rigs []*rig
		for index := range 3 {
			r := newRig(t, healthy(0), Shard{Index: index, Count: 3})
			r.commit()
			rigs = append(rigs, r)
			time.Sleep(1234 * ms)
		}
		from := time.Now()
		time.Sleep(30 * time.Second)
		var times []time.Duration
		for _, r := range rigs {
			r.Shutdown(t.Context())
			for _, a := range r.arrivals {
				if at := r.started.Add(a.at).Sub(from); at >= 0 {
					times = append(times, at)
				}
			}
		}
		slices.Sort(times)
		near(t, "requests", len(times), 300, 1)
		for i := 1; i < len(times); i++ {
			near(t, "gap", times[i]-times[i-1], 100*ms, ms)
		}
	})
}

func TestEachReplicaIsInOneShardAndStartsAtItsOwnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var replicas []Replica
		for i := range 60 {
			replicas = append(replicas, Replica{fmt.Sprint(i), fmt.Sprintf("pod%d:1", i)})
		}
		hosts, seconds := map[string]int{}, map[time.Duration]bool{}
		for index := range 3 {
			r := newRig(t, healthy(0), Shard{Index: index, Count: 3})
			r.target().Discovered, r.profile().Load.Rate = true, 0.1
			r.commit()
			r.SetReplicas("t", replicas)
			for _, a := range r.watch(10 * time.Second) {
				hosts[a.host]++
				seconds[a.at/time.Second] = true
			}
		}
		for _, replica := range replicas {
			near(t, "requests to "+replica.Address, hosts[replica.Address], 1, 0)
		}
		near(t, "seconds with a start", len(seconds), 10, 1)
	})
}

func TestBatchesEnd(t *testing.T) {
	trace := writeFile(t, filepath.Join(t.TempDir(), "trace.jsonl"),
		`{"timestamp":0,"input_length":50,"output_length":5}`+"\n"+`{"timestamp":3000,"input_length":50,"output_length":9}`)
	for name, c := range map[string]struct {
		batch    Batch
		requests int
		length   time.Duration
	}{
		"on a count":      {Batch{Load: config.Load{Type: config.LoadConstant, Rate: 5}, Requests: 6}, 6, 2 * time.Second},
		"on a time":       {Batch{Load: config.Load{Type: config.LoadConstant, Rate: 0.1}, Duration: 30 * time.Second}, 3, 30 * time.Second},
		"with its stages": {Batch{Load: config.Load{Type: config.LoadConstant, Stages: []config.Stage{{Rate: 5, Duration: 2 * time.Second}}}}, 10, 2800 * ms},
		"with its trace":  {Batch{Load: config.Load{Path: trace}}, 2, 6 * time.Second},
		"all at once":     {Batch{Load: config.Load{Concurrency: 50}, Requests: 50}, 50, time.Second},
		"one at a time":   {Batch{Load: config.Load{Concurrency: 1}, Duration: 2500 * ms}, 3, 3 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, healthy(990*ms))
			seen := runBatch(t, r.Engine, r.wanted, c.batch)
			if length := time.Since(r.started); seen.count(Success) != c.requests || length != c.length || !seen.closed {
				t.Errorf("%s: %d requests in %s, closed %t", name, seen.count(Success), length, seen.closed)
			}
		})
	}
}

func TestABatchLeavesTheSteadyTrafficAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.target().Discovered = true
		r.commit()
		other := oneTarget("http://other")
		other.Targets[0].Budget.TokensPerHour = 1
		runBatch(t, r.Engine, other, oneRequest)
		r.SetReplicas("t", []Replica{{"a", "a:1"}})
		arrivals := r.watch(time.Second)
		if len(arrivals) != 10 || arrivals[0].host != "a:1" {
			t.Errorf("got %v", arrivals)
		}
	})
}

func TestAnEngineNeedsNoObserver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.steady.observer = nil
		r.commit()
		near(t, "requests", len(r.watch(time.Second)), 10, 0)
	})
}
