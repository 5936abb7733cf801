package transport

import (
	"sync/atomic"
	"time"
)

// Among many streams, one whose chunks come well apart is read on a timer, with the others of its kind.
// That saves wake-ups, and the kernel still times each chunk, unless two come in one interval.
const (
	batchEvery = 4 * time.Millisecond
	// A gap above longestSteady is a stall, which says nothing of the rest.
	shortestSteady, longestSteady = 2 * batchEvery, 250 * time.Millisecond
	steadyGaps, manyStreams       = 3, 64
)

// shortcutStreams counts the replies that may take a shortcut now.
var shortcutStreams atomic.Int64

// rhythm counts a reply's steady gaps in a row, after its first output. It is negative for good once a steady
// reply has had a short gap, so that at most one of its intervals holds two chunks.
type rhythm int

func (r *rhythm) note(gap time.Duration) {
	switch {
	case *r < 0 || gap > longestSteady:
	case gap >= shortestSteady:
		*r++
	case r.steady():
		*r = -1
	default:
		*r = 0
	}
}

// restart begins a reply, which is taken to be steady if the connection's last one was to its end.
func (r *rhythm) restart() {
	if !r.steady() {
		*r = 0
	}
}

func (r *rhythm) steady() bool { return *r >= steadyGaps }
