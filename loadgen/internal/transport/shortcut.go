package transport

import (
	"bytes"
	"strconv"
	"sync/atomic"
)

// shortcut takes the plain middle of a chunked reply from the socket straight to its Sink. The way
// through net/http costs a sixth of all that a chunk does, in cache misses.
//
// net/http stays the judge of everything else. A read is diverted only if it is nothing but whole
// chunks, and net/http is between two chunks, so that it is left with a valid reply that lacks them.
// After any other read, the rest of the reply takes the long way.
type shortcut struct {
	// requested says that the next read begins a reply.
	requested atomic.Bool
	// aligned says that what net/http has had of this reply is its head and whole chunks.
	aligned bool
	rhythm  rhythm
	to      atomic.Pointer[body]
	// from is the HTTP/1 call that has the socket, and hears of its writes.
	from atomic.Pointer[Call]
	// arrived is the kernel's Unix time for the latest read, in nanoseconds, or 0.
	arrived atomic.Int64
}

// diverts reports whether it has dealt with the bytes of a read, which net/http then must not get.
func (c *shortcut) diverts(read []byte) bool {
	if c.requested.Load() {
		c.requested.Store(false)
		c.to.Store(nil)
		c.rhythm.restart()
		head, rest, whole := bytes.Cut(read, []byte("\r\n\r\n"))
		c.aligned = whole && bytes.HasPrefix(head, []byte("HTTP/1.1 2")) &&
			!bytes.Contains(head, []byte("\n\n")) && isWholeChunks(rest)
		return false
	}
	c.aligned = c.aligned && isWholeChunks(read)
	to := c.to.Load()
	if !c.aligned || to == nil {
		return false
	}
	before := to.clock.arrivedAt
	byKernel := to.timeRead()
	now, done := to.clock.arrivedAt, false
	for ; len(read) > 0; before = now {
		if to.sawOutput {
			c.rhythm.note(now - before)
		}
		var data []byte
		data, read = cutChunk(read)
		done = to.sink.Feed(data, now)
	}
	if !byKernel {
		// In a batch, such chunks would be timed by the batch.
		c.rhythm = min(c.rhythm, 0)
	}
	// The read that ends the reply also goes the long way, to wake the caller. The Sink ignores it.
	return !done
}

// mayWait reports whether the next read can be left to a batch. That of a first output never is.
func (c *shortcut) mayWait() bool {
	to := c.to.Load()
	return to != nil && to.sawOutput && c.rhythm.steady() && shortcutStreams.Load() >= manyStreams
}

func isWholeChunks(read []byte) bool {
	for len(read) > 0 {
		var data []byte
		if data, read = cutChunk(read); data == nil {
			return false
		}
	}
	return true
}

// cutChunk returns nil data unless read begins with a whole chunk that has data and no extension.
func cutChunk(read []byte) (data, rest []byte) {
	const longestSize = len("ffff")
	digits := bytes.IndexByte(read[:min(len(read), longestSize+1)], '\r')
	if digits < 0 {
		return nil, nil
	}
	size, err := strconv.ParseUint(string(read[:digits]), 16, 16)
	from, to := digits+2, digits+2+int(size)
	if err != nil || size == 0 || len(read) < to+2 || read[from-1] != '\n' || string(read[to:to+2]) != "\r\n" {
		return nil, nil
	}
	return read[from:to], read[to+2:]
}
