package transport

import (
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

const ms = time.Millisecond

// A wallClock is stepped once, at a time since the start.
type wallClock struct{ stepAt, step time.Duration }

func (w wallClock) at(sinceStart time.Duration) int64 {
	const start = 1_700_000_000e9
	if sinceStart >= w.stepAt {
		return start + int64(sinceStart+w.step)
	}
	return start + int64(sinceStart)
}

func TestAStepOfTheWallClockMovesNoTimeOutsideItsWaitToBeRead(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	upTo := func(most time.Duration) time.Duration { return 1 + time.Duration(random.Int64N(int64(most))) }
	steps := []time.Duration{0, ms, -ms, 50 * ms, -50 * ms, time.Second, -time.Second, time.Hour, -time.Hour}
	for _, step := range steps {
		for range 200 {
			wall := wallClock{stepAt: upTo(2 * time.Second), step: step}
			clock := arrivalClock{wallStart: wall.at(0)}
			for read := time.Duration(0); read < 2*time.Second; {
				arrived := read + upTo(200*ms)
				read = arrived + upTo(100*ms)
				byKernel := clock.note(reading{wall: wall.at(read), sinceStart: read}, wall.at(arrived))
				want, inStep := read, step == 0 || read < wall.stepAt
				if inStep {
					want = arrived
				}
				if clock.arrivedAt != want || byKernel != inStep {
					t.Fatalf("%+v: came at %s, read at %s, timed at %s", wall, arrived, read, clock.arrivedAt)
				}
			}
		}
	}
}

func TestAStampThatCannotBeRightIsNotUsed(t *testing.T) {
	var wall wallClock
	for name, stamp := range map[string]int64{
		"none":                  0,
		"before the start":      wall.at(0) - 1,
		"before the last bytes": wall.at(5 * ms),
		"after the read":        wall.at(31 * ms),
	} {
		clock := arrivalClock{wallStart: wall.at(0), arrivedAt: 10 * ms}
		byKernel := clock.note(reading{wall: wall.at(30 * ms), sinceStart: 30 * ms}, stamp)
		if byKernel || clock.arrivedAt != 30*ms {
			t.Errorf("%s: timed at %s", name, clock.arrivedAt)
		}
	}
}

func TestOnlyAStreamThatTheKernelTimesMayBeBatched(t *testing.T) {
	for name, c := range map[string]struct {
		trouble func(*body)
		want    bool
	}{
		"with times":     {func(*body) {}, true},
		"without times":  {func(b *body) { b.socket.arrived.Store(0) }, false},
		"after one step": {func(b *body) { b.clock.wallStart -= int64(ms) }, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			direct, start := &shortcut{aligned: true}, time.Now()
			b := &body{sink: new(keeper), start: start, socket: direct, clock: arrivalClock{wallStart: start.UnixNano()}}
			b.sawOutput = true
			direct.to.Store(b)
			for chunk := range 4 * steadyGaps {
				time.Sleep(20 * ms)
				direct.arrived.Store(time.Now().UnixNano())
				troubled := chunk >= 2*steadyGaps
				if troubled {
					c.trouble(b)
				}
				direct.diverts([]byte(chunked(token)))
				if troubled && direct.rhythm.steady() != c.want {
					t.Fatalf("%s: at chunk %d, steady is %t", name, chunk, !c.want)
				}
			}
		})
	}
}
