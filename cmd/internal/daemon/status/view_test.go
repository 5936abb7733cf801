package status

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

func TestTheHistoryIsFifteenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene()
		f := repeat(s.open(), 7, broken)
		untimed := slow
		untimed.Untimed, untimed.TTFT = true, time.Hour
		for range 2 * steps {
			time.Sleep(step)
			repeat(repeat(repeat(f, 3, fast), 1, slow), 1, untimed)
		}
		line := s.view("").Targets[0].Card.Charts[0].Lines[0]
		if !strings.Contains(s.page(), "Requests 900, Errors 0") || len(line.Points) != 180 || len(line.FailedAt) != 0 {
			t.Fatalf("%d points, errors at %v:\n%s", len(line.Points), line.FailedAt, s.page())
		}
		for _, point := range line.Points {
			if math.Abs(float64(point[1])-0.1) > 0.0011 || point[2] != 1.5 {
				t.Fatalf("got the point %v, want a median of 0.1 and a slowest of 1.5", point)
			}
		}
		time.Sleep(span)
		if line := s.view("").Targets[0].Card.Charts[0].Lines[0]; len(line.Points) != 0 {
			t.Errorf("%d points after a silence", len(line.Points))
		}
	})
}

func TestAChartHasOnlyTheProfilesThatItsLimitJudges(t *testing.T) {
	s := newScene()
	loose := loadconfig.SLO{Name: "loose", TTFT: 2 * time.Second, E2E: 9 * time.Second, Objective: 0.99}
	repeat(s.open(ofProfile("a probe"), under()), 5, slowDecode)
	repeat(s.open(), 5, fast)
	repeat(s.open(ofProfile("more")), 5, fast)
	whole := repeat(s.open(ofProfile("whole"), notStreamed, under(loose)), 5, fast)
	expect := func(only string, want ...string) {
		t.Helper()
		var got []string
		for _, chart := range s.view(only).Targets[0].Card.Charts {
			words := []string{chart.Title + ", " + chart.Caption + ":"}
			for _, line := range chart.Lines {
				words = append(words, line.Profile)
			}
			got = append(got, strings.Join(words, " "))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
	const (
		first    = "Time to first token, limit 450 ms (interactive): chat more"
		pace     = "Time per output token, limit 40 ms (interactive): chat more"
		duration = "Duration of a request, limit 2 s (loose): whole"
	)
	expect("", first, pace)
	expect("llm", first, pace,
		"Time to first token, no limit: a probe", "Time per output token, no limit: a probe", duration)
	repeat(whole, 5, loadgen.Result{Outcome: loadgen.Success, Duration: 3 * time.Second})
	expect("", first, pace, duration)
}

func TestOfManyTargetsTheWorstComeFirst(t *testing.T) {
	s := newScene()
	clear(s.state.Targets)
	for i := range 200 {
		name, result := fmt.Sprintf("t%03d", i), fast
		if i == 199 {
			result = broken
		} else if i%20 == 0 {
			result = slow
		}
		s.state.Targets[name] = Target{Replicas: 1}
		repeat(s.open(func(f *loadgen.Flow) { f.Target = name }), 5, result)
	}
	v := s.view("")
	cards := slices.IndexFunc(v.Targets, func(v targetView) bool { return v.Card == nil })
	if len(v.Targets) != 200 || v.Targets[0].Name != "t199" || cards != maxCards {
		t.Errorf("%d targets, led by %s, %d with cards", len(v.Targets), v.Targets[0].Name, cards)
	}
	if v.Summary != "189 of 200 targets healthy" || len(v.AlsoTroubled) != 6 || v.Attention[0].Name != "t199" {
		t.Errorf("%s, with %v and at the top %+v", v.Summary, v.AlsoTroubled, v.Attention)
	}
	if alone := s.view("t150"); len(alone.Targets) != 1 || alone.Targets[0].Card == nil || len(alone.Failures) != 0 {
		t.Errorf("got %+v", alone)
	}
}

func TestOnlyANewHashIsANewBaseline(t *testing.T) {
	s := newScene()
	isNew := func() bool { return !s.view("").Targets[0].Card.Profiles[0].NewBaseline.IsZero() }
	s.open()
	if s.open(); isNew() {
		t.Error("an edit that kept the hash made a new baseline")
	}
	if s.open(func(f *loadgen.Flow) { f.Hash = "other" }); !isNew() {
		t.Error("a new hash made none")
	}
}

func TestAServersLoadShowsWhileItIsFresh(t *testing.T) {
	const want = "the server has 60 running, 2 queued"
	for age, shown := range map[time.Duration]bool{time.Second: true, time.Hour: false} {
		alone, fleet := newScene().with(one...), newScene().with(replicas...)
		alone.loads = []collector.Load{{}, {At: time.Now().Add(-age), Running: 60, Waiting: 2}}
		fleet.loads = alone.loads
		facts, line := alone.view("").Targets[0].Card.Facts, fleet.view("").Targets[0].Card.Replicas[1].Load
		if strings.HasSuffix(facts, want) != shown || (line == want) != shown {
			t.Errorf("after %v: %q and %q", age, facts, line)
		}
	}
}
