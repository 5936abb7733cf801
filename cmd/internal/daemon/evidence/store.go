// Package evidence keeps the requests that an on-call engineer will want to read, and serves them.
package evidence

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/llmload/llmload/collector/scrape"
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

// TextBytes bounds each text of a kept request.
const TextBytes = 8 << 10

const (
	// The two shelves come to 16 MiB. They are apart so that a large healthy fleet pushes out no failure.
	troubleBytes, normalBytes = 12 << 20, 4 << 20
	// Each period has its first failure of a class, its slowest requests and a sample. So many are kept.
	period, periods = 5 * time.Minute, 3
	// latestKept is how many of the latest failures of a class are kept beside those.
	latestKept = 4
)

// Store is safe for concurrent use.
type Store struct {
	loadOf  func(target, replica string) (scrape.Snapshot, bool)
	started time.Time

	mu              sync.Mutex
	trouble, normal shelf
}

// New returns an empty Store.
func New(loadOf func(target, replica string) (scrape.Snapshot, bool)) *Store {
	return &Store{
		loadOf:  loadOf,
		started: time.Now(),
		trouble: shelf{limit: troubleBytes},
		normal:  shelf{limit: normalBytes},
	}
}

// Offer takes a Result. It asks for the evidence only of a request that it keeps.
func (s *Store) Offer(flow loadgen.Flow, result *loadgen.Result, evidence func() loadgen.Evidence) {
	owner, now := owner{flow.Target, flow.Replica}, int(time.Since(s.started)/period)
	s.mu.Lock()
	on, at, score := s.place(owner, flow.Profile, result, now)
	s.mu.Unlock()
	if on == nil {
		return
	}
	kept := s.describe(at.kind, flow, result, evidence())
	kept.period, kept.score = now, score
	s.mu.Lock()
	defer s.mu.Unlock()
	on.put(owner, at, kept)
}

// place returns a nil shelf for a request that is of no interest.
func (s *Store) place(o owner, profile string, result *loadgen.Result, now int) (_ *shelf, _ slot, score time.Duration) {
	if kind, about := troubleOf(result); kind != "" {
		first := slot{kind, profile, about, now % periods}
		if held := s.trouble.get(o, first); held == nil || held.period != now {
			return &s.trouble, first, 0
		}
		return &s.trouble, s.trouble.oldestOf(o, first, periods, latestKept), 0
	}
	for _, rival := range []struct {
		slot
		score time.Duration
	}{
		{slot{Sample, profile, "", now % periods}, 0},
		{slot{Slow, profile, "ttft", now % periods}, cmp.Or(result.TTFT, result.Duration)},
		{slot{Slow, profile, "tpot", now % periods}, result.TPOT},
	} {
		held := s.normal.get(o, rival.slot)
		if vacant := held == nil || held.period != now; !result.Untimed && (vacant && (rival.kind == Sample || rival.score > 0) || !vacant && rival.score > held.score) {
			return &s.normal, rival.slot, rival.score
		}
	}
	return nil, slot{}, 0
}

// troubleOf returns no kind for a plain success. about keeps troubles of one kind from displacing each other.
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

// find returns the kept requests that match, newest first.
func (s *Store) find(matches func(*Request) bool) []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := []*Request{}
	for _, on := range []*shelf{&s.trouble, &s.normal} {
		for _, box := range on.boxes {
			for _, kept := range box.slots {
				if matches(kept) {
					found = append(found, kept)
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b *Request) int { return b.Start.Compare(a.Start) })
	return found
}
