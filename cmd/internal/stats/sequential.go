package stats

// stakes are the shares of its wealth that each player of a Bet puts on every value. High ones win soonest on quiet
// values, and low ones survive noisy values.
var stakes = [...]float64{0.9, 0.65, 0.4, 0.2, 0.1, 0.04}

// Bet is a test martingale: it gathers evidence that values from -1 to 1 have a mean above Bar. If they have not, the
// chance that its wealth ever reaches 1/a is at most a, however often one looks (Ville's inequality).
type Bet struct {
	Bar float64
	// gains are each player's wealth, less the 1 that it began with.
	gains  [len(stakes)]float64
	wealth float64
}

// Add takes the next value.
func (b *Bet) Add(value float64) {
	// mostWealth is far past any proof, and low enough that later values can undo one.
	const mostWealth = 1e12
	payoff := (value - b.Bar) / (1 + b.Bar)
	b.wealth = 0
	for i, stake := range stakes {
		own := min((1+b.gains[i])*(1+stake*payoff), mostWealth)
		b.gains[i] = own - 1
		b.wealth += own / float64(len(stakes))
	}
}

// Won reports whether the values so far show a mean above Bar, with this chance of error.
func (b *Bet) Won(doubt float64) bool { return b.wealth*doubt >= 1 }
