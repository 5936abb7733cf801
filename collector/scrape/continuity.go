package scrape

import (
	"math/bits"
	"slices"
)

const (
	// mixedWindow is how many scrapes are remembered, and how many must agree before the verdict is lifted.
	mixedWindow = 20
	// mixedBreaks is how many breaks in that window are too many to be restarts.
	mixedBreaks = 3
	// A page that has broken provenBreaks times while mixed is a router's, which may stay with one worker for
	// minutes. It takes provenWindow scrapes that agree to lift that verdict.
	provenBreaks, provenWindow = 20, 1000
)

// continuity tells scrapes that land on different replicas from scrapes of one server that restarts.
// A break is a scrape whose process start time has changed or whose token counters have fallen.
type continuity struct {
	mixed   bool
	known   bool // whether started and tokens are from the scrape just before
	started string
	tokens  float64
	breaks  uint32   // a bit for each scrape in the window, the latest lowest
	gone    []string // start times that were replaced
	// mixedBreakCount counts the breaks since it became mixed, and agreeing the scrapes since the last.
	mixedBreakCount, agreeing int
	// checkedAt is the count of tokens at the last check. It takes a second check, once they have moved, to be
	// settled: idle replicas that started together look alike.
	checked, settled bool
	checkedAt        float64
}

func (c *continuity) observe(started string, tokens float64) {
	changed := started != c.started
	// A process that has ended never comes back.
	returned := changed && started != "" && slices.Contains(c.gone, started)
	if changed && c.started != "" {
		c.gone = append(c.gone[max(0, len(c.gone)-mixedWindow):], c.started)
	}
	// Where only counters tell replicas apart, a scrape in which they stand still says nothing for one server.
	if !c.mixed || len(c.gone) > 0 || tokens != c.tokens {
		c.breaks = (c.breaks << 1) & (1<<mixedWindow - 1)
		c.agreeing++
	}
	if returned || c.known && (changed || tokens < c.tokens) {
		c.breaks |= 1
		c.agreeing = 0
		if c.mixed {
			c.mixedBreakCount++
		}
	}
	switch {
	case returned || bits.OnesCount32(c.breaks) >= mixedBreaks:
		c.mixed = true
	case c.breaks == 0 && (c.mixedBreakCount < provenBreaks || c.agreeing >= provenWindow):
		c.mixed, c.mixedBreakCount = false, 0
	}
	c.known = true
	c.started = started
	c.tokens = tokens
}

// observeAtOnce takes a scrape made straight after the last. No server restarts between two such, so one break will do.
func (c *continuity) observeAtOnce(started string, tokens float64) {
	c.observe(started, tokens)
	c.mixed = c.mixed || c.justBroke()
}

func (c *continuity) justBroke() bool { return c.breaks&1 != 0 }

// inDoubt reports whether more scrapes at once could show that the latest is one replica's of several.
func (c *continuity) inDoubt() bool {
	return !c.mixed && (c.justBroke() || !c.checked || !c.settled && c.tokens != c.checkedAt)
}

// noteCheck says that such scrapes have been made.
func (c *continuity) noteCheck() {
	c.settled = c.checked
	c.checked = true
	c.checkedAt = c.tokens
}

// interrupt notes a failed scrape. What changes across one is explained by a restart, even in a crash loop.
func (c *continuity) interrupt() { c.known = false }
