package status

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

const (
	canaryRate = 0.07
	rareRate   = 1.0 / (15 * 60)
)

// story starts from flows that have been healthy at its rate, for a hundred requests each.
type story struct {
	flows []string
	rate  float64
	// gateway makes the flows the backends of one.
	gateway bool
	play    func(*scene)
	// want has the start of the page's first line, and then parts of any others.
	want []string
}

func says(lines ...string) []string { return lines }

func tell(t *testing.T, stories map[string]story) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := story.begin()
				story.play(s)
				page := s.page()
				for i, want := range story.want {
					if !strings.Contains(page, want) || i == 0 && !strings.HasPrefix(page, want) {
						t.Errorf("the page lacks %q:\n%s", want, page)
					}
				}
				checkAgreement(t, s)
			})
		})
	}
}

func (story story) begin() *scene {
	s := newScene()
	if story.rate > 0 {
		s.rate = story.rate
	}
	if story.gateway {
		s.gateway = s.open(onModel("m"))
	}
	s.with(story.flows...).run(time.Duration(100/s.rate*float64(time.Second)), always(fast))
	return s
}

// checkAgreement holds for every page: nothing warns under a green badge, and no SLO is met by a target that
// tells nothing.
func checkAgreement(t *testing.T, s *scene) {
	t.Helper()
	target, page := s.view("llm").Targets[0], s.page()
	warns := strings.Contains(page, "!") || strings.Contains(page, "interactive missed")
	if target.Tone == toneGood && warns {
		t.Errorf("a healthy target warns:\n%s", page)
	}
	tellsNothing := target.Health == "Failing" || target.Health == "Paused" || target.Health == "Asleep"
	if tellsNothing && len(target.Card.Profiles) == 1 && strings.Contains(page, "interactive met") {
		t.Errorf("it meets its SLO:\n%s", page)
	}
}

var (
	one      = []string{"m@"}
	replicas = cross("m", "large-1 large-2")
	thirty   = cross(numbered("m", 30), "a b")
)

