package canarysim

import (
	"math"
	"testing"
)

func TestAQuietReplicaDecodesAtTheModelsPace(t *testing.T) {
	c := Default()
	c.Length, c.Peak, c.Wander, c.Replicas, c.Slow, c.Decode = 3600, 0, 0, 2, 1, 20
	sum, count, last := map[string]float64{}, map[string]float64{}, 0.0
	err := Run(c, func(e Event) error {
		if e.At < last {
			t.Fatalf("%v comes after %v", e.At, last)
		}
		if last = e.At; e.Reply != nil {
			for _, gap := range e.Gaps {
				sum[e.Replica], count[e.Replica] = sum[e.Replica]+gap, count[e.Replica]+1
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]float64{"r0": 1.2 * c.A, "r1": c.A} {
		if got := sum[name] / count[name]; !(math.Abs(got/want-1) < 0.01) {
			t.Errorf("%s: the mean gap is %v, want %v", name, got, want)
		}
	}
}
