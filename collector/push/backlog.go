package push

import (
	"cmp"
	"errors"
	"time"
)

const (
	// maxBacklogBytes holds five minutes of 1,000 replicas at the default interval.
	maxBacklogBytes = 128 << 20
	// A write that a receiver answers with an error of its own for this long is one that it will never take.
	maxBacklogAge = 15 * time.Minute
)

// backlog holds the writes that a receiver has yet to take, oldest first, since it takes them in no other order.
type backlog struct {
	writes []heldWrite
	bytes  int
}

type heldWrite struct {
	body []byte
	at   time.Time
}

// add returns how many of the oldest writes had to go.
func (b *backlog) add(bodies [][]byte, now time.Time) (dropped int) {
	for _, body := range bodies {
		b.writes = append(b.writes, heldWrite{body: body, at: now})
		b.bytes += len(body)
	}
	for len(b.writes) > 0 && (b.bytes > maxBacklogBytes || now.Sub(b.writes[0].at) > maxBacklogAge) {
		b.shift()
		dropped++
	}
	return dropped
}

func (b *backlog) shift() {
	b.bytes -= len(b.writes[0].body)
	b.writes[0] = heldWrite{}
	b.writes = b.writes[1:]
}

// drain stops at the first failure that may pass. It returns that, or else the last refusal.
func (b *backlog) drain(send func(body []byte) error) (last error) {
	for len(b.writes) > 0 {
		err := send(b.writes[0].body)
		_, final := errors.AsType[refusedError](err)
		if err != nil && !final {
			return err
		}
		last = cmp.Or(err, last)
		b.shift()
	}
	return last
}

// refusedError is an answer that a second try would only repeat.
type refusedError struct{ error }
