// Package admit says whether a planned send may go. It does no I/O, and is told the time.
//
// A target has a Budget, each of its replicas a Brake, and each profile's traffic to a replica a Gate.
package admit

import "sync/atomic"

// Gate counts the requests in flight, and draws on a Budget for them. It is safe for concurrent use.
type Gate struct {
	budget   *Budget
	account  account
	inFlight atomic.Int64
}

// NewGate returns a gate that is yet to be opened.
func NewGate(budget *Budget) *Gate { return &Gate{budget: budget} }

// Open has the budget keep a heartbeat's cost, need, for the gate.
func (g *Gate) Open(need Cost) {
	g.budget.mu.Lock()
	defer g.budget.mu.Unlock()
	if a := &g.account; a.place == nil {
		a.need, a.place = need, g.budget.unfunded.PushFront(a)
	}
}

// Close gives back what was kept. Requests in flight still count, should the gate be opened again.
func (g *Gate) Close() {
	g.budget.mu.Lock()
	defer g.budget.mu.Unlock()
	if a := &g.account; a.place != nil {
		g.budget.unfunded.Remove(a.place)
		g.budget.spend(Cost{}.minus(a.setAside))
		a.setAside, a.place = Cost{}, nil
	}
}

// Enter counts a request, until Leave.
func (g *Gate) Enter() { g.inFlight.Add(1) }

// Leave ends what Enter began.
func (g *Gate) Leave() { g.inFlight.Add(-1) }

// Below reports whether fewer requests than limit are in flight.
func (g *Gate) Below(limit int) bool { return g.inFlight.Load() < int64(limit) }
