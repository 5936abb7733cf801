package stats

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestABetAtItsBarSeldomWinsHoweverOftenOneLooks(t *testing.T) {
	const runs, looks, doubt = 1000, 300, 0.1
	random := rand.New(rand.NewPCG(1, 2))
	// Values of -1 and 1 vary the most, and so come nearest to the bound.
	wins := func(bar, mean float64) (won int) {
		for range runs {
			bet := Bet{Bar: bar}
			for i := 0; i < looks && !bet.Won(doubt); i++ {
				if random.Float64() < (1+mean)/2 {
					bet.Add(1)
				} else {
					bet.Add(-1)
				}
			}
			if bet.Won(doubt) {
				won++
			}
		}
		return won
	}
	for _, bar := range []float64{0, -0.05, -0.5} {
		if won := wins(bar, bar); won > runs*doubt {
			t.Errorf("with a mean at the bar of %v, %d of %d bets won", bar, won, runs)
		}
		if won := wins(bar, bar+0.4); won < runs*0.99 {
			t.Errorf("with a mean far above the bar of %v, only %d of %d bets won", bar, won, runs)
		}
	}
}

func TestLaterValuesUndoAWin(t *testing.T) {
	var bet Bet
	for range 20 {
		bet.Add(1)
	}
	won := bet.Won(0.01)
	for range 20 {
		bet.Add(-1)
	}
	if !won || bet.Won(0.01) {
		t.Errorf("won at first: %v; at the end: %v", won, bet.Won(0.01))
	}
}

func TestRecentHasTheQuantilesOfTheLatestValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var recent Recent
	var all []float64
	for i := range 3 * recentValues {
		all = append(all, float64(random.IntN(50)+i/10))
		recent.Add(all[i])
		latest := slices.Sorted(slices.Values(all[max(0, len(all)-recentValues):]))
		for _, share := range []float64{0, 0.9, 1} {
			if got, want := recent.Quantile(share), latest[int(share*float64(len(latest)-1))]; got != want {
				t.Fatalf("after %d values, quantile %v is %v, want %v", len(all), share, got, want)
			}
		}
	}
}
