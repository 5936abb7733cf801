package status

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen"
)

func TestFailuresAreFoldedAndBounded(t *testing.T) {
	s := newScene()
	repeat(s.open(), 1, wrong)
	noisy := s.open(ofProfile("noisy"))
	for i := range 100 {
		noisy.Done(&loadgen.Result{Outcome: loadgen.Failure, Class: loadgen.ClassStall, RequestID: fmt.Sprint(i)}, nil)
	}
	got := s.view("").Failures
	if len(got) != 2 || got[0].Count != 100 || got[0].RequestID != "99" || !strings.HasSuffix(got[1].Message, "sum.") {
		t.Errorf("got %+v", got)
	}
	for i := range 2 * maxFailures {
		repeat(s.open(ofProfile(fmt.Sprint(i))), 1, failed(loadgen.ClassDNS))
	}
	if got := len(s.view("").Failures); got != maxFailures {
		t.Errorf("%d failures are kept", got)
	}
}

func TestEachOfManyFailingTargetsKeepsItsOwnError(t *testing.T) {
	s := newScene()
	for i := range 41 {
		name := fmt.Sprint("t", i)
		s.state.Targets[name] = Target{Replicas: 1}
		repeat(s.open(func(f *loadgen.Flow) { f.Target = name }), 3, failed(loadgen.ClassConnect))
	}
	if got := s.view("t0").Failures; len(got) != 1 || got[0].Count != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestEachFlowHasItsOwnCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene().with(cross("m1 m2 m3 m4", "a b")...)
		expect := func(want string) {
			t.Helper()
			var rows []string
			for _, row := range s.view("").Failures {
				rows = append(rows, strings.TrimSpace(fmt.Sprint(row.Tone, " ", row.Where, " ×", row.Count, " ", row.Each)))
			}
			if got := strings.Join(rows, "; "); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
		s.run(time.Minute, always(fast))
		repeat(s.flows["m1@a"], 20, broken)
		repeat(s.flows["m1@b"], 30, broken)
		expect("bad llm · m1 · a · chat ×20; bad llm · m1 · b · chat ×30")
		repeat(repeat(s.flows["m4@a"], 1, failed(loadgen.ClassStall)), 20, fast)
		expect("bad llm · m1 · a · chat ×20; bad llm · m1 · b · chat ×30; unknown llm · m4 · a · chat ×1")
		delete(s.profiles[profileKey{"llm", "chat"}].failures, failureKey{"a", "m4", "stall"})
		repeat(s.flows["m2@a"], 1, broken)
		repeat(s.flows["m3@a"], 2, broken)
		expect("bad llm · 3 models · 2 replicas · chat ×53 m1 on b: 30 · m1 on a: 20 · m3 on a: 2 · m2 on a: 1")
		s.run(20*time.Minute, always(fast))
		repeat(s.flows["m4@b"], 9, broken)
		expect("warn llm · m4 · b · chat ×9; " +
			"unknown llm · 3 models · 2 replicas · chat ×53 m1 on b: 30 · m1 on a: 20 · m3 on a: 2 · m2 on a: 1")
	})
}

func TestModelsThatComeAndGoLeaveLittleBehind(t *testing.T) {
	s := newScene()
	s.open(onModel("stays"))
	for i := range 2 * maxKeptFailures {
		repeat(s.open(onModel(fmt.Sprint(i))), 1, broken).Close()
	}
	if kept := s.profiles[profileKey{"llm", "chat"}]; len(kept.models) != 1 || len(kept.failures) > maxKeptFailures {
		t.Errorf("%d models and %d failures are kept", len(kept.models), len(kept.failures))
	}
}