func TestTheVerdictOnOneServer(t *testing.T) {
	tell(t, map[string]story{
		"well": {flows: one, play: func(*scene) {}, want: says(
			"Healthy\n", "chat: TTFT 100 ms, TPOT 10 ms; Requests 100, Errors 0", "SLO interactive met\n")},
		"every fifth is slow, at a low rate": {flows: one, rate: 0.1, play: func(s *scene) {
			s.run(190*time.Second, every(5, slow))
		}, want: says(
			"Missing an SLO | llm is slow: TTFT 1.5 s, limit 450 ms",
			"| 3 of 15 requests missed interactive, in chat | for 2m20s",
			"TTFT 1.5 s!", "SLO interactive missed | 3 of 15")},
		"every thirtieth is slow, at the canary's rate": {flows: one, rate: canaryRate, play: func(s *scene) {
			s.run(time.Hour, every(30, slow))
		}, want: says("Missing an SLO")},
		"one is slow": {flows: one, rate: 0.1, play: func(s *scene) {
			s.run(0, always(slow))
			s.run(30*time.Second, always(fast))
		}, want: says("Too few to tell | llm is perhaps slow: TTFT 1.5 s", "SLO interactive too few to tell | 1 of 4")},
		"one was slow": {flows: one, rate: 0.1, play: func(s *scene) {
			s.run(0, always(slow))
			s.run(2*time.Minute, always(fast))
		}, want: says("Healthy\n", "SLO interactive met | last miss 2m0s ago")},
		"slow in the queue": {flows: one, play: func(s *scene) {
			queued := slow
			queued.Phases = []loadgen.Phase{{Name: "prefill", Time: 100 * ms}, {Name: "queue", Time: 1400 * ms}}
			s.run(time.Minute, always(queued))
		}, want: says("Missing an SLO | llm is slow: TTFT 1.5 s, limit 450 ms, mostly in the server's queue")},
		"hung": {flows: one, play: func(s *scene) { s.hang(25*time.Second, s.flows["m@"]) }, want: says(
			"Missing an SLO | llm is not answering: 21 requests open for up to 25 s with no output; TTFT limit 450 ms",
			"TTFT over 25 s!, TPOT –", "SLO interactive missed | for 25s")},
		"stalled after its first output": {flows: one, play: func(s *scene) {
			begin(s.flows["m@"], s.flows["m@"])
			time.Sleep(25 * time.Second)
		}, want: says(
			"Requests waiting | llm is slow to finish: 1 request open", "TTFT –", "SLO interactive not judged")},
		"half of the requests hang": {flows: one, play: func(s *scene) {
			for range 10 {
				s.flows["m@"].Sent(0)
				s.run(0, always(fast))
			}
		}, want: says("Missing an SLO | llm is not answering some requests: 6 requests", "SLO interactive missed")},
		"one of thousands hangs": {flows: one, rate: 100, play: func(s *scene) {
			s.flows["m@"].Sent(0)
			s.run(20*time.Second, always(fast))
		}, want: says("Healthy")},
		"a refusal whose result must wait": {flows: one, play: func(s *scene) {
			s.flows["m@"].Sent(0)
			s.flows["m@"].Ended()
			time.Sleep(20 * time.Second)
		}, want: says("Healthy")},
		"a long first reply": {play: func(s *scene) {
			f := s.open()
			begin(f, f)
			time.Sleep(time.Minute)
		}, want: says("No recent data | llm is not yet heard from")},
		"hung from the start": {play: func(s *scene) { s.hang(time.Minute, s.open()) }, want: says("Requests waiting")},
		"a refused key": {flows: one, play: func(s *scene) { s.run(5*time.Second, always(refused)) }, want: says(
			"Key refused", "TTFT –", "SLO interactive not judged | llm is refusing")},
		"an outage": {flows: one, play: func(s *scene) { s.run(70*time.Second, always(broken)) }, want: says(
			"Failing | llm is failing: server_error | 70 of 70 requests failed",
			"TTFT –", "Errors 70!", "interactive missed")},
		"just mended": {flows: one, play: func(s *scene) {
			s.run(70*time.Second, always(broken))
			s.run(20*time.Second, always(fast))
		}, want: says("Recovering | llm is recovering from failing: server_error", "TTFT 100 ms", "Errors 70,",
			"SLO interactive recovering | 70 of 90 missed | for 1m29s | last miss 20s ago")},
		"long mended": {flows: one, play: func(s *scene) {
			s.run(70*time.Second, always(broken))
			s.run(70*time.Second, always(fast))
		}, want: says("Healthy\n", "Errors 70,", "SLO interactive met | last miss 1m10s ago")},
		"a stray miss long before a fault": {flows: one, rate: 0.1, play: func(s *scene) {
			s.run(0, always(slow))
			s.run(10*time.Minute, always(fast))
			s.run(40*time.Second, always(slow))
			s.run(20*time.Second, always(fast))
		}, want: says("Recovering | llm is recovering from being slow", "4 of 6 requests", "for 50s")},
		"some errors": {flows: one, play: func(s *scene) { s.run(time.Minute, every(4, broken)) }, want: says(
			"Some errors | llm is failing some requests: server_error | 15 of 57", "SLO interactive missed")},
		"errors that only a tight objective minds": {play: func(s *scene) {
			f := s.open(under(loadconfig.SLO{Name: "up", Objective: 0.9999}))
			for range 4 {
				repeat(repeat(f, 150, fast), 1, broken)
				time.Sleep(10 * time.Minute)
			}
			repeat(f, 1, fast)
		}, want: says("Missing an SLO | llm is failing too many requests", "SLO up missed")},
		"wrong answers": {flows: one, play: func(s *scene) { s.run(5*time.Second, always(wrong)) }, want: says(
			"Failing checks | llm is giving wrong answers: check sum", "Wrong answers 5!")},
		"a few wrong answers": {play: func(s *scene) {
			f := s.open()
			for range 9 {
				repeat(repeat(f, 9, right), 1, wrong)
			}
		}, want: says("Some wrong answers")},
		"not streamed": {play: func(s *scene) {
			f := s.open(notStreamed, under(loadconfig.SLO{Name: "whole", E2E: time.Second, Objective: 0.99}))
			repeat(f, 5, loadgen.Result{Outcome: loadgen.Success, Duration: 2 * time.Second})
		}, want: says("Missing an SLO | llm is slow: Duration 2 s, limit 1 s", "chat: Duration 2 s!")},
		"in warm-up": {play: func(s *scene) {
			f := repeat(s.open(), 3, loadgen.Result{Outcome: loadgen.Success, Untimed: true})
			s.hang(10*time.Second, f)
		}, want: says("SLO not judged", "SLO interactive not judged")},
		"one profile fails": {flows: one, play: func(s *scene) {
			repeat(s.open(ofProfile("long")), 1, failed(loadgen.ClassTimeout))
		}, want: says("Failing | llm is failing: timeout | 1 of 1 requests failed, in long")},
		"an edit in an outage": {flows: one, play: func(s *scene) {
			s.run(9*time.Second, always(broken))
			s.open(onModel("m"))
			s.flows["m@"].Close()
		}, want: says("Failing", "9 of 9")},
		"an edit of an SLO": {flows: one, play: func(s *scene) {
			s.run(9*time.Second, always(slow))
			f := s.open(onModel("m"), under(loadconfig.SLO{Name: "interactive", TTFT: time.Minute, Objective: 0.99}))
			s.flows["m@"].Close()
			repeat(f, 1, slow)
		}, want: says("Healthy\n", "SLO interactive met\n")},
	})
}

