package admit

import (
	"testing"
	"time"
)

// sendFor tries to send a request of 100 tokens ten times a second, and returns how many went.
func sendFor(g *Gate, now *time.Time, length time.Duration, used float64) (sent int) {
	for end := now.Add(length); now.Before(end); *now = now.Add(100 * time.Millisecond) {
		if g.Reserve(Cost{100}, *now) {
			g.Settle(Cost{100}, Cost{used}, *now)
			sent++
		}
	}
	return sent
}

func TestDebtStopsAllButTheHeartbeat(t *testing.T) {
	const heartbeat = 10 * time.Second
	for name, incur := range map[string]func(*Budget, *Gate, *time.Time){
		"a lowered cap": func(b *Budget, g *Gate, now *time.Time) {
			b.Configure(Cost{10_000}, heartbeat, *now)
			g.Reserve(Cost{600_000}, *now)
			b.Configure(Cost{100}, heartbeat, *now)
		},
		"one absurd count": func(_ *Budget, g *Gate, now *time.Time) { sendFor(g, now, time.Millisecond, 16e6) },
	} {
		budget, now := new(Budget), time.Now()
		gate := NewGate(budget)
		budget.Configure(Cost{100}, heartbeat, now)
		gate.Open(Cost{100})
		incur(budget, gate, &now)
		if sent := sendFor(gate, &now, 10*time.Minute, 100); sent < 59 || sent > 61 {
			t.Errorf("%s: %d requests in ten minutes, want a heartbeat's 60", name, sent)
		}
	}
}

func TestCountsThatAreAlwaysHighStopTheHeartbeatToo(t *testing.T) {
	budget, now := new(Budget), time.Now()
	gate := NewGate(budget)
	budget.Configure(Cost{100}, time.Second, now)
	gate.Open(Cost{100})
	// An hour pays for ten.
	if sent := sendFor(gate, &now, time.Hour, 36_000); sent < 10 || sent > 12 {
		t.Errorf("%d requests", sent)
	}
}

func TestAClosedGateGivesBackItsHeartbeatAndKeepsItsCount(t *testing.T) {
	budget, now := new(Budget), time.Now()
	budget.Configure(Cost{10}, time.Minute, now)
	quiet, busy := NewGate(budget), NewGate(budget)
	quiet.Open(Cost{500})
	quiet.Enter()
	if !busy.Reserve(Cost{100}, now) || busy.Reserve(Cost{100}, now) {
		t.Error("500 of 600 tokens were not kept for the quiet gate")
	}
	if quiet.Close(); !busy.Reserve(Cost{500}, now) || quiet.Below(1) {
		t.Error("closing kept the tokens, or forgot the request")
	}
}
