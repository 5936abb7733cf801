package loadgen

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen/internal/pace"
)

// Batch is a bounded run of one profile on one target.
type Batch struct {
	Target, Profile string
	Replica         Replica
	// Dynamo says that the server is known to be its frontend, before any Reading is reported.
	Dynamo bool
	// Load replaces the profile's. It has no limit on requests in flight unless it sets one.
	Load config.Load
	// Sending ends after Requests planned sends, after Duration, when Stop is closed, or at the end of
	// the stages or the trace, whichever comes first. Those left at zero don't apply.
	Requests int
	Duration time.Duration
	Stop     <-chan struct{}
	Observer Observer
	// Source, if not nil, stands in for the target's own source of the profile's dataset.
	Source *datasets.Source
	// Prompt, if not nil, is sent each time.
	Prompt *datasets.Prompt
}

// Run sends a batch, and returns when all of its requests are done. If ctx ends first, those in
// flight are Incomplete. The target's budget and Retry-After apply, but not its warm-up.
// Connections, the listed model and the dataset's place carry over to the next Run.
func (e *Engine) Run(ctx context.Context, plan *Plan, batch Batch) error {
	target := plan.targets[batch.Target]
	if target == nil || target.recipes[batch.Profile] == nil {
		return fmt.Errorf("profile %q does not send to a target named %q", batch.Profile, batch.Target)
	}
	recipe := target.recipes[batch.Profile]
	schedule, err := batch.schedule(ctx, recipe.profile)
	if err != nil {
		return err
	}
	e.steady.watchdog.BeStrict()

	e.mu.Lock()
	e.batchPlan = plan
	roster := rosterOf(e.batchRosters, target.Name)
	roster.limit(target, 1)
	replica := roster.replica(target, batch.Replica)
	e.mu.Unlock()
	if batch.Dynamo {
		replica.isDynamo.Store(true)
	}

	todo := duty{recipe: recipe}
	if target.Models.All() {
		chosen, _ := e.batchLineup(ctx, route{recipe: recipe, replica: replica}) // if it fails, the sends will say so
		todo.models = chosen.forBatch()
	} else if schedule.pacer != nil {
		// A slow token or listing would cost the first sends. If either fails, they will say so.
		_, _ = resolve(ctx, route{recipe: recipe, replica: replica}, time.Time{}, e.steady.watchdog)
	}
	s := newSender(&senderGroup{
		ctx:       ctx,
		observer:  batch.Observer,
		pauses:    &e.pauses,
		watchdog:  e.steady.watchdog,
		ownSource: batch.Source,
		given:     batch.Prompt,
	}, &roster.budget)
	s.schedule, schedule.start = schedule, time.Now()
	e.mu.Lock()
	roster.assign(s, todo, replica, 0, batch.Load.MaxInFlight)
	e.mu.Unlock()

	go s.follow(schedule)
	select {
	case <-schedule.done:
	case <-batch.Stop:
	case <-ctx.Done():
	}
	schedule.halt()
	s.group.requests.Wait()
	s.stop()
	return nil
}

func (b Batch) schedule(ctx context.Context, of *profile) (*schedule, error) {
	trace, err := of.trace, b.Load.Validate()
	if err == nil && (b.Load.Path != of.Load.Path || b.Load.TimeUnit != of.Load.TimeUnit) {
		trace, err = loadTrace(ctx, b.Load, of.dataset)
	}
	if err != nil {
		return nil, settings.Under("load", err)
	}
	s := newSchedule(b.Load, trace, wholeShard, 0, hashOf(b.Target, b.Replica.Name, b.Profile))
	if len(b.Load.Stages) > 0 || s.trace != nil {
		s.length = s.pacer.Cycle()
	}
	if b.Duration > 0 {
		s.length = min(s.length, b.Duration)
	}
	s.sends = max(0, b.Requests)
	if s.length == pace.Never && s.sends == 0 && b.Stop == nil {
		return nil, errors.New("a batch needs an end: a number of requests, or a duration")
	}
	return s, nil
}
