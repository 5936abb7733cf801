// Package gate sends the same prompts to a baseline and a candidate, until it can tell whether the candidate is worse.
package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/llmload/llmload/loadgen"
)

// The names of the two targets.
const (
	Baseline  = "baseline"
	Candidate = "candidate"
)

// maxPairs in flight keeps a slow server from being buried.
const maxPairs = 32

// Options shape a run.
type Options struct {
	// Rate is in pairs a second, which the workloads take in turn.
	Rate, Margin float64
	MaxDuration  time.Duration
}

// Run sends pairs until more would be of no use. Its error says why there is no verdict.
func Run(ctx context.Context, engine *loadgen.Engine, plan *Plan, options Options) (*Judge, error) {
	ctx, stop := context.WithTimeout(ctx, options.MaxDuration)
	defer stop()
	judge := newJudge(options.Margin, plan.workloads)
	s := &sender{engine: engine, rate: options.Rate}
	for _, w := range plan.workloads {
		if err := s.addWorkload(ctx, w); err != nil {
			return judge, err
		}
	}
	// Pairs are judged in the order of their sending, or quick failures would seem commoner than they are.
	sent := make(chan chan *pair, maxPairs-1)
	s.running.Go(func() { s.sendAll(ctx, sent) })
	err := judgeAll(ctx, judge, sent)
	stop()
	s.running.Wait()
	return judge, err
}

func judgeAll(ctx context.Context, judge *Judge, sent <-chan chan *pair) error {
	// awaited counts, by side, the pairs that lacked only its reply when the time ran out.
	awaited := map[string]int{}
	for done := range sent {
		switch p := <-done; {
		case ctx.Err() == nil:
			judge.add(p)
			if over, err := judge.done(); over {
				return err
			}
		case p.candidate.ended() && p.baseline.Outcome == loadgen.Incomplete:
			awaited[Baseline]++
		case p.baseline.ended() && p.candidate.Outcome == loadgen.Incomplete:
			awaited[Candidate]++
		}
	}
	for _, side := range []string{Baseline, Candidate} {
		if awaited[side] >= maxPairs/4 {
			return fmt.Errorf("the time ran out while the %s owed %d replies that the other side had given",
				side, awaited[side])
		}
	}
	return judge.whyUndecided()
}