func TestTheVerdictOnRareProbes(t *testing.T) {
	rare := func(play func(*scene), want ...string) story {
		return story{flows: one, rate: rareRate, play: play, want: want}
	}
	outage := func(s *scene) {
		s.run(0, always(broken))
		confirming := broken
		confirming.Confirming = true
		for range 3 {
			time.Sleep(10 * time.Second)
			repeat(s.flows["m@"], 1, confirming)
		}
	}
	tell(t, map[string]story{
		"between two": rare(func(*scene) { time.Sleep(14 * time.Minute) },
			"Healthy | last reply 14m0s ago", "TTFT 100 ms", "SLO interactive met"),
		"none for hours": rare(func(*scene) { time.Sleep(3 * time.Hour) }, "No recent data", "TTFT –", "not judged"),
		"one failure":    rare(func(s *scene) { s.run(0, always(broken)) }, "Too few to tell"),
		"an outage":      rare(func(s *scene) { outage(s); time.Sleep(14 * time.Minute) }, "Failing", "4 of 4", "missed"),
		"two failures":   rare(func(s *scene) { s.run(30*time.Minute, always(broken)) }, "Failing"),
		"mended":         rare(func(s *scene) { outage(s); s.run(0, always(fast)) }, "Recovering"),
		"long mended":    rare(func(s *scene) { outage(s); s.run(75*time.Minute, always(fast)) }, "Healthy", "met"),
		"two slow":       rare(func(s *scene) { s.run(30*time.Minute, always(slow)) }, "Missing an SLO"),
		"a fifth slow":   rare(func(s *scene) { s.run(6*time.Hour, every(5, slow)) }, "Missing an SLO"),
		"one was slow":   rare(func(s *scene) { s.run(0, always(slow)); s.run(time.Hour, always(fast)) }, "Healthy"),
		"hung":           rare(func(s *scene) { s.flows["m@"].Sent(0); time.Sleep(9 * time.Second) }, "Missing an SLO"),
		"out of budget": rare(func(s *scene) {
			for range 2 {
				time.Sleep(15 * time.Minute)
				s.flows["m@"].Skipped(loadgen.SkipBudget, 1)
			}
		}, "Held by budget", "not judged"),
	})
}

