package admit

import "time"

const (
	// companyTime is how long llmload may send after a reading that showed others' requests.
	companyTime = 15 * time.Second
	// creditEach is what one request of another's pays for. Since it is below 1, two canaries that take each other
	// for users both fall silent.
	creditEach = 0.5
	// restartTime is how long a counter must stay below its peak to have started again. Until then the page may be
	// that of another process behind the same address.
	restartTime = 5 * time.Minute
)

// company tells, from a gateway's count of the requests for one model, whether others are sending to it.
type company struct {
	peak     float64
	peakSeen time.Time
	// uncounted are llmload's own requests that the count has yet to show.
	uncounted float64
	credit    float64
	lastSeen  time.Time
}

// read takes the count, and reports whether it has grown by more than llmload's own requests.
// share is this process's part of the load.
func (c *company) read(count, share float64, now time.Time) bool {
	if count < c.peak && now.Sub(c.peakSeen) < restartTime {
		return false
	}
	grown := max(0, count-c.peak)
	c.peak, c.peakSeen = count, now
	own := min(grown, c.uncounted)
	c.uncounted -= own
	if grown == own {
		return false
	}
	c.credit = min(c.credit, 1) + (grown-own)*creditEach*share
	c.lastSeen = now
	return true
}

func (c *company) isPresent(now time.Time) bool { return now.Sub(c.lastSeen) <= companyTime }

// join pays for a request of llmload's own.
func (c *company) join(now time.Time) bool {
	if !c.isPresent(now) || c.credit < 1 {
		return false
	}
	c.credit--
	c.uncounted++
	return true
}
