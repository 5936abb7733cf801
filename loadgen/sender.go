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

// senderGroup is what the senders of steady traffic share, or that of one batch has.
type senderGroup struct {
	ctx      context.Context //nolint:containedctx // It ends the requests, which outlive the calls that start them.
	requests sync.WaitGroup
	observer Observer
	pauses   *pauses
	watchdog *transport.Watchdog
	// overdue is Options.Overdue, and nil in a batch.
	overdue func(target, replica string, sent time.Time)
	// steady is false in a batch.
	steady bool
	// These are nil but in a batch that has its own.
	ownSource *datasets.Source
	given     *datasets.Prompt
}

// sender is one profile's traffic to one replica: it follows a schedule, and starts or skips each send.
// It outlasts reloads and a short absence, so that earlier requests count against later limits.
type sender struct {
	group *senderGroup
	gate  *admit.Gate
	mix   modelMix

	sent, setbacks, filteredInARow atomic.Int64
	// maxInFlight is zero for no limit.
	maxInFlight atomic.Int64
	// freed wakes a closed loop.
	freed chan struct{}

	// Engine.mu guards the rest. recipe is nil while it is stopped, and stopped then says since when.
	recipe   *recipe
	models   []offer
	replica  *replica
	schedule *schedule
	demand   admit.Demand
	stopped  time.Time
}

func newSender(group *senderGroup, budget *admit.Budget) *sender {
	return &sender{
		group: group,
		gate:  admit.NewGate(budget),
		mix:   modelMix{observer: cmp.Or[Observer](group.observer, nopObserver{}), steady: group.steady},
		freed: make(chan struct{}, 1),
	}
}

func (s *sender) stop() {
	s.schedule.halt()
	s.gate.Close()
	s.mix.replace(nil, nil, 0)
	s.recipe, s.stopped = nil, time.Now()
}

// follow plans sends until the schedule ends.
func (s *sender) follow(schedule *schedule) {
	defer close(schedule.done)
	timer := time.NewTimer(pace.Never)
	defer timer.Stop()
	if schedule.pacer != nil {
		s.followOpenLoop(schedule, timer)
	} else if schedule.sleep(timer, schedule.start) {
		s.followClosedLoop(schedule, timer)
	}
}

// followOpenLoop sends at absolute times, whatever the server does.
func (s *sender) followOpenLoop(schedule *schedule, timer *time.Timer) {
	for planned := 0; schedule.wants(planned); planned++ {
		at, row := schedule.pacer.Next()
		if !schedule.sleep(timer, schedule.start.Add(min(at, schedule.length))) || at >= schedule.length {
			return
		}
		s.dispatch(schedule, schedule.start.Add(at), row)
	}
}

// followClosedLoop sends whenever fewer than its streams are in flight.
func (s *sender) followClosedLoop(schedule *schedule, timer *time.Timer) {
	timer.Reset(schedule.length)
	for planned := 0; schedule.wants(planned); {
		if s.gate.Below(schedule.streams) {
			select {
			case <-timer.C:
				return
			case <-schedule.stop:
				return
			default:
				s.dispatch(schedule, time.Now(), 0)
				planned++
				continue
			}
		}
		select {
		case <-s.freed:
		case <-timer.C:
			return
		case <-schedule.stop:
			return
		}
	}
}

// dispatch starts a planned send, or skips it. It never waits.
func (s *sender) dispatch(schedule *schedule, at time.Time, row int) {
	now := time.Now()
	flow := s.mix.pick(now)
	if obstacle := s.obstacle(flow, now.Sub(at), now); obstacle != "" {
		s.skip(schedule, flow, obstacle)
		return
	}
	planned := plannedSend{at: at, given: s.group.given}
	if schedule.pacer != nil {
		planned.leaveBy = at.Add(maxLateness)
	}
	if schedule.trace != nil {
		planned.row = &schedule.trace[row]
	}
	s.start(schedule, flow, planned)
}

// start takes over the caller's hold on flow.
func (s *sender) start(schedule *schedule, flow *openFlow, planned plannedSend) {
	s.gate.Enter()
	s.group.requests.Go(func() {
		end := s.request(flow, planned)
		s.followUp(schedule, planned, end)
		if end.doubt == nil {
			s.mix.release(end.flow)
			s.leave(schedule, end.served)
			return
		}
		// The next request decides it, and must not have to wait for this one's place.
		s.leave(schedule, false)
		end.doubt.settle(end.flow, schedule.stop, s.group.steady)
		s.mix.release(end.flow)
	})
}

// skip has a closed loop's stream rest, as it would after a failure.
func (s *sender) skip(schedule *schedule, flow *openFlow, obstacle SkipReason) {
	flow.skip(obstacle)
	if obstacle == SkipPaused || obstacle == SkipAsleep {
		flow.findings.learner.Abandon()
	}
	s.mix.release(flow)
	if schedule.pacer == nil {
		s.gate.Enter()
		s.group.requests.Go(func() { s.leave(schedule, false) })
	}
}

func (s *sender) leave(schedule *schedule, served bool) {
	s.rest(schedule, served)
	s.gate.Leave()
	select {
	case s.freed <- struct{}{}:
	default:
	}
}

func (s *sender) obstacle(f *openFlow, lateness time.Duration, now time.Time) SkipReason {
	resting := f.sleepObstacle(now)
	switch limit := int(s.maxInFlight.Load()); {
	case s.group.pauses.all.Load() || s.group.pauses.of(f.recipe.target.Name):
		return SkipPaused
	case f.asleep():
		return SkipAsleep
	case resting != "":
		return resting
	case lateness > maxLateness:
		return SkipLate
	case limit > 0 && !s.gate.Below(limit):
		return SkipMaxInFlight
	case !f.replica.brake.Allows(f.model, now, f.recipe.target.heartbeat()):
		return SkipBackoff
	}
	return ""
}

// rest holds a closed loop's stream after a setback. A batch of a set number needs no such brake.
func (s *sender) rest(schedule *schedule, served bool) {
	switch {
	case schedule.pacer != nil || schedule.sends > 0:
	case served:
		s.setbacks.Store(0)
	default:
		doublings := min(s.setbacks.Add(1)-1, 16)
		schedule.sleep(time.NewTimer(pace.Never), time.Now().Add(min(shortestRest<<doublings, longestRest)))
	}
}