func TestTheVerdictWhenLittleIsSent(t *testing.T) {
	after := func(play func(*scene, loadgen.Recorder), want ...string) story {
		return story{flows: one, play: func(s *scene) { play(s, s.flows["m@"]) }, want: want}
	}
	known := func(target Target, want ...string) story {
		return after(func(s *scene, _ loadgen.Recorder) { s.state.Targets["llm"] = target }, want...)
	}
	skip := func(reason loadgen.SkipReason, want ...string) story {
		return after(func(_ *scene, f loadgen.Recorder) {
			for range 40 {
				time.Sleep(time.Second)
				f.Skipped(reason, 1)
			}
		}, want...)
	}
	tell(t, map[string]story{
		"no flow":      {play: func(*scene) {}, want: says("No traffic")},
		"just started": {play: func(s *scene) { s.open() }, want: says("No recent data", "not judged")},
		"a zero rate":  after(func(s *scene, _ loadgen.Recorder) { s.rate = 0; time.Sleep(time.Minute) }, "Idle"),
		"a tiny rate":  after(func(s *scene, _ loadgen.Recorder) { s.rate = 1e-300; time.Sleep(time.Hour) }, "Healthy"),
		"paused":       after(func(s *scene, _ loadgen.Recorder) { s.state.Paused = true }, "Paused", "TTFT –"),
		"planned work": known(Target{PausedUntil: time.Now()}, "Paused | Planned work"),
		"resumed after an outage": after(func(_ *scene, f loadgen.Recorder) {
			repeat(f, 9, broken).Skipped(loadgen.SkipPaused, 1)
		}, "No recent data"),
		"no replicas":      known(Target{}, "No replicas"),
		"scaled to zero":   known(Target{ScaleToZero: true}, "Asleep | It has scaled to zero", "not judged"),
		"broken discovery": known(Target{Replicas: 1, DiscoveryError: "bad file"}, "Discovery failing | bad file"),
		"a model has gone": known(
			Target{Replicas: 1, Unprobed: []loadgen.Unprobed{{Model: "x", Reason: loadgen.BlindGone}}},
			"Went blind | The server no longer lists x"),
		"a note beside trouble": after(func(s *scene, f loadgen.Recorder) {
			s.state.Targets["llm"] = Target{Replicas: 1, Unprobed: []loadgen.Unprobed{{Reason: loadgen.BlindNotLoaded}}}
			repeat(f, 9, broken)
		}, "Failing", "also Note | Not probed while they are not loaded"),
		"asleep":     skip(loadgen.SkipAsleep, "Asleep"),
		"backed off": skip(loadgen.SkipBackoff, "Backed off", "Skipped 40!"),
		"late":       skip(loadgen.SkipLate, "Skipping sends | llm is not fully probed: llmload itself is late"),
		"no key file": after(func(s *scene, _ loadgen.Recorder) { s.run(time.Minute, always(noKey)) },
			"Cannot probe", "TTFT –"),
		"never a key": {play: func(s *scene) { repeat(s.open(), 1, noKey) }, want: says("Cannot probe", "(no key)")},
		"an outage under backoff": after(func(_ *scene, f loadgen.Recorder) {
			repeat(f, 4, broken).Skipped(loadgen.SkipBackoff, 9)
		}, "Failing"),
		"a refusal of llmload's own": after(func(_ *scene, f loadgen.Recorder) {
			repeat(f, 9, loadgen.Result{Outcome: loadgen.Incomplete, Refused: "a seed"})
		}, "Healthy"),
		"never watched": after(func(s *scene, _ loadgen.Recorder) {
			s.open(ofProfile("identity"), seeing(new(loadgen.BlindRefused))).Skipped(loadgen.SkipBlind, 99)
		}, "Healthy"),
		"no longer watched": after(func(s *scene, _ loadgen.Recorder) {
			var reason loadgen.Blindness
			repeat(s.open(ofProfile("identity"), seeing(&reason)), 1, fast)
			reason = loadgen.BlindRefused
		}, "Went blind", "fingerprint can no longer be watched"),
	})
}

