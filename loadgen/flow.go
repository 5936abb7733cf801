package loadgen

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/datasets"
)

const (
	// The flow of a model that is no longer listed keeps its counts on show, or the errors of a server
	// whose list varies would never add up. Past maxParked, new names get the flow with no name.
	parkedTime = time.Hour
	maxParked  = 4
)

// flow is a Flow under one version of the config. Its recorder closes when the last holder lets go.
type flow struct {
	spec      *spec
	replica   *replica
	model     string
	recorder  Recorder
	source    *datasets.Source
	warmUntil time.Time
	findings  *findings
	// retired is closed when it plans no more sends.
	retired chan struct{}
	// used says that a send has been counted here.
	used atomic.Bool

	// The lock of its flows guards the rest. weight is the model's share, and credit how far it is behind that.
	holders        int
	weight, credit float64
	parkedAt       time.Time
}

func (f *flow) described() Flow {
	described := f.spec.flow
	described.Replica, described.Model, described.Sights = f.replica.name, f.model, f.sights
	return described
}

func (f *flow) skip(reason SkipReason) {
	f.used.Store(true)
	f.recorder.Skipped(reason, 1)
}

func (f *flow) retire() {
	f.recorder.Retire()
	close(f.retired)
}

func (f *flow) letGo() {
	if f.holders--; f.holders == 0 {
		f.recorder.Close()
	}
}

// flows are those of one profile to one replica, one for each model.
type flows struct {
	observer Observer

	mu             sync.Mutex
	active, parked []*flow
	// rate is nil for a load with no rate.
	rate func() float64
}

// replace opens the next flows before it retires the old, so that series which both have carry on.
func (all *flows) replace(next []*flow, rate func() float64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	old := all.active
	all.active, all.rate = next, rate
	for _, f := range next {
		all.open(f)
	}
	for _, f := range old {
		f.retire()
		f.letGo()
	}
	all.unpark(func(*flow) bool { return len(next) == 0 || !next[0].spec.target.listsModel() })
}

func (all *flows) open(f *flow) {
	f.findings, f.retired = f.replica.findingsOf(f.spec, f.model), make(chan struct{})
	described := f.described()
	if rate, weight := all.rate, f.weight; rate != nil {
		described.Rate = func() float64 { return weight * rate() }
	}
	f.recorder, f.holders = all.observer.Open(described), 1
}

func (all *flows) unpark(done func(*flow) bool) {
	all.parked = slices.DeleteFunc(all.parked, func(f *flow) bool {
		if !done(f) {
			return false
		}
		f.letGo()
		return true
	})
}

// pick holds the flow that is furthest behind its share, which spreads the models evenly in time.
func (all *flows) pick(now time.Time) *flow {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.unpark(func(f *flow) bool { return now.Sub(f.parkedAt) > parkedTime })
	best := all.active[0]
	for _, f := range all.active {
		if f.credit += f.weight; f.credit > best.credit {
			best = f
		}
	}
	best.credit--
	best.holders++
	return best
}

func (all *flows) release(f *flow) {
	all.mu.Lock()
	defer all.mu.Unlock()
	f.letGo()
}

// trade gives up held for the flow of the model that the server has listed, which becomes the active one.
func (all *flows) trade(held *flow, model string) *flow {
	all.mu.Lock()
	defer all.mu.Unlock()
	defer held.letGo()
	named := func(f *flow) bool { return f.model == model }
	if len(all.parked) >= maxParked && !slices.ContainsFunc(all.active, named) && !slices.ContainsFunc(all.parked, named) {
		model = ""
	}
	outdated := len(all.active) == 0 || all.active[0].spec != held.spec || all.active[0].replica != held.replica
	if !outdated && named(all.active[0]) {
		all.active[0].holders++
		return all.active[0]
	}
	next := &flow{spec: held.spec, replica: held.replica, model: model, source: held.source, warmUntil: held.warmUntil, weight: 1}
	if all.open(next); outdated {
		next.retire()
		return next
	}
	old := all.active[0]
	old.retire()
	all.active[0], old.parkedAt, all.parked = next, time.Now(), append(all.parked, old)
	all.unpark(func(f *flow) bool { return named(f) || !f.used.Load() })
	next.holders++
	return next
}
