package collector

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
)

// zerosLast is how long after a replica's failure its peers show that class at zero.
const zerosLast = 6 * time.Hour

// failures counts one flow's errors, in the order of classes.
//
// increase and rate miss the count with which a series appears, but a zero for every class on every replica would be
// a third of all series. So a replica shows a class once it or a peer has had one. Only the first failures after a
// long calm then appear above zero, and promql.FirstErrors has the shipped queries count those too.
type failures struct {
	counts []atomic.Uint64
	// peers is nil for a flow with no replica, which shows every class.
	peers atomic.Pointer[recentFailures]
}

// recentFailures has the Unix second of each class's latest failure on any replica of a profile.
type recentFailures struct{ at []atomic.Int64 }

// profileFailures is the key under which a profile's recentFailures are held. It is not exported.
var profileFailures = new(catalog.Metric)

func (f *failures) count(class loadgen.Class, now time.Time) {
	i := slices.Index(classes, class)
	f.counts[i].Add(1)
	if peers := f.peers.Load(); peers != nil {
		peers.at[i].Store(now.Unix())
	}
}

func (s *series) exportFailures(out sink, now time.Time) {
	peers, calm := s.failures.peers.Load(), now.Add(-zerosLast).Unix()
	for i, class := range classes {
		if count := s.failures.counts[i].Load(); count > 0 || peers == nil || peers.at[i].Load() > calm {
			s.exportPart(out, float64(count), string(class))
		}
	}
}
