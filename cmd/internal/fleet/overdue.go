package fleet

import "time"

const (
	// arrivalTime is how long after its send a request is taken to be in the server's queue.
	arrivalTime = 100 * time.Millisecond
	// leastOverdueGap spreads the few readings that are allowed over the time in which a queue builds.
	leastOverdueGap = time.Second
)

// ReadOverdue has a server read while a request waits for it, since the queue will have drained by the reply.
// One reading in a wait is enough. It never blocks.
func (f *Fleet) ReadOverdue(target, replica string, sent time.Time) {
	server, loads := f.Servers.RecentLoads(target, replica)
	if len(loads) == 0 {
		return
	}
	if latest := loads[len(loads)-1].At; latest.Sub(sent) < arrivalTime && time.Since(latest) >= leastOverdueGap {
		f.pool.ReadUrgently(server)
	}
}
