package admit

import (
	"container/list"
	"sync"
	"time"
)

// Cost is an amount in each of a budget's two units.
type Cost [2]float64

// The units.
const (
	Tokens = iota
	Money
)

func (c Cost) minus(other Cost) Cost { return Cost{c[0] - other[0], c[1] - other[1]} }

// Budget is a bucket that starts full. It holds a minute's worth, one request, or what Expect finds that it needs,
// whichever is most. Its zero value has no cap.
//
// Busy gates would take all that drips in, and a quiet one's outage would go unseen. So a gate that
// has sent nothing for a heartbeat has its next request set aside before anyone else is served.
type Budget struct {
	mu        sync.Mutex
	perSecond Cost
	depth     Cost
	heartbeat time.Duration
	// spent is how far the bucket is below full. Heartbeats do not wait for the deferred part of it,
	// which is paid off last: the debt from a lowered cap, or from one reply that was counted far too high.
	spent, deferred Cost
	updated         time.Time
	// unfunded holds the accounts with nothing set aside, the longest unserved first.
	unfunded list.List
}

// account is one gate's standing with a Budget. Its place is nil while it is closed.
type account struct {
	place          *list.Element
	served         time.Time
	need, setAside Cost
}

// Configure keeps what has been spent, so that a reload refills nothing. A rate of zero is no cap.
func (b *Budget) Configure(perSecond Cost, heartbeat time.Duration, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refill(now)
	b.resize(perSecond, b.depth)
	b.heartbeat = heartbeat
}

func (b *Budget) resize(perSecond, depth Cost) {
	before := Cost{b.size(Tokens), b.size(Money)}
	b.perSecond, b.depth = perSecond, depth
	for unit := range before {
		if lost := before[unit] - b.size(unit); lost > 0 {
			b.deferred[unit] = max(b.deferred[unit], min(b.deferred[unit]+lost, b.spent[unit]-b.size(unit)))
		}
	}
}

func (b *Budget) size(unit int) float64 {
	return max(b.perSecond[unit]*time.Minute.Seconds(), b.depth[unit])
}

// Reserve takes a request's cost from the budget, or says that it cannot be sent.
func (g *Gate) Reserve(cost Cost, now time.Time) bool {
	b, a := g.budget, &g.account
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.perSecond == (Cost{}) {
		return true
	}
	b.refill(now)
	a.need = cost
	heartbeatsFunded := b.fundHeartbeats(now)
	rest, isHeartbeat := cost.minus(a.setAside), a.setAside != Cost{}
	if !heartbeatsFunded && !isHeartbeat || !b.holds(rest, isHeartbeat) {
		return false
	}
	b.spend(rest)
	a.setAside, a.served = Cost{}, now
	if a.place != nil {
		b.unfunded.Remove(a.place)
		a.place = b.unfunded.PushBack(a)
	}
	return true
}

// Settle corrects a reservation to what was used, which may leave the budget in debt.
func (g *Gate) Settle(reserved, used Cost, now time.Time) {
	b, overrun := g.budget, used.minus(reserved)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refill(now)
	b.spend(overrun)
	for unit, rate := range b.perSecond {
		if rate > 0 && b.deferred[unit] == 0 && overrun[unit] > b.size(unit) {
			b.deferred[unit] = overrun[unit]
		}
	}
}

func (b *Budget) fundHeartbeats(now time.Time) (all bool) {
	for front := b.unfunded.Front(); front != nil; front = b.unfunded.Front() {
		a, _ := front.Value.(*account)
		if now.Sub(a.served) < b.heartbeat {
			break
		}
		if !b.holds(a.need, true) {
			return false
		}
		b.spend(a.need)
		a.setAside = a.need
		b.unfunded.Remove(front)
	}
	return true
}

func (b *Budget) refill(now time.Time) {
	if elapsed := now.Sub(b.updated).Seconds(); elapsed > 0 {
		b.spend(Cost{-b.perSecond[0] * elapsed, -b.perSecond[1] * elapsed})
		b.updated = now
	}
}

func (b *Budget) holds(cost Cost, isHeartbeat bool) bool {
	spent := b.spent
	if isHeartbeat {
		spent = spent.minus(b.deferred)
	}
	for unit, rate := range b.perSecond {
		if rate > 0 && cost[unit] > 0 && spent[unit]+cost[unit] > max(b.size(unit), cost[unit]) {
			return false
		}
	}
	return true
}

func (b *Budget) spend(cost Cost) {
	for unit, rate := range b.perSecond {
		if rate > 0 {
			b.spent[unit] = max(0, b.spent[unit]+cost[unit])
			b.deferred[unit] = min(b.deferred[unit], b.spent[unit])
		}
	}
}
