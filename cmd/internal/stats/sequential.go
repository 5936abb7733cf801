package stats

// stakes are the shares of its wealth that each of a Bet's players puts on every value.
var stakes = [...]float64{0.9, 0.45, 0.2, 0.1, 0.04}

// Bet gathers evidence that values from -1 to 1 have a mean above Bar. If they have not, the chance that
// its evidence ever reaches 1/a is at most a, however often one looks: a fair game seldom multiplies a stake.
type Bet struct {
	Bar float64
	// gains are each player's wealth, less the 1 that it began with.
	gains [len(stakes)]float64
	best  float64
}

// Add takes the next value.
func (b *Bet) Add(value float64) {
	const enough = 1e12
	wealth := 0.0
	for i, stake := range stakes {
		own := min((1+b.gains[i])*(1+stake*(value-b.Bar)/(1+b.Bar)), enough)
		b.gains[i], wealth = own-1, wealth+own/float64(len(stakes))
	}
	b.best = max(b.best, wealth)
}

// Won reports whether the mean has been shown to be above Bar, with this chance of error.
func (b *Bet) Won(doubt float64) bool { return b.best*doubt >= 1 }
