package admit

import (
	"math/rand/v2"
	"testing"
	"time"
)

// Each takes the other's requests for a user's.
func TestTwoCanariesDoNotKeepEachOtherAwake(t *testing.T) {
	canaries := []*Sleep{NewSleep(true), NewSleep(true)}
	start, count, inCompany := time.Unix(1e9, 0), 0.0, 0
	const usersLeave = 10 * time.Minute
	for at := time.Duration(0); at < time.Hour; at += time.Second {
		now := start.Add(at)
		if at < usersLeave {
			count += 100
		}
		for _, canary := range canaries {
			if at%(4*time.Second) == 0 {
				canary.Count(map[string]float64{"m": count}, 1, now)
			}
			visit, admitted := canary.Enter("m", now)
			canary.Leave(visit)
			switch {
			case !admitted:
			case at > usersLeave+time.Minute:
				t.Fatalf("sent %s after the users left", at-usersLeave)
			default:
				count++
				inCompany++
			}
		}
	}
	if inCompany < 1150 {
		t.Errorf("sent only %d while there were users", inCompany)
	}
}

func TestIdleGatewaysBehindOneAddressAreNoCompany(t *testing.T) {
	sleep, now, random := NewSleep(true), time.Unix(1e9, 0), rand.New(rand.NewPCG(1, 2))
	for i := range 10_000 {
		now = now.Add(4 * time.Second)
		sleep.Count(map[string]float64{"m": []float64{100, 700, 300}[random.IntN(3)]}, 1, now)
		if i > 30 && sleep.State("m", now) != Asleep {
			t.Fatalf("awake at reading %d", i)
		}
	}
}