func TestTheVerdictSaysWhere(t *testing.T) {
	minuteOf := func(flows []string, answer server, want ...string) story {
		return story{flows: flows, play: func(s *scene) { s.run(time.Minute, answer) }, want: want}
	}
	tell(t, map[string]story{
		"a slow replica, with a few errors": minuteOf(replicas, func(flow string, n int) loadgen.Result {
			if n%10 == 0 {
				return on(failed(loadgen.ClassTimeout), "large-2")(flow, n)
			}
			return on(slowDecode, "large-2")(flow, n)
		}, "Missing an SLO | large-2 is slow: TPOT 630 ms, limit 40 ms", "also Some errors | large-2",
			"replica large-1 (TTFT 100 ms, TPOT 10 ms, open 0) Healthy", "SLO interactive missed | on large-2"),
		"a dead replica": minuteOf(replicas, on(broken, "large-2"), "Some replicas failing | large-2 is failing",
			"replica large-2 (open 0) Failing | large-2 is failing: server_error"),
		"one slow and one dead": minuteOf(cross("m", "a b c"), func(flow string, _ int) loadgen.Result {
			return map[string]loadgen.Result{"m@a": slow, "m@b": broken, "m@c": fast}[flow]
		}, "Some replicas failing | b is", "also Missing an SLO | a is slow", "missed | on a, b | 120 of 120 missed"),
		"replicas that fail unalike": minuteOf(replicas, func(flow string, _ int) loadgen.Result {
			return failed(map[string]loadgen.Class{"m@large-1": loadgen.ClassStall, "m@large-2": loadgen.ClassConnect}[flow])
		}, "Failing | llm is failing: connect, stall", "large-1 is failing: stall |"),
		"a dead replica that has gone": {flows: replicas, play: func(s *scene) {
			s.run(time.Minute, on(broken, "large-2"))
			s.flows["m@large-2"].Retire()
		}, want: says("Healthy")},
		"a replica that refuses the key": minuteOf(replicas, on(refused, "large-2"),
			"Key refused | large-2 is refusing", "SLO interactive not judged | large-2"),
		"a hung replica": {flows: replicas, play: func(s *scene) { s.hang(9*time.Second, s.flows["m@large-2"]) },
			want: says("Missing an SLO | large-2 is not answering", "replica large-2 (TTFT over 9 s!, open 9)")},
		"one of a hundred replicas": minuteOf(cross("m", numbered("r", 100)), on(slow, "r77"),
			"Missing an SLO | r77 is slow", "replica r77", "Healthy: 50 more"),
		"one failure among many": {flows: cross("m", numbered("r", 30)), rate: rareRate, play: func(s *scene) {
			s.run(0, on(broken, "r00"))
		}, want: says("Healthy | r00 is perhaps failing", "replica r00 (TTFT 100 ms, TPOT 10 ms, open 0) Too few to tell")},
		"a dead model": minuteOf(thirty, on(broken, "m17"), "Some models failing | m17 is failing: server_error",
			"model m17 Failing", "model m16 Healthy", "SLO interactive missed | on m17", "30 models"),
		"five dead models": minuteOf(thirty, on(broken, "m10", "m11", "m12", "m13", "m14"),
			"Some models failing | m10, m11, m12 and 2 more are failing"),
		"all dead":        minuteOf(thirty, always(broken), "Failing | llm is failing"),
		"a refused model": minuteOf(thirty, on(refused, "m17"), "Some models failing | m17 is failing: auth", "m17 Failing"),
		"a slow model":    minuteOf(thirty, on(slow, "m17"), "Missing an SLO | m17 is slow"),
		"a model on one replica": minuteOf(thirty, on(broken, "m17@b"), "Some replicas failing | m17 on b is failing",
			"model m17 Some replicas failing | b is failing"),
		"a replica of many models": minuteOf(thirty, on(broken, "@b"), "Some replicas failing | b is failing"),
		"a model and a replica":    minuteOf(thirty, on(broken, "@b", "m17"), "Some models failing | b, m17 are failing"),
		"each a little slow": {flows: thirty, rate: canaryRate, play: func(s *scene) { s.run(0, always(slow)) },
			want: says("Missing an SLO | llm is slow", "SLO interactive missed")},
		"a model asleep": {flows: thirty, play: func(s *scene) {
			time.Sleep(20 * time.Second)
			s.flows["m17@a"].Skipped(loadgen.SkipAsleep, 1)
			s.flows["m17@b"].Skipped(loadgen.SkipAsleep, 1)
		}, want: says("Healthy | m17 is asleep", "model m17 Asleep")},
		"a new model": {flows: thirty, play: func(s *scene) { s.open(onModel("new")) },
			want: says("Healthy | new is not yet heard from", "model new No recent data")},
		"most models are new": {flows: one, play: func(s *scene) { s.with("x@", "y@") },
			want: says("No recent data | x, y")},
		"paused": {flows: thirty, play: func(s *scene) { s.state.Paused = true },
			want: says("Paused", "model m00 Paused")},
	})
}

