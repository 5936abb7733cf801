package transport

import (
	"runtime"
	"time"
)

// progress is how catchUp ended.
type progress int

const (
	caughtUp progress = iota
	// wasFarBehind has caught up with so many bytes that the server may have had to wait for room.
	wasFarBehind
	stillBehind
)

const (
	// farBehindBytes is half of what Linux's default buffer is sure to hold.
	farBehindBytes = 32 << 10
	leastPatience  = 10 * time.Second
	// handovers is how many goroutines in a row may have to run for bytes to reach a request:
	// net/http's reader, and then the request's own.
	handovers = 2
)

// A backlog is what a socket had received at one moment.
type backlog struct {
	// unread is the part that the kernel still held, in bytes.
	unread int
	// cleared reports whether the socket's reader has dealt with it all.
	cleared func() bool
}

// catchUp returns once the request has seen all that this machine has received for it by now. That
// is at once, unless llmload is behind. Later bytes do not hold it up, so no server can.
func (c *Call) catchUp(patience time.Duration) progress {
	began, waiting := time.Now(), backlogOf(c.dialing.connection().Conn)
	for waiting.cleared != nil && !waiting.cleared() {
		waited := time.Since(began)
		if waited > patience {
			return stillBehind
		}
		// Looking ever less often adds little to a process that has too much to do already.
		time.Sleep(time.Millisecond + waited/8)
	}
	if !c.readsSocket.Load() {
		for range handovers {
			runtime.Gosched()
		}
	}
	if waiting.unread >= farBehindBytes {
		return wasFarBehind
	}
	return caughtUp
}
