package status

import (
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
	flows      map[*flow]struct{}
	slos       []*attainment
	ttft, tpot latencies
	// failed is out of the requests that say something of the server, wrong out of the answers
	// that were checked, and lost, the sends skipped or incomplete, out of all that were planned.
	failed, wrong, lost tallies
	lastLoss            loss
}

// loss is why a planned send told nothing of the server.
type loss struct {
	// reason is empty for a request that was incomplete.
	reason  loadgen.SkipReason
	message string
}

type attainment struct {
	slo    loadgen.SLO
	missed tallies
}

// flow is the loadgen.Recorder of one flow. It holds no history, so a replica costs little.
type flow struct {
	loadgen.NopRecorder
	loadgen.Flow
	page    *Page
	profile *profile
	slos    []*attainment
	// pulse is guarded by the profile's lock.
	pulse pulse
}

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
	// lastMiss is when it last missed an SLO, or 0.
	lastMiss time.Duration
}

func (p *Page) now() time.Duration { return time.Since(p.started) }

// Open starts to watch a flow.
func (p *Page) Open(opened loadgen.Flow) loadgen.Recorder {
	key := profileKey{opened.Target, opened.Profile}
	p.mu.Lock()
	defer p.mu.Unlock()
	shared := p.profiles[key]
	if shared == nil {
		shared = &profile{profileKey: key, flows: make(map[*flow]struct{})}
		p.profiles[key] = shared
	}
	shared.open++

	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.slos = attainmentsFor(opened.SLOs, shared.slos)
	f := &flow{Flow: opened, page: p, profile: shared, slos: shared.slos, pulse: pulse{expectedSince: p.now()}}
	shared.flows[f] = struct{}{}
	return f
}

// attainmentsFor keeps the history of each SLO whose limits have not changed.
func attainmentsFor(slos []loadgen.SLO, before []*attainment) []*attainment {
	after := make([]*attainment, len(slos))
	for i, slo := range slos {
		if kept := slices.IndexFunc(before, func(a *attainment) bool { return a.slo == slo }); kept >= 0 {
			after[i] = before[kept]
		} else {
			after[i] = &attainment{slo: slo}
		}
	}
	return after
}

func (f *flow) Skipped(reason loadgen.SkipReason, count int) {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	now := f.page.now()
	if reason == loadgen.SkipPaused {
		f.pulse.expectedSince = now
		return
	}
	lost := f.profile.lost.at(now)
	lost.Some += count
	lost.Total += count
	f.profile.lastLoss = loss{reason: reason}
}

func (f *flow) Done(result *loadgen.Result) {
	failedCheck := slices.Index(result.Checks, datasets.Fail)
	switch {
	case result.Outcome == loadgen.Failure:
		f.page.failures.add(f.Flow, result, string(result.Class), result.Message)
	case failedCheck >= 0:
		f.page.failures.add(f.Flow, result, "wrong answer", "The answer failed the check "+f.Checks[failedCheck]+".")
	}

	shared := f.profile
	shared.mu.Lock()
	defer shared.mu.Unlock()
	now := f.page.now()
	shared.lost.at(now).count(result.Outcome == loadgen.Incomplete)
	if result.Outcome == loadgen.Incomplete {
		shared.lastLoss = loss{message: result.Message}
		return
	}
	f.pulse.take(result, now)
	shared.failed.at(now).count(result.Outcome == loadgen.Failure)
	if len(result.Checks) > 0 {
		shared.wrong.at(now).count(failedCheck >= 0)
	}
	if !result.Untimed {
		shared.ttft.add(result.TTFT, now)
		shared.tpot.add(result.TPOT, now)
	}
	for _, a := range f.slos {
		if met, judged := a.slo.Judge(result); judged {
			a.missed.at(now).count(!met)
			if !met {
				f.pulse.lastMiss = now
			}
		}
	}
}

func (p *pulse) take(result *loadgen.Result, now time.Duration) {
	if result.Outcome == loadgen.Failure {
		p.failuresInARow++
		p.lastClass = result.Class
		return
	}
	p.hasSucceeded, p.lastSuccess, p.lastDuration, p.failuresInARow = true, now, result.Duration, 0
}

func (f *flow) Retire() {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	delete(f.profile.flows, f)
}

func (f *flow) Close() {
	f.Retire()
	f.page.mu.Lock()
	defer f.page.mu.Unlock()
	if f.profile.open--; f.profile.open == 0 {
		delete(f.page.profiles, f.profile.profileKey)
	}
}
