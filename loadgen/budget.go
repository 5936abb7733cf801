package loadgen

import (
	"cmp"
	"container/list"
	"sync"
	"time"

	"github.com/llmload/llmload/internal/settings"
)

// Budget caps what all of a target's profiles and replicas use together. A cap of zero is unset.
type Budget struct {
	TokensPerHour float64 `yaml:"tokens_per_hour,omitempty"`
	CostPerDay    float64 `yaml:"cost_per_day,omitempty"`
}

func (b Budget) validate(prices Prices) error {
	if b.CostPerDay > 0 && prices == (Prices{}) {
		return settings.Errorf("cost_per_day", "a cap on cost needs the target's prices")
	}
	return cmp.Or(notNegative("tokens_per_hour", b.TokensPerHour), notNegative("cost_per_day", b.CostPerDay))
}

// Prices are for a million tokens, in any one currency.
type Prices struct {
	Prompt float64 `yaml:"prompt"`
	Output float64 `yaml:"output"`
}

func (p Prices) validate() error {
	return cmp.Or(notNegative("prompt", p.Prompt), notNegative("output", p.Output))
}

// charge is an amount in each of a budget's two units.
type charge [2]float64

const (
	inTokens = iota
	inMoney
)

func (p Prices) charge(prompt, output float64) charge {
	return charge{inTokens: prompt + output, inMoney: (prompt*p.Prompt + output*p.Output) / 1e6}
}

func (c charge) minus(other charge) charge { return charge{c[0] - other[0], c[1] - other[1]} }

// bucket enforces a Budget. It starts full, and holds a minute's worth or one request.
//
// Busy lanes would take all that drips in, and a quiet one's outage would go unseen. So a lane that
// has sent nothing for a heartbeat has its next request set aside before anyone else is served.
type bucket struct {
	mu        sync.Mutex
	perSecond charge
	heartbeat time.Duration
	// spent is how far the bucket is below full.
	spent   charge
	updated time.Time
	// unfunded holds the accounts with nothing set aside, the longest unserved first.
	unfunded list.List
}

// account is one lane's standing with a bucket.
type account struct {
	place    *list.Element
	served   time.Time
	need     charge
	setAside charge
	closed   bool
}

// configure keeps what has been spent, so that a reload refills nothing.
func (b *bucket) configure(budget Budget, share float64, heartbeat time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refill(time.Now())
	b.perSecond = charge{
		inTokens: budget.TokensPerHour * share / time.Hour.Seconds(),
		inMoney:  budget.CostPerDay * share / (24 * time.Hour).Seconds(),
	}
	b.heartbeat = heartbeat
}

func (b *bucket) open(need charge) *account {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := &account{need: need}
	a.place = b.unfunded.PushFront(a)
	return a
}

func (b *bucket) close(a *account) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unfunded.Remove(a.place)
	b.spend(charge{}.minus(a.setAside))
	a.setAside, a.closed = charge{}, true
}

// reserve takes a request's cost from the bucket, or says that it cannot be sent.
func (b *bucket) reserve(a *account, cost charge, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.perSecond == (charge{}) {
		return true
	}
	b.refill(now)
	a.need = cost
	heartbeatsFunded := b.fundHeartbeats(now)
	rest := cost.minus(a.setAside)
	if !heartbeatsFunded && a.setAside == (charge{}) || !b.holds(rest) {
		return false
	}
	b.spend(rest)
	a.setAside, a.served = charge{}, now
	if !a.closed {
		b.unfunded.Remove(a.place)
		a.place = b.unfunded.PushBack(a)
	}
	return true
}

// settle corrects a reservation to what was used, which may leave the bucket in debt.
func (b *bucket) settle(reserved, used charge) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refill(time.Now())
	b.spend(used.minus(reserved))
}

func (b *bucket) fundHeartbeats(now time.Time) (all bool) {
	for front := b.unfunded.Front(); front != nil; front = b.unfunded.Front() {
		a, _ := front.Value.(*account)
		if now.Sub(a.served) < b.heartbeat {
			break
		}
		if !b.holds(a.need) {
			return false
		}
		b.spend(a.need)
		a.setAside = a.need
		b.unfunded.Remove(front)
	}
	return true
}

func (b *bucket) refill(now time.Time) {
	if elapsed := now.Sub(b.updated).Seconds(); elapsed > 0 {
		b.spend(charge{-b.perSecond[0] * elapsed, -b.perSecond[1] * elapsed})
		b.updated = now
	}
}

func (b *bucket) holds(cost charge) bool {
	for unit, rate := range b.perSecond {
		if rate > 0 && cost[unit] > 0 && b.spent[unit]+cost[unit] > max(rate*time.Minute.Seconds(), cost[unit]) {
			return false
		}
	}
	return true
}

func (b *bucket) spend(cost charge) {
	for unit, rate := range b.perSecond {
		if rate > 0 {
			b.spent[unit] = max(0, b.spent[unit]+cost[unit])
		}
	}
}
