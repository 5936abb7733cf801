// Package gate sends the same prompts to a baseline and a candidate, until it can tell whether the candidate is worse.
package gate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

// Sides are the names of the two targets.
var Sides = [2]string{"baseline", "candidate"}

const (
	// maxPairs in flight keeps a slow server from being buried.
	maxPairs = 32
	// maxVoid pairs in a row that say nothing of the candidate end the run.
	maxVoid = 20
)

// Options shape a run.
type Options struct {
	// Rate is in pairs a second, which the profiles take in turn.
	Rate, Margin float64
	MaxDuration  time.Duration
}

// pair is one prompt's fate on both sides.
type pair struct {
	profile *loadgen.Profile
	sides   [2]outcome
}

// outcome hears of one request.
type outcome struct {
	loadgen.NopRecorder
	flow   loadgen.Flow
	result loadgen.Result
}

func (o *outcome) Open(flow loadgen.Flow) loadgen.Recorder { o.flow = flow; return o }

func (o *outcome) Done(result *loadgen.Result) { o.result = *result }

func (o *outcome) Skipped(reason loadgen.SkipReason, _ int) {
	o.result.Message = "the request was skipped: " + string(reason)
}

// Run needs a plan with a target for each of Sides. Its error says why it stopped early with no verdict.
func Run(ctx context.Context, engine *loadgen.Engine, plan *loadgen.Plan, profiles []loadgen.Profile, options Options) (*Judge, error) {
	ctx, stop := context.WithTimeout(ctx, options.MaxDuration)
	checks := 0
	for _, profile := range profiles {
		checks += max(len(profile.Checks), len(plan.Dataset(profile.Name).DefaultChecks()))
	}
	// Pairs are judged in the order of their sending, or quick failures would seem commoner than they are.
	sent := make(chan chan *pair, maxPairs-1)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		defer close(sent)
		sources := make([]*datasets.Source, len(profiles))
		for i := range sources {
			sources[i] = plan.Dataset(profiles[i].Name).NewSource()
		}
		for turn := 0; ; turn = (turn + 1) % len(profiles) {
			due, done := time.After(time.Duration(rand.ExpFloat64()/options.Rate*float64(time.Second))), make(chan *pair, 1)
			select {
			case sent <- done:
				profile, source := &profiles[turn], sources[turn]
				running.Go(func() { done <- send(ctx, engine, plan, profile, source) })
			case <-ctx.Done():
				return
			}
			select {
			case <-due:
			case <-ctx.Done():
				return
			}
		}
	})
	judge := NewJudge(options.Margin, len(profiles), checks)
	return judge, judgeAll(ctx, judge, sent)
}

func judgeAll(ctx context.Context, judge *Judge, sent <-chan chan *pair) error {
	void := 0
	for done := range sent {
		p := <-done
		if ctx.Err() != nil {
			break
		}
		if err := p.whyVoid(); err != nil {
			if void++; void == maxVoid {
				return err
			}
			continue
		}
		void = 0
		timed := p.profile.Dataset.Type != datasets.TypeKnownAnswers && p.profile.Dataset.Type != datasets.TypeFingerprint
		if judge.Add(p.sides[0].flow, timed, &p.sides[0].result, &p.sides[1].result); judge.Verdict() != Undecided {
			return nil
		}
	}
	return errors.New("the time ran out; raise --rate, --max-duration or --margin")
}

// send starts the two requests together, in a random order, so that neither side is favoured.
func send(ctx context.Context, engine *loadgen.Engine, plan *loadgen.Plan, profile *loadgen.Profile, source *datasets.Source) *pair {
	p, prompt := &pair{profile: profile}, source.Next()
	var both sync.WaitGroup
	for _, side := range rand.Perm(len(Sides)) {
		both.Go(func() {
			batch := loadgen.Batch{
				Target: Sides[side], Profile: profile.Name, Load: loadgen.Load{Concurrency: 1}, Requests: 1,
				Source: source, Prompt: &prompt, Observer: &p.sides[side],
			}
			if err := engine.Run(ctx, plan, batch); err != nil {
				p.sides[side].result.Message = err.Error()
			}
		})
	}
	both.Wait()
	return p
}

// whyVoid is set for llmload's own trouble, a refused key, or a request that both sides failed.
func (p *pair) whyVoid() error {
	for side, o := range p.sides {
		r := o.result
		if r.Outcome == "" || r.Outcome == loadgen.Incomplete || r.Class == loadgen.ClassAuth || r.Outcome == loadgen.Failure && p.sides[1-side].result.Outcome == loadgen.Failure {
			return fmt.Errorf("the %s: %s", Sides[side], r.Message)
		}
	}
	return nil
}
