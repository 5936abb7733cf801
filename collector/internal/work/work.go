// Package work measures how long a server takes over the same work, whatever else it is doing.
// It keeps sums from which the alert rules fit time against load; all that must last is theirs.
package work

import (
	"maps"
	"math/bits"
	"strconv"
	"sync"
	"time"

	"github.com/llmload/llmload/internal/catalog"
)

// Load is how full a server was at one moment.
type Load struct {
	At               time.Time
	Running, Waiting float64
	// KVCacheUsage is negative if the server does not say.
	KVCacheUsage float64
	// Speculative says that a step may make several tokens.
	Speculative bool
	// HoldsHeaders says that the engine may keep a reply's headers back until it has started on the request.
	HoldsHeaders bool
}

// Cell holds the samples of one measure that can be compared.
type Cell struct {
	Measure catalog.Measure
	// BatchSize is the power of two at or above the number of running requests, "all", or catalog.Queued.
	BatchSize string
}

const (
	allSizes = "all"
	// largestSize bounds the cells, whatever a server claims.
	largestSize = 1024
)

func (l *Load) batchSize() string {
	running := uint(min(max(l.Running, 1), largestSize))
	return strconv.Itoa(1 << bits.Len(running-1))
}

// fullness is what a step's time grows with: the context in the batch, or else its size.
func (l *Load) fullness() float64 {
	const least = 1e-4
	if l.KVCacheUsage < 0 {
		return max(l.Running, 1)
	}
	return l.KVCacheUsage + least
}

// Sums are those of a least-squares line through times Y, against whatever X explains them.
type Sums struct{ N, X, Y, XX, XY float64 }

// Meter takes the replies of one flow. It is safe for concurrent use.
type Meter struct {
	mu   sync.Mutex
	sums map[Cell]Sums

	steps, firstTokens, prefills screen
	quickest, nearest            lowest
	chunks                       slidingLowest
	interval                     interval
	headers                      headers
	batch                        batchCap
	// starts are the latest first outputs, oldest first.
	starts []start
	// step is the latest, and interrupted a mean over the last ten replies or so.
	step, interrupted float64
	// gap is the latest usual time between outputs.
	gap float64
	// lastPrefill is the latest time for a token of prefill.
	lastPrefill float64
}

// Sums returns a copy, in which no sample is half counted.
func (m *Meter) Sums() map[Cell]Sums {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.sums)
}

// sample is a time y, and the x that goes with it.
type sample struct {
	Cell
	x, y float64
}

func (m *Meter) count(s sample) {
	if m.sums == nil {
		m.sums = make(map[Cell]Sums)
	}
	old := m.sums[s.Cell]
	m.sums[s.Cell] = Sums{
		N:  old.N + 1,
		X:  old.X + s.x,
		Y:  old.Y + s.y,
		XX: old.XX + s.x*s.x,
		XY: old.XY + s.x*s.y,
	}
}
