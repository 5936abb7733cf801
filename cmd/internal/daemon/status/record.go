package status

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

type profileKey struct{ target, profile string }

// profile is the history of one profile on one target, over all its replicas and models.
type profile struct {
	profileKey
	// open counts the flows that are not closed. The Page's lock guards it.
	open int

	mu sync.Mutex
	// flows are those that are not retired.
	flows map[*flow]struct{}
	counts
	models     map[string]*model
	ttft, tpot latencies
	// duration is for replies that are not streamed.
	duration latencies
	failures map[failureKey]failure
	// byName has the latest flow of each name, whose pulse a reload hands on.
	byName map[flowName]*flow
	// newBaseline is when a reload last changed its hash, if one has.
	newBaseline time.Time
}

// model is one model's part of a profile. It lasts while any of its flows is open.
type model struct {
	counts
	name string
	open int
	// watched has when each subject was last seen to be watched.
	watched map[loadgen.Subject]time.Duration
}

// flow is the loadgen.Recorder of one flow. It holds no history, so a replica costs little.
type flow struct {
	loadgen.NopRecorder
	loadgen.Flow
	page    *Page
	profile *profile
	model   *model
	// pulse is guarded by the profile's lock.
	pulse *pulse
}

type flowName struct{ replica, model string }

// pulse is the latest news of a flow. Times are since the page started.
type pulse struct {
	// expectedSince is when it opened, or was last paused.
	expectedSince time.Duration
	hasSucceeded  bool
	lastSuccess   time.Duration
	lastDuration  time.Duration
	// failuresInARow is reset by a success.
	failuresInARow int
	lastClass      loadgen.Class
	lastFailure    time.Duration
	// relayed says that the last success was a backend's, of the gateway that this flow sends to.
	relayed bool
	// lastMiss is when it last missed an SLO, or 0.
	lastMiss time.Duration
	// waiting counts the requests in flight, and quietSince is when the first of them left, or the last one ended.
	waiting    int
	quietSince time.Duration
	// ttft and tpot follow the last few successes, in seconds.
	ttft, tpot float64
	// trouble is why the latest request was incomplete, if it was.
	trouble string
	// asleep and blind say why the latest send was skipped, if it was.
	asleep, blind bool
}

func (p *Page) now() time.Duration { return time.Since(p.started) }

// Open starts to watch a flow.
func (p *Page) Open(opened loadgen.Flow) loadgen.Recorder {
	key := profileKey{opened.Target, opened.Profile}
	p.mu.Lock()
	defer p.mu.Unlock()
	shared := p.profiles[key]
	if shared == nil {
		shared = &profile{
			profileKey: key,
			flows:      make(map[*flow]struct{}),
			models:     make(map[string]*model),
			byName:     make(map[flowName]*flow),
			failures:   make(map[failureKey]failure),
		}
		p.profiles[key] = shared
	}
	shared.open++

	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.slos = attainmentsFor(opened.SLOs, shared.slos)
	own := shared.models[opened.Model]
	if own == nil {
		own = &model{name: opened.Model, watched: make(map[loadgen.Subject]time.Duration)}
		shared.models[opened.Model] = own
	}
	own.open++
	own.slos = attainmentsFor(opened.SLOs, own.slos)
	f := &flow{Flow: opened, page: p, profile: shared, model: own, pulse: &pulse{expectedSince: p.now()}}
	name := flowName{opened.Replica, opened.Model}
	if before := shared.byName[name]; before != nil {
		f.pulse = before.pulse
		if before.Hash != opened.Hash {
			shared.newBaseline = time.Now()
		}
	}
	shared.byName[name] = f
	shared.flows[f] = struct{}{}
	return f
}

