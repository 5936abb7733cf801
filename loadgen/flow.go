package loadgen

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/loadgen/internal/gateway"

	"github.com/llmload/llmload/datasets"
)

const (
	// The flow of a model that is no longer listed keeps its counts on show, or the errors of a server
	// whose list varies would never add up. Past maxParked, new names get the flow with no name.
	parkedTime = time.Hour
	maxParked  = 4
)

// openFlow is a Flow under one version of the config. Its recorder closes when the last holder lets go.
type openFlow struct {
	route
	model    string
	recorder Recorder
	source   *datasets.Source
	// parent is the source of an adapter's parent, if their fingerprints are to be compared.
	parent      *datasets.Source
	warmUntil   time.Time
	findings    *findings
	servedNames *gateway.Names
	// backends is nil under discovery and in a batch, where a reply's backend is not counted apart.
	backends *backendFlows
	// retired is closed when it plans no more sends.
	retired chan struct{}
	// used says that a send has been counted here.
	used      atomic.Bool
	usualWait usualWait

	// The lock of its mix guards the rest. weight is the model's share, and credit how far it is behind that.
	holders        int
	weight, credit float64
	parkedAt       time.Time
	// failing says that a failure has been confirmed, or is being, and that nothing has succeeded since.
	failing bool
}

func (f *openFlow) described() Flow {
	described := f.recipe.described
	described.Replica, described.Model, described.Sights = f.replica.name, f.model, f.sights
	_, described.Priced = f.recipe.target.Prices.Of(f.model)
	described.Hash = f.recipe.hashFor(f.model)
	if f.parent != nil {
		described.Checks = append(slices.Clip(described.Checks), datasets.AdapterCheckName)
	}
	return described
}

// succeed carries on from the same model's flow under the last config.
func (f *openFlow) succeed(old *openFlow) {
	f.credit, f.failing = old.credit, old.failing
	if f.backends != nil && old.backends != nil {
		f.backends.succeed(old.backends)
	}
}

func (f *openFlow) skip(reason SkipReason) {
	f.used.Store(true)
	f.recorder.Skipped(reason, 1)
}

func (f *openFlow) retire() {
	if f.backends != nil {
		f.backends.retire()
	}
	f.recorder.Retire()
	close(f.retired)
}

func (f *openFlow) letGo() {
	f.holders--
	if f.holders == 0 {
		f.recorder.Close()
	}
}

// modelMix has a sender's flows, one for each model, and divides its sends among them.
type modelMix struct {
	observer Observer
	steady   bool

	mu             sync.Mutex
	active, parked []*openFlow
	// rate is nil for a load with no rate.
	rate func() float64
}

// replace opens the next flows before it retires the old, so that series which both have carry on.
// A mix that was empty starts as if it had taken so many turns.
func (m *modelMix) replace(next []*openFlow, rate func() float64, turns int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.active
	m.active, m.rate = next, rate
	for _, f := range next {
		m.open(f)
		before := slices.IndexFunc(old, func(o *openFlow) bool { return o.model == f.model && o.replica == f.replica })
		if before >= 0 {
			f.succeed(old[before])
		}
	}
	if len(old) == 0 {
		m.skipTurns(turns)
	}
	for _, f := range old {
		f.retire()
		f.letGo()
	}
	m.unpark(func(*openFlow) bool { return len(next) == 0 || !next[0].recipe.target.ListsModel() })
}

func (m *modelMix) open(f *openFlow) {
	f.findings, f.retired = f.replica.findingsOf(f.recipe, f.model), make(chan struct{})
	f.servedNames = f.replica.servedNamesOf(f.recipe.target, f.model)
	described := f.described()
	if m.steady && !f.recipe.target.Discovered {
		f.backends = newBackendFlows(m.observer, described)
	}
	if rate, weight := m.rate, f.weight; rate != nil {
		described.Rate = func() float64 { return weight * rate() }
	}
	f.recorder, f.holders = m.observer.Open(described), 1
}

func (m *modelMix) unpark(done func(*openFlow) bool) {
	m.parked = slices.DeleteFunc(m.parked, func(f *openFlow) bool {
		if !done(f) {
			return false
		}
		f.letGo()
		return true
	})
}

// pick holds the flow that is furthest behind its share, which spreads the models evenly in time.
func (m *modelMix) pick(now time.Time) *openFlow {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unpark(func(f *openFlow) bool { return now.Sub(f.parkedAt) > parkedTime })
	best := m.takeTurn()
	best.holders++
	return best
}

func (m *modelMix) takeTurn() *openFlow {
	// Rounding must not break a tie, or models of one weight would change places.
	const rounding = 1e-9
	for _, f := range m.active {
		f.credit += f.weight
	}
	best := m.active[0]
	for _, f := range m.active {
		if f.credit > best.credit+rounding {
			best = f
		}
	}
	best.credit--
	return best
}

// skipTurns keeps frequent restarts from always asking the same few models. It leaves out whole rounds.
func (m *modelMix) skipTurns(turns int64) {
	const rounds = 60
	if models := int64(len(m.active)); models > 1 {
		for range turns % (rounds * models) {
			m.takeTurn()
		}
	}
}

func (m *modelMix) release(f *openFlow) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f.letGo()
}

// trade gives up held for the flow of the model that the server has listed, which becomes the active one.
func (m *modelMix) trade(held *openFlow, model string) *openFlow {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer held.letGo()
	named := func(f *openFlow) bool { return f.model == model }
	known := slices.ContainsFunc(m.active, named) || slices.ContainsFunc(m.parked, named)
	if !known && len(m.parked) >= maxParked {
		model = ""
	}
	outdated := len(m.active) == 0 || m.active[0].route != held.route
	if !outdated && named(m.active[0]) {
		m.active[0].holders++
		return m.active[0]
	}
	next := &openFlow{route: held.route, model: model, source: held.source, warmUntil: held.warmUntil, weight: 1}
	m.open(next)
	if outdated {
		next.retire()
		return next
	}
	old := m.active[0]
	old.retire()
	old.parkedAt = time.Now()
	m.active[0], m.parked = next, append(m.parked, old)
	m.unpark(func(f *openFlow) bool { return named(f) || !f.used.Load() })
	next.holders++
	return next
}
