package loadgen

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/datasets"
)

// A stream of a closed loop rests after a failure or a skip, or an instant refusal would make it
// hammer the server. The rest doubles with each failure in a row.
const (
	shortestRest = 20 * time.Millisecond
	longestRest  = time.Second
)

// lane is one profile's traffic to one replica. It outlasts reloads, so that the requests of the
// old job count against the limits of the new.
type lane struct {
	engine   *Engine
	site     *site
	observer Observer
	account  *account
	ctx      context.Context //nolint:containedctx // It ends the lane's requests.
	requests *sync.WaitGroup

	inFlight, sent, setbacks atomic.Int64
	// freed wakes a closed loop.
	freed chan struct{}

	// mu guards job, and the flows of all the lane's jobs.
	mu  sync.Mutex
	job *job
}

func (e *Engine) newLane(ctx context.Context, site *site, route *route, observer Observer, requests *sync.WaitGroup) *lane {
	return &lane{
		engine: e, site: site, observer: observer, account: site.budget.open(route.meanCharge()),
		ctx: ctx, requests: requests, freed: make(chan struct{}, 1),
	}
}

// assign opens the new job's flows before it retires the old, so that series which both have carry on.
func (l *lane) assign(next *job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.job
	next.open(l)
	l.job = next
	if old != nil {
		old.retire()
	}
}

func (l *lane) remove() {
	l.job.schedule.halt()
	l.site.budget.close(l.account)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.job.retire()
}

// send is one planned send on its way.
type send struct {
	lane    *lane
	job     *job
	flow    *flow
	planned time.Time
	shape   *datasets.TraceRow
}

// dispatch starts a planned send, or skips it. It never waits.
func (l *lane) dispatch(planned time.Time, shape *datasets.TraceRow) {
	l.mu.Lock()
	s := &send{lane: l, job: l.job, flow: l.job.pick(), planned: planned, shape: shape}
	l.mu.Unlock()

	reason := s.obstacle(time.Now())
	if reason != "" {
		s.flow.used.Store(true)
		s.flow.recorder.Skipped(reason, 1)
		s.release()
		if s.job.schedule.pacer != nil {
			return
		}
	}
	l.inFlight.Add(1)
	l.requests.Go(func() {
		served := reason == "" && s.run()
		s.rest(served)
		l.inFlight.Add(-1)
		select {
		case l.freed <- struct{}{}:
		default:
		}
	})
}

func (s *send) obstacle(now time.Time) SkipReason {
	switch limit := s.job.maxInFlight; {
	case s.lane.engine.Paused():
		return SkipPaused
	case now.Sub(s.planned) > maxLateness:
		return SkipLate
	case limit > 0 && int(s.lane.inFlight.Load()) >= limit:
		return SkipMaxInFlight
	case !s.job.replica.brake.allows(now, s.job.route.target.Backoff):
		return SkipBackoff
	}
	return ""
}

func (s *send) release() {
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	s.flow.release()
}

// rest holds a closed loop's stream after a setback. A batch of a set number needs no such brake.
func (s *send) rest(served bool) {
	schedule := s.job.schedule
	switch {
	case schedule.pacer != nil || schedule.sends > 0:
	case served:
		s.lane.setbacks.Store(0)
	default:
		timer := time.NewTimer(never)
		defer timer.Stop()
		doublings := min(s.lane.setbacks.Add(1)-1, 16)
		schedule.sleep(timer, time.Now().Add(min(shortestRest<<doublings, longestRest)))
	}
}

// run takes a send to its end, and reports whether that was a success.
func (s *send) run() bool {
	defer s.release()
	if !s.findModel() {
		return false
	}
	route, source := s.job.route, s.flow.source
	var prompt datasets.Prompt
	if s.shape != nil {
		prompt = source.NextShaped(*s.shape)
	} else {
		prompt = source.Next()
	}
	reserved := route.charge(float64(prompt.EstimatedTokens), float64(prompt.MaxTokens))
	if !s.lane.site.budget.reserve(s.lane.account, reserved, time.Now()) {
		source.Return(prompt)
		s.flow.recorder.Skipped(SkipBudget, 1)
		return false
	}

	x := s.newExchange()
	defer x.close()
	x.EstimatedPromptTokens = prompt.EstimatedTokens
	reply := x.generate(prompt)
	s.settle(x, prompt, reserved)
	source.Report(prompt, x.PromptTokens, reply.Answer, x.Outcome == Success)
	if x.Outcome == Success {
		for _, check := range route.profile.checks {
			x.Checks = append(x.Checks, check.Judge(reply.Answer, prompt.Expected, reply.Capped))
		}
	}
	s.flow.recorder.Done(&x.Result)
	return x.Outcome == Success
}

// settle prices a request, and corrects its reservation. Where the server gave no count, the
// budget keeps what was reserved, since outputs can be fewer than tokens.
func (s *send) settle(x *exchange, prompt datasets.Prompt, reserved charge) {
	var used charge
	if x.accepted() {
		promptTokens, outputTokens := x.PromptTokens, x.OutputTokens
		if promptTokens < 0 {
			promptTokens = prompt.EstimatedTokens
		}
		x.Cost = s.job.route.charge(float64(promptTokens), float64(outputTokens))[inMoney]
		if !x.CountedByServer || x.Outcome != Success {
			outputTokens = max(outputTokens, prompt.MaxTokens)
		}
		used = s.job.route.charge(float64(promptTokens), float64(outputTokens))
	}
	s.lane.site.budget.settle(reserved, used)
}
