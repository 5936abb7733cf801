package loadgen

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/pace"
	"github.com/llmload/llmload/loadgen/internal/transport"
)

const (
	// maxLateness is how late a send may be. Later ones are skipped, so that no burst follows a stall.
	maxLateness = time.Second
	// A stream of a closed loop rests after a failure or a skip, or an instant refusal would make it
	// hammer the server. The rest doubles with each failure in a row.
	shortestRest, longestRest = 20 * time.Millisecond, time.Second
)

// run is what the senders of steady traffic share, or that of one batch has.
type run struct {
	ctx           context.Context //nolint:containedctx // It ends the requests, which outlive the calls that start them.
	requests      sync.WaitGroup
	observer      Observer
	inspect       Inspect
	evidenceBytes int
	showBodies    bool
	pauses        *pauses
	watchdog      *transport.Watchdog
	// endless is false in a batch.
	endless bool
	// These are nil but in a batch that has its own.
	ownSource *datasets.Source
	given     *datasets.Prompt
}

// sender is one profile's traffic to one replica: it follows a schedule, and starts or skips each send.
// It outlasts reloads and a short absence, so that earlier requests count against later limits.
type sender struct {
	*run
	gate     *admit.Gate
	flows    flows
	counts   counts
	setbacks atomic.Int64
	// maxInFlight is zero for no limit.
	maxInFlight atomic.Int64
	// freed wakes a closed loop.
	freed chan struct{}

	// Engine.mu guards the rest. spec is nil while it is stopped, and stopped then says since when.
	spec     *spec
	replica  *replica
	schedule *schedule
	stopped  time.Time
}

func newSender(shared *run, budget *admit.Budget) *sender {
	return &sender{run: shared, gate: admit.NewGate(budget), flows: flows{observer: cmp.Or[Observer](shared.observer, nopObserver{})}, freed: make(chan struct{}, 1)}
}

func (s *sender) stop() {
	s.schedule.halt()
	s.gate.Close()
	s.flows.replace(nil, nil)
	s.spec, s.stopped = nil, time.Now()
}

// follow plans sends until the schedule ends.
func (s *sender) follow(plan *schedule) {
	defer close(plan.done)
	timer := time.NewTimer(pace.Never)
	defer timer.Stop()
	if plan.pacer != nil {
		s.followOpenLoop(plan, timer)
	} else if plan.sleep(timer, plan.start) {
		s.followClosedLoop(plan, timer)
	}
}

// followOpenLoop sends at absolute times, whatever the server does.
func (s *sender) followOpenLoop(plan *schedule, timer *time.Timer) {
	for planned := 0; plan.wants(planned); planned++ {
		at, row := plan.pacer.Next()
		if !plan.sleep(timer, plan.start.Add(min(at, plan.length))) || at >= plan.length {
			return
		}
		s.dispatch(plan, plan.start.Add(at), row)
	}
}

// followClosedLoop sends whenever fewer than its streams are in flight.
func (s *sender) followClosedLoop(plan *schedule, timer *time.Timer) {
	timer.Reset(plan.length)
	for planned := 0; plan.wants(planned); {
		if s.gate.Below(plan.streams) {
			select {
			case <-timer.C:
				return
			case <-plan.stop:
				return
			default:
				s.dispatch(plan, time.Now(), 0)
				planned++
				continue
			}
		}
		select {
		case <-s.freed:
		case <-timer.C:
			return
		case <-plan.stop:
			return
		}
	}
}

// dispatch starts a planned send, or skips it. It never waits.
func (s *sender) dispatch(plan *schedule, planned time.Time, row int) {
	now := time.Now()
	r := &request{flow: s.flows.pick(now), flowOf: s.flows.trade, gate: s.gate, counts: &s.counts, run: s.run, planned: planned}
	obstacle := s.obstacle(r.flow, now.Sub(planned), now)
	if obstacle != "" {
		if r.skip(obstacle); obstacle == SkipPaused || obstacle == SkipAsleep {
			r.findings.learner.Abandon()
		}
		if s.flows.release(r.flow); plan.pacer != nil {
			return
		}
	}
	if plan.pacer != nil {
		r.leaveBy = planned.Add(maxLateness)
	}
	if plan.trace != nil {
		r.row = &plan.trace[row]
	}
	s.gate.Enter()
	s.requests.Go(func() {
		served := obstacle == "" && r.live(s.ctx)
		if r.doubt != nil {
			// The next request decides it, and must not have to wait for this one's place.
			s.leave(plan, false)
			r.settleDoubt(plan.stop)
			r.finish(r.body, &r.reply)
			s.flows.release(r.flow)
			return
		}
		if obstacle == "" {
			s.flows.release(r.flow)
		}
		s.leave(plan, served)
	})
}

func (s *sender) leave(plan *schedule, served bool) {
	s.rest(plan, served)
	s.gate.Leave()
	select {
	case s.freed <- struct{}{}:
	default:
	}
}

func (s *sender) obstacle(f *flow, lateness time.Duration, now time.Time) SkipReason {
	switch limit := int(s.maxInFlight.Load()); {
	case s.pauses.all.Load() || s.pauses.of(f.spec.target.Name):
		return SkipPaused
	case f.asleep():
		return SkipAsleep
	case lateness > maxLateness:
		return SkipLate
	case limit > 0 && !s.gate.Below(limit):
		return SkipMaxInFlight
	case !f.replica.brake.Allows(now, f.spec.target.Backoff.heartbeat()):
		return SkipBackoff
	}
	return ""
}

// rest holds a closed loop's stream after a setback. A batch of a set number needs no such brake.
func (s *sender) rest(plan *schedule, served bool) {
	switch {
	case plan.pacer != nil || plan.sends > 0:
	case served:
		s.setbacks.Store(0)
	default:
		doublings := min(s.setbacks.Add(1)-1, 16)
		plan.sleep(time.NewTimer(pace.Never), time.Now().Add(min(shortestRest<<doublings, longestRest)))
	}
}