func (f *flow) Skipped(reason loadgen.SkipReason, count int) {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	now := f.page.now()
	f.pulse.asleep, f.pulse.blind = reason == loadgen.SkipAsleep, reason == loadgen.SkipBlind
	if f.pulse.asleep || f.pulse.blind || reason == loadgen.SkipPaused {
		f.pulse.expectedSince = now
		return
	}
	f.profile.addSkipped(reason, count, now)
	f.model.addSkipped(reason, count, now)
}

func (f *flow) Sent(time.Duration) {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	f.pulse.asleep, f.pulse.blind = false, false
	if f.pulse.waiting++; f.pulse.waiting == 1 {
		f.pulse.quietSince = f.page.now()
	}
}

func (f *flow) Ended() {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	f.pulse.waiting, f.pulse.quietSince = max(0, f.pulse.waiting-1), f.page.now()
}

func (f *flow) Done(result *loadgen.Result, _ func() loadgen.Evidence) {
	failedCheck := slices.Index(result.Checks, datasets.Fail)
	shared := f.profile
	shared.mu.Lock()
	defer shared.mu.Unlock()
	now := f.page.now()
	if result.Refused != "" {
		return
	}
	sender := f.sender()
	sender.pulse.trouble = ""
	sender.noteWatched(now)
	switch {
	case result.Outcome != loadgen.Success:
		f.noteFailure(result, cmp.Or(string(result.Class), "llmload's own trouble"), result.Message)
	case failedCheck >= 0:
		f.noteFailure(result, "wrong answer", "The answer failed the check "+f.Checks[failedCheck]+".")
	}
	shared.add(result, f.SLOs, now)
	f.model.add(result, f.SLOs, now)
	if result.Outcome == loadgen.Incomplete {
		sender.pulse.trouble = result.Message
		return
	}
	f.pulse.take(result, now)
	if result.Outcome == loadgen.Success {
		if sender != f {
			sender.pulse.take(result, now)
		}
		sender.pulse.relayed = sender != f
	}
	if !result.Untimed {
		shared.ttft.add(result.TTFT, now)
		shared.tpot.add(result.TPOT, now)
		if result.Outcome == loadgen.Success && result.TTFT == 0 {
			shared.duration.add(result.Duration, now)
		}
	}
	for _, slo := range f.SLOs {
		if judgement := result.Against(slo); judgement.Judged && !judgement.Met {
			f.pulse.lastMiss = now
		}
	}
}

// sender is the flow that sends f's requests: the gateway's for a backend, and else f. It needs the profile's lock.
func (f *flow) sender() *flow {
	if !f.Backend {
		return f
	}
	return cmp.Or(f.profile.byName[flowName{model: f.Model}], f)
}

func (p *pulse) take(result *loadgen.Result, now time.Duration) {
	if result.Outcome == loadgen.Failure {
		p.failuresInARow++
		p.lastClass = result.Class
		p.lastFailure = now
		return
	}
	p.hasSucceeded, p.lastSuccess, p.lastDuration, p.failuresInARow = true, now, result.Duration, 0
	follow := func(mean *float64, latest time.Duration) {
		const weight = 0.3
		if latest > 0 && !result.Untimed {
			*mean = weight*latest.Seconds() + (1-weight)*cmp.Or(*mean, latest.Seconds())
		}
	}
	follow(&p.ttft, cmp.Or(result.TTFT, result.Duration))
	follow(&p.tpot, result.TPOT)
}

func (f *flow) Retire() {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	delete(f.profile.flows, f)
}

func (f *flow) Close() {
	f.Retire()
	f.profile.mu.Lock()
	if name := (flowName{f.Replica, f.Model}); f.profile.byName[name] == f {
		delete(f.profile.byName, name)
	}
	if f.model.open--; f.model.open == 0 {
		delete(f.profile.models, f.Model)
	}
	f.profile.mu.Unlock()
	f.page.mu.Lock()
	defer f.page.mu.Unlock()
	if f.profile.open--; f.profile.open == 0 {
		delete(f.page.profiles, f.profile.profileKey)
	}
}