func TestTheVerdictOnAGateway(t *testing.T) {
	behind := func(play func(*scene), want ...string) story {
		return story{flows: cross("m", "a b c"), gateway: true, play: play, want: want}
	}
	pair := func(s *scene, result loadgen.Result) {
		s.state.Targets = map[string]Target{"llm": {Replicas: 1, Backends: "pods"}, "pods": {Replicas: 1}}
		repeat(s.open(func(f *loadgen.Flow) { f.Target = "pods" }), 9, result)
		repeat(s.gateway, 9, broken)
	}
	tell(t, map[string]story{
		"well": behind(func(*scene) {},
			"Healthy\n", "replica b (TTFT 100 ms, TPOT 10 ms) Healthy", "3 backends", "met"),
		"idle backends": behind(func(s *scene) { s.names = s.names[:1]; s.run(time.Hour, always(fast)) }, "Healthy\n"),
		"silence":       behind(func(*scene) { time.Sleep(time.Minute) }, "No recent data"),
		"a failing backend": behind(func(s *scene) { s.run(9*time.Second, on(broken, "@b")) },
			"Some replicas failing | b is failing"),
		"a failing backend that gets no more": behind(func(s *scene) {
			s.run(9*time.Second, on(broken, "@b"))
			s.names = s.names[:1]
			s.run(time.Minute, always(fast))
		}, "Healthy"),
		"all backends failing": behind(func(s *scene) { s.run(9*time.Second, always(broken)) }, "Failing | llm"),
		"a slow backend": behind(func(s *scene) { s.run(9*time.Second, on(slow, "@b")) },
			"Missing an SLO | b is slow"),
		"dead": behind(func(s *scene) { repeat(s.gateway, 9, broken) }, "Failing | llm is failing"),
		"errors that name nobody": behind(func(s *scene) {
			for range 9 {
				repeat(s.gateway, 1, broken)
				s.run(0, always(fast))
			}
		}, "Some errors | llm is failing some requests: server_error | 9 of 36"),
		"hung": behind(func(s *scene) { s.hang(9*time.Second, s.gateway) }, "Missing an SLO | llm is not answering"),
		"a backend whose replies do not end": behind(func(s *scene) {
			s.names = s.names[1:]
			for range 60 {
				begin(s.gateway, s.flows["m@a"])
				s.run(0, always(fast))
			}
		}, "Requests waiting | a is slow to finish: 56 requests open for up to 60 s"),
		"a spare": behind(func(s *scene) { repeat(s.gateway, 9, spare) },
			"A spare is answering | llm is answered by a spare: tiny"),
		"a spare that has a name": behind(func(s *scene) {
			s.names = nil
			s.with("m@s").run(9*time.Second, always(spare))
		}, "A spare is answering | llm is answered by a spare: tiny", "SLO interactive not judged"),
		"its own fault": behind(func(s *scene) { pair(s, fast) }, "Failing", "pods, are well", "in front of pods"),
		"its backends'": behind(func(s *scene) { pair(s, broken) }, "Failing", "pods, are in trouble too"),
		"either's":      behind(func(s *scene) { pair(s, refused) }, "Failing", "pods, are not known to be well"),
	})
}

// statesUnder returns the badge after each of many requests, of which a share are bad at random.
func statesUnder(t *testing.T, rate, share float64, bad loadgen.Result, requests int) (states []string) {
	synctest.Test(t, func(*testing.T) {
		s := story{flows: one, rate: rate}.begin()
		random := rand.New(rand.NewPCG(1, uint64(1000*share)))
		for range requests {
			s.run(0, func(string, int) loadgen.Result {
				if random.Float64() < share {
					return bad
				}
				return fast
			})
			targets, _ := s.judgeTargets(s.state, "")
			states = append(states, targets[0].verdict.health().String())
		}
	})
	return states
}

func TestASteadyFaultIsOneSteadyState(t *testing.T) {
	for _, rate := range []float64{canaryRate, 1, 3, 100} {
		for _, share := range []float64{0.1, 0.3, 0.5, 1} {
			for _, bad := range []loadgen.Result{slow, broken} {
				states := statesUnder(t, rate, share, bad, 1000)[700:]
				changes := 0
				for i := range states[1:] {
					if states[i] != states[i+1] {
						changes++
					}
				}
				if changes > 2 || strings.Contains(fmt.Sprint(states), "Healthy") {
					t.Errorf("%v a second, %v %s: %d changes: %v", rate, share, bad.Outcome, changes, slices.Compact(states))
				}
			}
		}
	}
}

func TestMissesWithinTheObjectiveSeldomWarn(t *testing.T) {
	for _, rate := range []float64{rareRate, canaryRate, 3, 1000} {
		const requests = 20000
		states := fmt.Sprint(statesUnder(t, rate, 0.002, slow, requests))
		warned := strings.Count(states, "Missing") + strings.Count(states, "Recovering")
		if green := strings.Count(states, "Healthy"); warned > requests/100 || green < requests*95/100 {
			t.Errorf("at %v a second, it warned after %d requests, and was green after %d", rate, warned, green)
		}
	}
}
