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
}

func (c *continuity) observe(started string, tokens float64) {
	changed := started != c.started
	// A process that has ended never comes back.
	returned := changed && started != "" && slices.Contains(c.gone, started)
	if changed && c.started != "" {
		c.gone = append(c.gone[max(0, len(c.gone)-mixedWindow):], c.started)
	}
	c.breaks = (c.breaks << 1) & (1<<mixedWindow - 1)
	if returned || c.known && (changed || tokens < c.tokens) {
		c.breaks |= 1
	}
	switch {
	case returned || bits.OnesCount32(c.breaks) >= mixedBreaks:
		c.mixed = true
	case c.breaks == 0:
		c.mixed = false
	}
	c.known = true
	c.started = started
	c.tokens = tokens
}

// interrupt notes a failed scrape. What changes across one is explained by a restart, even in a crash loop.
func (c *continuity) interrupt() { c.known = false }
