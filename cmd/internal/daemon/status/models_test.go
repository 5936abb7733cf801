package status

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen"
)

// catalogue is a scene with thirty models, m00 and up, on the replicas a and b.
type catalogue struct {
	*scene
	onA, onB []loadgen.Recorder
}

func newCatalogue() *catalogue {
	c := &catalogue{scene: newScene()}
	time.Sleep(time.Second)
	for i := range 30 {
		name := onModel(fmt.Sprintf("m%02d", i))
		c.onA = append(c.onA, repeat(c.open(name, onReplica("a")), 20, fast))
		c.onB = append(c.onB, repeat(c.open(name, onReplica("b")), 20, fast))
	}
	return c
}

// answer ends requests of the models from one index up to another, on both replicas.
func (c *catalogue) answer(from, to, times int, result loadgen.Result) {
	for i := from; i < to; i++ {
		repeat(c.onA[i], times, result)
		repeat(c.onB[i], times, result)
	}
}

func (v verdictView) inWords() string { return v.Health + " / " + v.Reason }

func TestHealthOfManyModels(t *testing.T) {
	broken := failed(loadgen.ClassServerError)
	for name, c := range map[string]struct {
		play func(*catalogue)
		// These begin the verdicts on the target, and on its first model.
		target, model string
	}{
		"all well": {func(*catalogue) {}, "Healthy", "m00 Healthy"},
		"one dead": {
			func(c *catalogue) { c.answer(17, 18, 3, broken) },
			"Some models failing / 1 of 30 models: m17", "m17 Failing / chat: requests are failing with server_error",
		},
		"five dead": {
			func(c *catalogue) { c.answer(10, 15, 3, broken) },
			"Some models failing / 5 of 30 models: m10, m11, m12 and 2 more", "m10 Failing",
		},
		"all dead": {
			func(c *catalogue) { c.answer(0, 30, 3, broken) },
			"Failing / chat: requests are failing with server_error", "m00 Failing",
		},
		"one refused": {
			func(c *catalogue) { c.answer(17, 18, 3, failed(loadgen.ClassAuth)) },
			"Key refused / 1 of 30 models: m17", "m17 Key refused",
		},
		"one refused, and one dead": {
			func(c *catalogue) { c.answer(3, 4, 3, failed(loadgen.ClassAuth)); c.answer(17, 18, 3, broken) },
			"Some models failing / 1 of 30 models: m17", "m17 Failing",
		},
		"one slow, under 1% of the whole": {
			func(c *catalogue) { c.answer(17, 18, 2, slow) },
			"Missing an SLO / 1 of 30 models: m17", "m17 Missing an SLO / chat: 4 of 44",
		},
		"each a little slow": {
			func(c *catalogue) { c.answer(0, 30, 1, slow) },
			"Missing an SLO / chat: 60 of 1260", "m00 Healthy",
		},
		"one wrong in another profile": {
			func(c *catalogue) { repeat(c.open(onModel("m17"), inProfile("sums")), 2, wrong) },
			"Failing checks / 1 of 30 models: m17", "m17 Failing checks / sums:",
		},
		"one dead on one replica": {
			func(c *catalogue) { repeat(c.onB[17], 3, broken) },
			"Some replicas failing / 1 of 30 models: m17", "m17 Some replicas failing / chat: requests are failing on b",
		},
		"a dead replica": {
			func(c *catalogue) {
				for _, f := range c.onB {
					repeat(f, 3, broken)
				}
			},
			"Some replicas failing / chat: requests are failing on b", "m00 Some replicas failing",
		},
		"one hung": {
			func(c *catalogue) { c.onA[17].Sent(0); time.Sleep(6 * time.Second) },
			"Requests waiting / 1 of 30 models: m17", "m17 Requests waiting",
		},
		"one asleep": {
			func(c *catalogue) { c.onA[17].Skipped(loadgen.SkipAsleep, 1); c.onB[17].Skipped(loadgen.SkipAsleep, 1) },
			"Healthy / 1 of 30 models asleep: m17", "m17 Asleep",
		},
		"a new one": {func(c *catalogue) { c.open(onModel("new")) }, "Healthy", "new No data yet"},
		"a dead one that has gone": {
			func(c *catalogue) { c.answer(17, 18, 3, broken); c.onA[17].Close(); c.onB[17].Close() },
			"Healthy", "m00 Healthy",
		},
		"one that never could be watched": {
			func(c *catalogue) {
				repeat(c.open(onModel("m00"), seeing(new(loadgen.Blindness))), 1, fast)
				repeat(c.open(onModel("m17"), seeing(new(loadgen.BlindRefused))), 1, fast)
			},
			"Healthy", "m00 Healthy",
		},
		"paused": {func(c *catalogue) { c.state.Paused = true }, "Paused", "m00 Paused"},
	} {
		synctest.Test(t, func(t *testing.T) {
			models := newCatalogue()
			c.play(models)
			got := models.view("").Targets[0]
			target, model := got.inWords(), got.Models[0].Name+" "+got.Models[0].inWords()
			if !strings.HasPrefix(target, c.target) || !strings.HasPrefix(model, c.model) {
				t.Errorf("%s: got %q and %q, want %q and %q", name, target, model, c.target, c.model)
			}
		})
	}
}

func TestAnSLOsLineNamesTheModelThatMissesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCatalogue()
		c.answer(17, 18, 2, slow)
		if got := c.view("").Targets[0].Profiles[0].SLOs[0]; got.Met || got.MissedBy != "m17" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAFewModelsHaveAFailureEachAndManyShareOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCatalogue()
		c.answer(3, 4, 1, failed(loadgen.ClassStall))
		c.answer(4, 5, 2, failed(loadgen.ClassStall))
		got := c.view("").Failures
		if len(got) != 2 || got[0].Model != "m03" || got[0].Count != 2 || got[1].Model != "m04" || got[1].Count != 4 {
			t.Errorf("of two models: %+v", got)
		}
		c.answer(0, 30, 1, failed(loadgen.ClassStall))
		if got := c.view("").Failures; len(got) != 1 || got[0].OtherModels != 29 || got[0].Count != 66 {
			t.Errorf("of all: %+v", got)
		}
		time.Sleep(time.Hour)
		c.answer(7, 8, 1, failed(loadgen.ClassStall))
		if got := c.view("").Failures; len(got) != 2 || got[0].Model != "m07" || got[0].OtherModels != 0 {
			t.Errorf("of one, later: %+v", got)
		}
	})
}

func TestModelsThatComeAndGoLeaveLittleBehind(t *testing.T) {
	s := newScene()
	s.open(onModel("stays"))
	for i := range 2 * maxKeptFailures {
		repeat(s.open(onModel(fmt.Sprint(i))), 1, failed(loadgen.ClassStall)).Close()
	}
	if kept := s.profiles[profileKey{"llm", "chat"}]; len(kept.models) != 1 || len(kept.failures) != maxKeptFailures {
		t.Errorf("%d models and %d failures are kept", len(kept.models), len(kept.failures))
	}
}
