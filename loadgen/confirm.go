package loadgen

import (
	"time"

	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/pace"
)

// Under the load key every, a model's first failure after a success is confirmed by a few more requests, so that an
// alert need not wait for the next period. They go one after another, and the first success ends them.
const (
	maxConfirmations       = 3
	longestConfirmationGap = 10 * time.Second
	// confirmationPatience outlasts any Retry-After.
	confirmationPatience = 2 * admit.MaxWait
)

func confirmationGap(every time.Duration) time.Duration { return min(every/10, longestConfirmationGap) }

// followUp notes how a request ended, and plans the next confirmation if one is due.
func (s *sender) followUp(schedule *schedule, planned plannedSend, end ending) {
	if schedule.every == 0 {
		return
	}
	model := end.flow.model
	if end.served {
		s.mix.setFailing(model, false)
		return
	}
	isFirst := end.failed && s.mix.setFailing(model, true)
	if (isFirst || planned.confirmation > 0) && planned.confirmation < maxConfirmations {
		s.group.requests.Go(func() { s.confirm(schedule, model, planned.confirmation+1) })
	}
}

// confirm waits out an obstacle, since an outage that asks for a wait would else go unconfirmed.
func (s *sender) confirm(schedule *schedule, model string, number int) {
	gap := confirmationGap(schedule.every)
	timer := time.NewTimer(pace.Never)
	defer timer.Stop()
	giveUp := time.Now().Add(min(schedule.every, confirmationPatience))
	for at := time.Now().Add(gap); at.Before(giveUp) && schedule.sleep(timer, at); at = at.Add(gap) {
		flow := s.mix.holdFailing(model)
		if flow == nil {
			return
		}
		if now := time.Now(); s.obstacle(flow, now.Sub(at), now) == "" {
			s.start(schedule, flow, plannedSend{at: at, leaveBy: at.Add(maxLateness), confirmation: number})
			return
		}
		s.mix.release(flow)
	}
}

// setFailing reports whether that is news.
func (m *modelMix) setFailing(model string, failing bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range m.active {
		if f.model == model && f.failing != failing {
			f.failing = failing
			return true
		}
	}
	return false
}

// holdFailing returns nil if the model has answered since, or is no longer probed.
func (m *modelMix) holdFailing(model string) *openFlow {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, f := range m.active {
		if f.model == model && f.failing {
			f.holders++
			return f
		}
	}
	return nil
}
