package loadgen

import (
	"sync"
	"sync/atomic"
	"time"
)

// firstReadingWait is how long a new replica's requests wait to hear whether it is asleep.
const firstReadingWait = time.Second / 2

// Reading is what one scrape of a replica's own metrics showed. The zero Reading is a scrape that failed.
type Reading struct {
	Read bool
	// Dynamo says that the page is its frontend's, which can name its workers.
	Dynamo bool
	// Mixed says that the page is now one replica's and now another's. The rest is then zero.
	Mixed bool
	// Tentative says that it may yet turn out to be Mixed. Backoff is then neither watched nor blind, so that it is
	// not said to have gone blind later.
	Tentative bool
	// Asleep says that the engine has given up its memory, so that a request would hang or crash it.
	Asleep bool
	// Speculative says that a step may make several tokens.
	Speculative bool
	// Waiting and KVCacheUsage are those of the fullest engine. HasQueue says that Waiting was on the page.
	HasQueue              bool
	Waiting, KVCacheUsage float64
	// Requests is a gateway's count of them for each model. It is nil if the page has no such counter.
	Requests map[string]float64
}

// Sight says whether backoff has anything to go by.
func (r Reading) Sight() Sight {
	switch {
	case !r.Read:
		return Sight{What: SubjectBackoff, Reason: BlindNoMetrics}
	case r.Mixed:
		return Sight{What: SubjectBackoff, Reason: BlindMixedMetrics}
	case !r.HasQueue:
		return Sight{What: SubjectBackoff, Reason: BlindNoQueue}
	}
	return Sight{What: SubjectBackoff}
}

// ReportServer takes a Reading. It reports whether that holds traffic back: the replica is asleep, or over a
// limit of its target's Backoff, or a gateway that is sent to only in company.
// While it does, report at least every few seconds.
func (e *Engine) ReportServer(target, replica string, reading Reading) (holds bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, t := range []*roster{e.steadyRosters[target], e.batchRosters[target]} {
		if t == nil || t.replicas[replica] == nil {
			continue
		}
		of, limits := t.replicas[replica], t.backoff
		if limits != nil && (reading.Waiting > limits.MaxWaiting || reading.KVCacheUsage > limits.MaxKVCacheUsage) {
			of.brake.ServerIsFull(time.Now())
			holds = true
		}
		if reading.Dynamo {
			of.isDynamo.Store(true)
		}
		if of.sleep.Load().Count(reading.Requests, 1/float64(e.options.Shard.Count), time.Now()) {
			holds = true
		}
		of.server.take(reading)
	}
	return holds || reading.Asleep
}

// serverState is what a replica's metrics last said.
type serverState struct {
	latest atomic.Pointer[Reading]
	// heard is closed by the first reading, which is not waited for after due.
	heard   chan struct{}
	hearing sync.Once
	due     time.Time
}

func (s *serverState) take(reading Reading) {
	if reading.Tentative && !reading.Asleep {
		s.latest.Store(nil)
	} else {
		s.latest.Store(&reading)
	}
	s.hearing.Do(func() { close(s.heard) })
}

func (s *serverState) speculative() bool {
	reading := s.latest.Load()
	return reading != nil && reading.Speculative
}

func (s *serverState) awaitFirstReading() {
	if wait := time.Until(s.due); wait > 0 {
		select {
		case <-s.heard:
		case <-time.After(wait):
		}
	}
}
