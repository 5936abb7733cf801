// Package evidence keeps the requests that an on-call engineer will want to read, and serves them.
package evidence

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

// Kind is why a request was kept.
type Kind string

// The kinds. Failed takes in what llmload could not finish. Rerouted is a success after a retry, or from a spare.
const (
	Failed   Kind = "failed"
	Wrong    Kind = "wrong"
	Rerouted Kind = "rerouted"
	Slow     Kind = "slow"
	Sample   Kind = "sample"
)

var kinds = []Kind{Failed, Wrong, Rerouted, Slow, Sample}

// TextBytes bounds each text of a kept request.
const TextBytes = 8 << 10

const (
	// The two shelves come to 16 MiB. They are apart so that a large healthy fleet pushes out no failure.
	troubleBytes, normalBytes = 10 << 20, 6 << 20
	// Each period has its first failure of a class, its slowest requests and a sample. So many are kept.
	period, periods = 5 * time.Minute, 3
	// latestKept is how many of the latest failures of a class are kept beside those.
	latestKept = 4
	// A long body is searched for secrets, so each shelf takes only so many bytes of them a second.
	maxLongBody, longBodyRate = 2 << 20, 256 << 10
)

// Store is a loadgen.Observer. It is safe for concurrent use.
type Store struct {
	loadsOf func(target, replica string) []collector.Load
	started time.Time

	mu              sync.Mutex
	trouble, normal shelf
}

// New returns an empty Store. loadsOf gives a server's recent readings.
func New(loadsOf func(target, replica string) []collector.Load) *Store {
	return &Store{
		loadsOf: loadsOf,
		started: time.Now(),
		trouble: shelf{limit: troubleBytes, longBodies: rate.NewLimiter(longBodyRate, 2*maxLongBody)},
		normal:  shelf{limit: normalBytes, longBodies: rate.NewLimiter(longBodyRate, 2*maxLongBody)},
	}
}

// Open returns a recorder that asks for the evidence only of a request that it keeps.
func (s *Store) Open(flow loadgen.Flow) loadgen.Recorder { return &keeper{store: s, flow: flow} }

// keeper chooses which of a flow's requests are kept.
type keeper struct {
	loadgen.NopRecorder
	store *Store
	flow  loadgen.Flow

	// Store.mu guards these. seen counts the period's timed successes.
	recent       recent
	period, seen int
}

// candidate is a request that has ended, and what is usual in its flow.
type candidate struct {
	speed
	usual, secondQuickest timing
	period                int
	// kind is empty for a plain success. about keeps troubles of one kind from displacing each other.
	kind  Kind
	about string
}

func (k *keeper) Done(result *loadgen.Result, evidence func() loadgen.Evidence) {
	s, o := k.store, owner{k.flow.Target, k.flow.Replica}
	c := candidate{speed: speedOf(&k.flow, result), period: int(time.Since(s.started) / period)}
	c.kind, c.about = troubleOf(result)
	on := &s.trouble
	if c.kind == "" {
		on = &s.normal
		if result.Untimed || !k.wants(o, &c) {
			return
		}
	}
	kept := s.describe(&k.flow, result, evidence(), on.longBodies)
	kept.candidate = c

	s.mu.Lock()
	defer s.mu.Unlock()
	// Another request may have taken a slot meanwhile.
	on.put(o, k.slotsFor(o, &c), kept)
}

// wants counts a timed success, and reports whether it has earned a slot.
func (k *keeper) wants(o owner, c *candidate) bool {
	k.store.mu.Lock()
	defer k.store.mu.Unlock()
	if k.period != c.period {
		k.period, k.seen = c.period, 0
	}
	k.seen++
	k.recent.add(c.measured)
	c.usual, c.secondQuickest = k.recent.marks()
	return len(k.slotsFor(o, c)) > 0
}

// slotsFor returns all that a request has earned, so that it stays while it is the worst in any way.
// Store.mu must be held.
func (k *keeper) slotsFor(o owner, c *candidate) (slots []slot) {
	at := slot{kind: c.kind, profile: k.flow.Profile, model: k.flow.Model, about: c.about, index: c.period % periods}
	rival := func(on *shelf, at slot) *entry {
		if held := on.get(o, at); held != nil && held.period >= c.period {
			return held
		}
		return nil
	}
	if c.kind != "" {
		if rival(&k.store.trouble, at) == nil {
			return []slot{at}
		}
		return []slot{k.store.trouble.oldestOf(o, at, periods, latestKept)}
	}

	at.kind = Sample
	if c.isBetterSample(rival(&k.store.normal, at), k.seen) {
		slots = append(slots, at)
	}
	// In a large fleet it would be dropped at once, after all the work of describing it.
	if k.store.normal.isNearlyFull() && c.worstExcess(c.usual) == 0 && !c.measured.exceeds(c.usual) {
		return slots
	}
	at.kind = Slow
	return append(slots, c.slowestSlots(at, func(at slot) *entry { return rival(&k.store.normal, at) })...)
}

// slowestSlots returns those like at in which c is slower than its rival.
func (c *candidate) slowestSlots(at slot, rival func(slot) *entry) (slots []slot) {
	for by := range measures {
		if c.own[by] == 0 || by == byDuration && c.missed[by] == 0 {
			continue
		}
		at.by, at.asMeasured = by, false
		if held := rival(at); held == nil || c.own[by] > held.own[by] {
			slots = append(slots, at)
		}
		// One that llmload may have held up displaces none that was surely slow, but is kept too.
		at.asMeasured = true
		if held := rival(at); held == nil || c.measured[by] > held.measured[by] {
			slots = append(slots, at)
		}
	}
	return slots
}

// isBetterSample seeks a request near the median. A much slower one replaces only a sample that was a fluke, so that
// a lasting slowdown does not become the normal. held may be nil.
func (c *candidate) isBetterSample(held *entry, seen int) bool {
	// nearer is a log-ratio that is worth a change.
	const nearer = 0.2
	switch {
	case c.missed != timing{}, c.measured.exceeds(c.usual):
		return false
	case held == nil, held.measured.exceeds(c.usual), held.measured[byTPOT] == 0 && c.measured[byTPOT] > 0:
		return true
	case seen > recentTimings:
		return false
	case c.measured.exceeds(held.measured):
		return seen > recentTimings/2 && c.secondQuickest.exceeds(held.measured)
	}
	return c.measured.distance(c.usual)+nearer < held.measured.distance(c.usual)
}

// troubleOf returns no kind for a plain success.
func troubleOf(result *loadgen.Result) (kind Kind, about string) {
	switch {
	case slices.Contains(result.Checks, datasets.Fail):
		return Wrong, string(result.Class)
	case result.Outcome != loadgen.Success:
		return Failed, string(result.Class)
	case slices.Contains(result.Remarks, loadgen.RemarkFallback):
		return Rerouted, string(loadgen.RemarkFallback)
	case slices.Contains(result.Remarks, loadgen.RemarkRetried):
		return Rerouted, string(loadgen.RemarkRetried)
	}
	return "", ""
}

// find returns a copy of each entry of the replicas that match.
func (s *Store) find(matches func(owner) bool) (found []entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, on := range []*shelf{&s.trouble, &s.normal} {
		for o, box := range on.boxes {
			if matches(o) {
				found = box.appendEntries(found)
			}
		}
	}
	return found
}
