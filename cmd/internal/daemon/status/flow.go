package status

import (
	"cmp"
	"slices"
	"strings"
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

	// mu guards the rest, and all that its models and flows hold. A view takes it for one flow at a time.
	mu sync.Mutex
	// flows are those that are not retired.
	flows []*flow
	record
	past     past
	models   map[string]*model
	failures map[failureKey]failure
	// byName has the latest flow of each name, whose pulse a reload hands on.
	byName map[flowName]*flow
	// newBaseline is when a reload last changed its hash, if one has.
	newBaseline time.Time
}

// model is one model's part of a profile. It lasts while any of its flows is open.
type model struct {
	record
	open int
	// watched has when each subject was last seen to be watched.
	watched map[loadgen.Subject]time.Duration
}

// flow is the loadgen.Recorder of one flow. It holds no history, so a replica costs little.
type flow struct {
	loadgen.Flow
	page    *Page
	profile *profile
	model   *model
	pulse   *pulse
	// sender is the pulse of the flow that sends its requests: the gateway's for a backend, and else its own.
	sender *pulse
	// gateway is nil but for a backend.
	gateway *flow
}

type flowName struct{ replica, model string }

// pulse is the latest news of a flow. Times are since the page started, and 0 is never.
type pulse struct {
	record
	// expectedSince is when it opened, or last had no request to send.
	expectedSince, lastSent, lastSuccess, lastTimed time.Duration
	// longestReply is about the longest of the latest successes.
	longestReply time.Duration
	latest       [measures]latest
	// These say why the latest request of each bad kind was so.
	class  loadgen.Class
	check  string
	spare  string
	loss   loss
	remark loadgen.Remark
	// remarkedAt is when that remark was made.
	remarkedAt time.Duration
	// waiting counts the requests in flight. open needs no lock of the profile's.
	waiting int
	open    openRequests
	// relayed says that the last success was a backend's, and untimed that its outputs went untold.
	relayed, untimed bool
	// asleep and blind say why the latest send was skipped, if it was.
	asleep, blind bool
}

// loss is why a planned send told nothing of the server.
type loss struct {
	// reason is empty for a request that was incomplete.
	reason  loadgen.SkipReason
	message string
}

// now is never 0.
func (p *Page) now() time.Duration { return p.clockAt(time.Now()) }

// clockAt takes the zero time, that of a request which never left, for now.
func (p *Page) clockAt(at time.Time) time.Duration { return cmp.Or(at, time.Now()).Sub(p.started) + 1 }

// Open starts to watch a flow.
func (p *Page) Open(opened loadgen.Flow) loadgen.Recorder {
	shared := p.holdProfile(profileKey{opened.Target, opened.Profile})
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.models[opened.Model] == nil {
		shared.models[opened.Model] = &model{watched: make(map[loadgen.Subject]time.Duration)}
	}
	f := &flow{Flow: opened, page: p, profile: shared, model: shared.models[opened.Model]}
	f.model.open++
	name := flowName{opened.Replica, opened.Model}
	if before := shared.byName[name]; before != nil {
		f.pulse = before.pulse
		if before.Hash != opened.Hash {
			shared.newBaseline = time.Now()
		}
	} else {
		f.pulse = &pulse{expectedSince: p.now()}
	}
	if opened.Replica != "" {
		f.pulse.leastAllowed = allowedOnAReplica
	}
	f.sender = f.pulse
	if gateway := shared.byName[flowName{model: opened.Model}]; opened.Backend && gateway != nil {
		f.sender, f.gateway = gateway.pulse, gateway
	}
	for _, r := range f.records() {
		r.setSLOs(opened.SLOs)
	}
	shared.byName[name] = f
	shared.flows = append(shared.flows, f)
	return f
}

func (p *Page) holdProfile(key profileKey) *profile {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.profiles[key] == nil {
		p.profiles[key] = &profile{
			profileKey: key,
			models:     make(map[string]*model),
			byName:     make(map[flowName]*flow),
			failures:   make(map[failureKey]failure),
		}
	}
	p.profiles[key].open++
	return p.profiles[key]
}

// records are those that count the flow's requests, the narrowest first.
func (f *flow) records() [3]*record {
	return [...]*record{&f.pulse.record, &f.model.record, &f.profile.record}
}

