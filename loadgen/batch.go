package loadgen

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/llmload/llmload/internal/settings"
)

// Batch is a bounded run of one profile on one target.
type Batch struct {
	Target, Profile string
	Replica         Replica
	// Load replaces the profile's. It has no limit on requests in flight unless it sets one.
	Load Load
	// Sending ends after Requests planned sends, after Duration, when Stop is closed, or at the end of
	// the stages or the trace, whichever comes first. Those left at zero don't apply.
	Requests int
	Duration time.Duration
	Stop     <-chan struct{}
	Observer Observer
}

// Run sends a batch, and returns when all of its requests are done. If ctx ends first, those in
// flight are Incomplete. The target's budget and Retry-After apply, but not its warm-up.
// Connections, the listed model and the dataset's place carry over to the next Run.
func (e *Engine) Run(ctx context.Context, plan *Plan, batch Batch) error {
	target := plan.targets[batch.Target]
	if target == nil || target.routes[batch.Profile] == nil {
		return fmt.Errorf("profile %q does not send to a target named %q", batch.Profile, batch.Target)
	}
	route := target.routes[batch.Profile]
	schedule, err := batch.schedule(ctx, route)
	if err != nil {
		return err
	}

	e.mu.Lock()
	e.plan = plan
	site := e.site(target.Name)
	site.budget.configure(target.Budget, 1, target.Backoff.heartbeat())
	replica := site.replica(target, batch.Replica)
	e.mu.Unlock()

	var requests sync.WaitGroup
	lane := e.newLane(ctx, site, route, batch.Observer, &requests)
	lane.assign(&job{route: route, replica: replica, schedule: schedule, maxInFlight: batch.Load.MaxInFlight})
	go lane.drive(schedule)
	select {
	case <-schedule.done:
	case <-batch.Stop:
	case <-ctx.Done():
	}
	schedule.halt()
	requests.Wait()
	lane.remove()
	return nil
}

func (b Batch) schedule(ctx context.Context, route *route) (*schedule, error) {
	if err := b.Load.Validate(); err != nil {
		return nil, settings.Under("load", err)
	}
	trace := route.profile.trace
	if b.Load.Path != route.profile.Load.Path {
		var err error
		if trace, err = loadTrace(ctx, b.Load, route.profile.dataset); err != nil {
			return nil, settings.Under("load", err)
		}
	}
	s := newSchedule(b.Load, wholeShard, newPacer(b.Load, trace, wholeShard, 0, hashOf(b.Target, b.Replica.Name, b.Profile)))
	if s.pacer != nil && s.pacer.cycle() > 0 {
		s.length = s.pacer.cycle()
	}
	if b.Duration > 0 {
		s.length = min(s.length, b.Duration)
	}
	s.sends = max(0, b.Requests)
	if s.length == never && s.sends == 0 && b.Stop == nil {
		return nil, errors.New("a batch needs an end: a number of requests, or a duration")
	}
	return s, nil
}
