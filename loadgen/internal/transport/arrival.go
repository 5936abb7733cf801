package transport

import "time"

// smallestStep is above the jitter between readings of the two clocks, and below what a timing shows.
const smallestStep = 100 * time.Microsecond

// An arrivalClock turns the kernel's receive times, which are on the wall clock, into monotonic times
// since a request's start. That holds only while the two clocks keep in step. After a step, no one
// can tell on which side of it waiting bytes came, so the rest of the reply is timed by its reads.
type arrivalClock struct {
	// wallStart is the Unix time of the start, in nanoseconds.
	wallStart int64
	// readAt is the time of the latest read, and arrivedAt that of its bytes.
	readAt, arrivedAt time.Duration
	stepped           bool
}

// A reading is both clocks at one moment.
type reading struct {
	wall       int64
	sinceStart time.Duration
}

// note takes a read, and the kernel's Unix time for it or 0. It reports whether it could use that.
func (c *arrivalClock) note(now reading, stamp int64) (byKernel bool) {
	drift := time.Duration(now.wall-c.wallStart) - now.sinceStart
	c.stepped = c.stepped || drift.Abs() > smallestStep
	c.readAt = max(1, now.sinceStart)

	at := time.Duration(stamp - c.wallStart)
	byKernel = !c.stepped && at > 0 && at >= c.arrivedAt && at <= c.readAt
	if !byKernel {
		at = c.readAt
	}
	c.arrivedAt = at
	return byKernel
}