func (f *flow) Skipped(reason loadgen.SkipReason, count int) {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	now := f.page.now()
	f.pulse.asleep, f.pulse.blind = reason == loadgen.SkipAsleep, reason == loadgen.SkipBlind
	if reason == loadgen.SkipPaused {
		// Planned work ends an outage, as it does the alert.
		f.pulse.record, f.pulse.lastSuccess = record{leastAllowed: f.pulse.leastAllowed}, 0
		f.pulse.setSLOs(f.SLOs)
	}
	if f.pulse.asleep || f.pulse.blind || reason == loadgen.SkipPaused {
		f.pulse.expectedSince = now
		return
	}
	f.pulse.loss = loss{reason: reason}
	f.profile.past.addSkipped(count, now)
	for _, r := range f.records() {
		r.addLost(count, now)
	}
}

func (f *flow) Sent(time.Duration) {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	now := f.page.now()
	f.pulse.asleep, f.pulse.blind, f.pulse.lastSent = false, false, now
	f.pulse.waiting++
	f.pulse.open.add(now)
}

// Output needs to hear only of each request's first.
func (f *flow) Output(output loadgen.Output) {
	f.sender.open.answer(f.page.clockAt(output.Of.Start), f.pulse)
}

func (f *flow) Ended() {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	f.pulse.waiting = max(0, f.pulse.waiting-1)
	f.pulse.open.keepNewest(f.pulse.waiting)
}

func (f *flow) Done(result *loadgen.Result, _ func() loadgen.Evidence) {
	if result.Refused != "" {
		return
	}
	if f.gateway != nil && slices.Contains(result.Remarks, loadgen.RemarkFallback) {
		f.gateway.Done(result, nil) // A spare is no backend of this model.
		return
	}
	sights := cmp.Or(f.gateway, f).sights()
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	now := f.page.now()
	f.sender.open.end(f.page.clockAt(result.Start))
	f.model.noteWatched(sights, now)
	f.profile.past.add(result, now)
	for _, r := range f.records() {
		r.add(result, f.SLOs, now)
	}
	switch result.Outcome {
	case loadgen.Incomplete:
		f.pulse.loss = loss{message: result.Message}
		f.noteFailure(result, classOwnTrouble, result.Message)
	case loadgen.Failure:
		f.pulse.class = result.Class
		f.noteFailure(result, string(result.Class), result.Message)
	case loadgen.Success:
		f.noteSuccess(result, now)
	}
}

// noteSuccess needs the profile's lock.
func (f *flow) noteSuccess(result *loadgen.Result, now time.Duration) {
	var failed []string
	for i, verdict := range result.Checks {
		if verdict == datasets.Fail {
			failed = append(failed, f.Checks[i])
		}
	}
	if failed != nil {
		f.pulse.check = strings.Join(failed, " and ")
		f.noteFailure(result, classWrongAnswer, "The answer failed the check "+f.pulse.check+".")
	}
	if slices.Contains(result.Remarks, loadgen.RemarkFallback) {
		f.pulse.spare = cmp.Or(result.ServedModel, result.Backend)
	}
	if len(result.Remarks) > 0 {
		f.pulse.remark, f.pulse.remarkedAt = result.Remarks[0], now
	}
	if !result.Untimed {
		f.pulse.lastTimed = now
		f.pulse.latest[ttft].add(result.TTFT)
		f.pulse.latest[tpot].add(result.TPOT)
		f.pulse.latest[duration].add(result.Duration)
	}
	for _, p := range slices.Compact([]*pulse{f.pulse, f.sender}) {
		p.lastSuccess, p.longestReply = now, max(result.Duration, time.Duration(fading*float64(p.longestReply)))
	}
	f.sender.relayed, f.sender.untimed = f.sender != f.pulse, result.Untimed
	if f.sender.relayed {
		f.sender.addRelayed(now)
	}
}

func (f *flow) Retire() {
	f.profile.mu.Lock()
	defer f.profile.mu.Unlock()
	if i := slices.Index(f.profile.flows, f); i >= 0 {
		f.profile.flows = slices.Delete(f.profile.flows, i, i+1)
	}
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
