package admit

import "time"

// Demand is what one gate plans to spend.
type Demand struct {
	// Rate is in requests a second, and infinite for a load with none. Mean is the cost of one.
	Rate float64
	Mean Cost
	// Burst is how far chance may take it ahead of its mean.
	Burst Cost
	// Cycle is the time over which a load that rises and falls has that Rate, and zero for any other.
	Cycle time.Duration
}

// Expect deepens the bucket to hold the bursts of a plan that it can pay for, so that none of its sends is skipped.
// A plan that it can't pay for would only spend that room at once, and gets none. periods are those that the caps
// were given for: a load's cycle may spend half of one in advance.
func (b *Budget) Expect(demands []Demand, periods [len(Cost{})]time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var depth Cost
	for unit, allowed := range b.perSecond {
		var planned, together, burst, cycles float64
		for _, d := range demands {
			if d.Mean[unit] == 0 {
				continue
			}
			planned += d.Rate * d.Mean[unit]
			cycles += d.Rate * d.Mean[unit] * d.Cycle.Seconds()
			// All gates may start at once, but their bursts seldom come together.
			together += d.Mean[unit]
			burst = max(burst, d.Burst[unit])
		}
		if planned <= allowed {
			depth[unit] = together + burst + min(cycles, allowed*periods[unit].Seconds()/2)
		}
	}
	b.resize(b.perSecond, depth)
}
