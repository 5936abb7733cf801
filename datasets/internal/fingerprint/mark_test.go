package fingerprint

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAMarkKeepsItsValue(t *testing.T) {
	const want = -0.054267
	got := Sample{"A": -0.5, "The": -1.5, "I": -2.5, "It": -3, "One": -4}.mark()
	if math.Abs(got-want) > 1e-6 {
		t.Errorf("the mark is %.6f, and Prometheus remembers %v", got, want)
	}
}

// It takes the median over the prompts, as the rules do.
func TestMarksTellAChangeFromNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const trials = 1000
	flagged := func(deviation float64) (count int) {
		for range trials {
			var moves []float64
			for range Prompts {
				before, after := Sample{}, Sample{}
				for rank := range compared {
					token := fmt.Sprint(random.Uint32())
					before[token] = -1 - 0.6*float64(rank)
					after[token] = before[token] + deviation*random.NormFloat64()
				}
				moves = append(moves, math.Abs(before.mark()-after.mark()))
			}
			slices.Sort(moves)
			if moves[len(moves)/2-1] > leastLimit {
				count++
			}
		}
		return count
	}
	if noise, change := flagged(0.03), flagged(0.6); noise > 0 || change < 0.9*trials {
		t.Errorf("of %d, %d were flagged for noise and %d for a change", trials, noise, change)
	}
}
