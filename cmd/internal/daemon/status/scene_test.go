package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

const ms = time.Millisecond

var (
	interactive = loadconfig.SLO{Name: "interactive", TTFT: 450 * ms, TPOT: 40 * ms, Objective: 0.99}

	fast       = timed(100*ms, 10*ms)
	slow       = timed(1500*ms, 10*ms)
	slowDecode = timed(100*ms, 630*ms)
	broken     = failed(loadgen.ClassServerError)
	refused    = failed(loadgen.ClassAuth)
	right      = checked(datasets.Pass)
	wrong      = checked(datasets.Fail)
	noKey      = loadgen.Result{Outcome: loadgen.Incomplete, Message: "no key"}
	spare      = loadgen.Result{
		Outcome:     loadgen.Success,
		Untimed:     true,
		ServedModel: "tiny",
		Remarks:     []loadgen.Remark{loadgen.RemarkFallback},
	}
)

func timed(ttft, tpot time.Duration) loadgen.Result {
	return loadgen.Result{Outcome: loadgen.Success, TTFT: ttft, TPOT: tpot, Duration: ttft + 10*tpot}
}

func failed(class loadgen.Class) loadgen.Result {
	return loadgen.Result{Outcome: loadgen.Failure, Class: class}
}

func checked(verdict datasets.Verdict) loadgen.Result {
	result := fast
	result.Checks = []datasets.Verdict{datasets.Pass, verdict}
	return result
}

// scene is a page with the one target "llm". It tells its flows what the engine would.
type scene struct {
	*Page
	state State
	rate  float64
	loads []collector.Load
	// flows are named MODEL@REPLICA, and turns counts the requests that each has had from run.
	flows map[string]loadgen.Recorder
	names []string
	turns int
	// gateway is nil unless the flows are its backends.
	gateway loadgen.Recorder
}

func newScene() *scene {
	s := &scene{state: State{Targets: map[string]Target{"llm": {Replicas: 1}}}, rate: 1}
	s.flows = make(map[string]loadgen.Recorder)
	s.Page = New(Options{
		State: func() State { return s.state },
		Loads: func(string, string) []collector.Load { return s.loads },
	})
	return s
}

type change func(*loadgen.Flow)

func (s *scene) open(changes ...change) loadgen.Recorder {
	flow := loadgen.Flow{
		Target:   "llm",
		Profile:  "chat",
		Streamed: true,
		SLOs:     []loadconfig.SLO{interactive},
		Checks:   []string{"json", "sum"},
		Rate:     func() float64 { return s.rate },
	}
	for _, change := range changes {
		change(&flow)
	}
	return s.Open(flow)
}

func onReplica(name string) change { return func(f *loadgen.Flow) { f.Replica = name } }
func onModel(name string) change   { return func(f *loadgen.Flow) { f.Model = name } }
func ofProfile(name string) change { return func(f *loadgen.Flow) { f.Profile = name } }
func notStreamed(f *loadgen.Flow)  { f.Streamed = false }

func under(slos ...loadconfig.SLO) change { return func(f *loadgen.Flow) { f.SLOs = slos } }

func seeing(reason *loadgen.Blindness) change {
	return func(f *loadgen.Flow) {
		f.Sights = func() []loadgen.Sight { return []loadgen.Sight{{What: loadgen.SubjectFingerprint, Reason: *reason}} }
	}
}

func cross(models, replicas string) (names []string) {
	for model := range strings.FieldsSeq(models) {
		for replica := range strings.FieldsSeq(replicas) {
			names = append(names, model+"@"+replica)
		}
	}
	return names
}

func numbered(prefix string, count int) string {
	var names []string
	for i := range count {
		names = append(names, fmt.Sprintf("%s%02d", prefix, i))
	}
	return strings.Join(names, " ")
}

func (s *scene) with(names ...string) *scene {
	for _, name := range names {
		model, replica, _ := strings.Cut(name, "@")
		s.names = append(s.names, name)
		s.flows[name] = s.open(onModel(model), onReplica(replica), func(f *loadgen.Flow) {
			if s.gateway != nil {
				f.Backend, f.Rate = true, nil
			}
		})
	}
	return s
}

// server answers a flow's nth request.
type server func(flow string, n int) loadgen.Result

func always(result loadgen.Result) server { return func(string, int) loadgen.Result { return result } }

func every(nth int, result loadgen.Result) server {
	return func(_ string, n int) loadgen.Result {
		if n%nth == 0 {
			return result
		}
		return fast
	}
}

// on gives the result to the flows whose names hold any of the parts.
func on(result loadgen.Result, parts ...string) server {
	return func(flow string, _ int) loadgen.Result {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(flow, part) }) {
			return result
		}
		return fast
	}
}

// run keeps the scene's rate on each of its flows, and ends just after a request.
func (s *scene) run(length time.Duration, answer server) {
	gap := time.Duration(float64(time.Second) / s.rate)
	for range max(1, int(float64(length)/float64(gap)+0.5)) {
		time.Sleep(gap)
		s.turns++
		for _, name := range s.names {
			result, sender := answer(name, s.turns), cmp.Or(s.gateway, s.flows[name])
			sender.Sent(0)
			s.flows[name].Done(&result, nil)
			sender.Ended()
		}
	}
}

// hang sends requests that get no output.
func (s *scene) hang(length time.Duration, flow loadgen.Recorder) {
	for range length / time.Second {
		flow.Sent(0)
		time.Sleep(time.Second)
	}
}

// begin has a request's first output come at once.
func begin(sender, answerer loadgen.Recorder) {
	sender.Sent(0)
	answerer.Output(loadgen.Output{First: true, Of: &loadgen.Send{Start: time.Now()}})
}

func repeat(to loadgen.Recorder, times int, result loadgen.Result) loadgen.Recorder {
	for range times {
		to.Sent(0)
		to.Done(&result, nil)
		to.Ended()
	}
	return to
}

func sayFigures(figures []figureView) string {
	var words []string
	for _, f := range figures {
		words = append(words, f.Label+" "+f.Value)
		if f.Tone == toneBad || f.Tone == toneWarn {
			words[len(words)-1] += "!"
		}
	}
	return strings.Join(words, ", ")
}

// page is all that the target's card says, a line for each part. A coloured figure ends in an exclamation mark.
func (s *scene) page() string {
	target := s.view("llm").Targets[0]
	var lines []string
	say := func(part string, f findingView) {
		line := joinSome(" | ", part+f.Health, f.Reason, f.Extent)
		if !f.Since.IsZero() {
			line += fmt.Sprint(" | for ", time.Since(f.Since).Round(time.Second))
		}
		if !f.Last.IsZero() {
			line += fmt.Sprint(" | ", f.LastLabel, " ", time.Since(f.Last).Round(time.Second), " ago")
		}
		lines = append(lines, line)
	}
	say("", target.findingView)
	for _, f := range target.Card.Findings {
		say("also ", f)
	}
	for _, m := range target.Card.Models {
		say("model "+m.Name+" ", m.findingView)
	}
	for _, r := range target.Card.Replicas {
		say("replica "+r.Name+" ("+sayFigures(r.Figures)+") ", r.findingView)
	}
	for _, p := range target.Card.Profiles {
		lines = append(lines, p.Name+": "+sayFigures(p.Figures)+"; "+sayFigures(p.Counts))
		for _, slo := range p.SLOs {
			say("SLO "+slo.Name+" ", slo.findingView)
		}
	}
	return strings.Join(append(lines, target.Hop, target.Card.Facts, target.Card.OtherReplicas), "\n")
}
