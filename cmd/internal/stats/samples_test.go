package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() float64{
		"heavy tail": func() float64 { return math.Exp(3 * random.NormFloat64()) },
		"two modes":  func() float64 { return []float64{1e-6, 600}[random.IntN(2)] * (1 + random.Float64()) },
		"tokens":     func() float64 { return float64(random.IntN(3000)) },
		"constant":   func() float64 { return 0.21 },
	} {
		for _, count := range []int{1, 2, 3, 10, 101, 20000} {
			var halves [2]Samples
			exact := make([]float64, count)
			for i := range exact {
				exact[i] = draw()
				halves[i%2].Add(exact[i])
			}
			halves[1].Merge(&halves[0])
			slices.Sort(exact)
			d := halves[1].Distribution()
			for q, got := range map[float64]float64{
				0: d.Min, 0.001: d.P01, 0.01: d.P1, 0.05: d.P5, 0.1: d.P10, 0.25: d.P25, 0.5: d.Median,
				0.75: d.P75, 0.9: d.P90, 0.95: d.P95, 0.99: d.P99, 0.999: d.P999, 1: d.Max,
			} {
				rank, part := math.Modf(q * float64(count-1))
				want := exact[int(rank)]*(1-part) + exact[min(int(rank)+1, count-1)]*part
				if math.Abs(got-want) > 0.01*want {
					t.Errorf("%s of %d: quantile %v = %v, want %v", name, count, q, got, want)
				}
			}
		}
	}
}

// BenchmarkRecord reports the heap that a stage keeps. Run it with -benchtime=1000000x and 10000000x.
