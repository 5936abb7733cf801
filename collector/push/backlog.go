package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	// maxBacklogBytes keeps an outage within 128 MiB of the process's memory. The writes under way take about as much
	// again, and Go's heap grows to twice what is live.
	maxBacklogBytes = 32 << 20
	// readingOverhead is what a held reading takes beside its blocks' bytes, rounded up.
	readingOverhead = 128
	// A write that a receiver answers with an error of its own for this long is one that it will never take.
	maxBacklogAge = 15 * time.Minute
	// maxWriteAge leaves time to send what was nearly too old.
	maxWriteAge = maxBacklogAge + time.Minute

	writesAtOnce = 16
	// readingsInAWrite lets a lane catch up, however long a write takes.
	readingsInAWrite = 5

	// A write that fails for less than failingAfter, or a backlog younger than behindAfter, is not worth a warning.
	failingAfter = time.Second
	behindAfter  = time.Minute
)

var (
	errDropped = errors.New("the oldest samples that were held for the receiver have been dropped")
	errUnsent  = errors.New("the receiver has not taken the last samples in time")
)

// sendFunc makes one write, and tries again until that is taken or refused, or ctx is done.
type sendFunc func(ctx context.Context, readings []reading, onRetry func(error)) error

// backlog holds the readings that a receiver has yet to take. Each lane has one write under way at most, so its series
// arrive in order, and a write that fails holds up no other lane.
type backlog struct {
	send    sendFunc
	ctx     context.Context
	stop    context.CancelCauseFunc
	senders sync.WaitGroup
	// turns has a token for each write under way, and changed has one when await should look again.
	turns, changed chan struct{}

	mu     sync.Mutex
	queues []*queue
	// lost is why samples have been given up since the last report.
	lost error
}

// queue is one lane's part of the backlog.
type queue struct {
	// held is oldest first.
	held    []reading
	sending bool
	failing error
}

func newBacklog(send sendFunc) *backlog {
	b := &backlog{send: send, turns: make(chan struct{}, writesAtOnce), changed: make(chan struct{}, 1)}
	b.ctx, b.stop = context.WithCancelCause(context.Background())
	return b
}

func (b *backlog) add(readings []reading) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range readings {
		for len(b.queues) <= r.lane {
			b.queues = append(b.queues, new(queue))
		}
		q := b.queues[r.lane]
		q.held = append(q.held, r)
		if !q.sending {
			q.sending = true
			b.senders.Go(func() { b.drain(q) })
		}
	}
	b.trim()
}

// trim drops the oldest readings until the rest are within both bounds.
func (b *backlog) trim() {
	size := b.size()
	for q := b.oldest(); q != nil; q = b.oldest() {
		if size <= maxBacklogBytes && time.Since(q.held[0].at) <= maxBacklogAge {
			return
		}
		size -= q.sizeOf(0)
		q.shift(1)
		b.lost = errDropped
	}
}

func (b *backlog) size() (bytes int) {
	for _, q := range b.queues {
		for i := range q.held {
			bytes += q.sizeOf(i)
		}
	}
	return bytes
}

// oldest returns the queue with the oldest reading, or nil if none is held.
func (b *backlog) oldest() (oldest *queue) {
	for _, q := range b.queues {
		if len(q.held) > 0 && (oldest == nil || q.held[0].at.Before(oldest.held[0].at)) {
			oldest = q
		}
	}
	return oldest
}

// sizeOf counts shared labels with the newest reading that has them, since they go when it does.
func (q *queue) sizeOf(i int) int {
	r := q.held[i]
	size := readingOverhead + cap(r.points.packed)
	if i == len(q.held)-1 || q.held[i+1].labels != r.labels {
		size += cap(r.labels.packed)
	}
	return size
}

func (q *queue) shift(count int) {
	clear(q.held[:count])
	q.held = q.held[count:]
}

// drain sends until the lane has nothing left.
func (b *backlog) drain(q *queue) {
	for more := true; more; {
		b.turns <- struct{}{}
		err := b.write(q)
		<-b.turns
		b.update(func() {
			b.lost = cmp.Or(err, b.lost)
			q.failing = nil
			more = len(q.held) > 0 && b.ctx.Err() == nil
			q.sending = more
		})
	}
}

func (b *backlog) write(q *queue) error {
	if b.ctx.Err() != nil {
		return nil // close tells of what is left
	}
	readings := b.next(q)
	if len(readings) == 0 {
		return nil
	}
	ctx, cancel := context.WithDeadlineCause(b.ctx, readings[0].at.Add(maxWriteAge), errDropped)
	defer cancel()
	started := time.Now()
	return b.send(ctx, readings, func(err error) {
		if time.Since(started) >= failingAfter {
			b.update(func() { q.failing = err })
		}
	})
}

// next takes the oldest readings that can share a write.
func (b *backlog) next(q *queue) []reading {
	b.mu.Lock()
	defer b.mu.Unlock()
	count := 0
	for count < min(len(q.held), readingsInAWrite) && q.held[count].labels == q.held[0].labels {
		count++
	}
	readings := slices.Clone(q.held[:count])
	q.shift(count)
	return readings
}

func (b *backlog) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	select {
	case b.changed <- struct{}{}:
	default:
	}
}

// await returns when all is sent, when there is trouble, or when ctx is done. Only trouble is an error.
func (b *backlog) await(ctx context.Context) error {
	for {
		if sending, trouble := b.report(); !sending || trouble != nil {
			return trouble
		}
		select {
		case <-b.changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// report tells of a loss only once.
func (b *backlog) report() (sending bool, trouble error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var cause error
	for _, q := range b.queues {
		sending = sending || q.sending
		cause = cmp.Or(cause, q.failing)
	}
	if q := b.oldest(); cause == nil && q != nil && time.Since(q.held[0].at) > behindAfter {
		cause = fmt.Errorf("the receiver is %s behind", time.Since(q.held[0].at).Round(time.Second))
	}
	trouble, b.lost = errors.Join(b.lost, cause), nil
	return sending, trouble
}

// close sends what it can until ctx is done.
func (b *backlog) close(ctx context.Context) error {
	defer b.stop(nil)
	defer context.AfterFunc(ctx, func() { b.stop(errUnsent) })()
	b.senders.Wait()
	if b.lost == nil && b.oldest() != nil {
		return errUnsent
	}
	return b.lost
}
