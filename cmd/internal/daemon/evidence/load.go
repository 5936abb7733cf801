package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
)

// Load is a reading of the server. A figure that it does not give, or that says nothing of the request, is absent.
type Load struct {
	At time.Time `json:"at"`
	// When places the reading in the request, in words.
	When         string   `json:"when"`
	Running      float64  `json:"running"`
	Waiting      *float64 `json:"waiting,omitempty"`
	KVCacheUsage *float64 `json:"kv_cache_usage,omitempty"`
}

// longWait is one in which a queue can come and go between two readings.
const longWait = time.Second

// loadsOf picks the reading with the longest queue in a request's wait, or else one from near it, or nil. The others
// are the first in its wait, and the one with the largest batch in its reply.
func loadsOf(r *loadgen.Result, readings []collector.Load) (chief *Load, others []*Load) {
	const inWait, inReply = "While it waited, %s after the send", "During its reply, %s after the send"
	wait := cmp.Or(r.TTFT, r.Duration)
	between := func(from, to time.Duration) []collector.Load {
		return slices.DeleteFunc(slices.Clone(readings), func(l collector.Load) bool {
			return l.At.Sub(r.Start) < from || l.At.Sub(r.Start) >= to
		})
	}
	if during := between(wait, r.Duration); len(during) > 0 {
		fullest := slices.MaxFunc(during, func(a, b collector.Load) int { return cmp.Compare(a.Running, b.Running) })
		others = append(others, shownLoad(fullest, inReply, r.Start))
	}
	if during := between(0, wait); len(during) > 0 {
		fullest := slices.MaxFunc(during, func(a, b collector.Load) int { return cmp.Compare(a.Waiting, b.Waiting) })
		if fullest != during[0] {
			others = append(others, shownLoad(during[0], inWait, r.Start))
		}
		return shownLoad(fullest, inWait, r.Start), others
	}

	switch {
	case len(readings) == 0:
		return nil, nil
	case len(others) > 0:
		chief = others[0]
	default:
		chief = nearestLoad(r, readings)
	}
	if wait >= longWait {
		chief.Waiting = nil
		chief.When += ". No reading fell in its wait, so the queue that it met is not known"
	}
	return chief, nil
}

// nearestLoad is for a request in which no reading fell.
func nearestLoad(r *loadgen.Result, readings []collector.Load) *Load {
	nearest := slices.MinFunc(readings, func(a, b collector.Load) int {
		return cmp.Compare(a.At.Sub(r.Start).Abs(), b.At.Sub(r.Start).Abs())
	})
	if nearest.At.After(r.Start) {
		return shownLoad(nearest, "%s after its end", r.Start.Add(r.Duration))
	}
	return shownLoad(nearest, "%s before the send", r.Start)
}

// shownLoad puts the reading's distance from a moment into when.
func shownLoad(l collector.Load, when string, moment time.Time) *Load {
	shown := &Load{
		At:      l.At,
		When:    fmt.Sprintf(when, inWords(l.At.Sub(moment).Abs())),
		Running: l.Running,
		Waiting: &l.Waiting,
	}
	if l.KVCacheUsage >= 0 {
		shown.KVCacheUsage = &l.KVCacheUsage
	}
	return shown
}
