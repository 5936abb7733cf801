package collector

import (
	"maps"
	"slices"
	"sync"
)

// rates adds up what is planned for the replicas of one profile.
type rates struct {
	mu sync.Mutex
	// flows is by replica, since a reload opens a flow's new recorder before it retires the old one.
	flows map[string]flowRate
}

type flowRate struct {
	owner *recorder
	read  func() float64
}

func (s *rates) add(r *recorder, read func() float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flows[r.replica] = flowRate{owner: r, read: read}
}

func (s *rates) remove(r *recorder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.flows[r.replica].owner == r {
		delete(s.flows, r.replica)
	}
}

func (s *rates) total() (total float64) {
	s.mu.Lock()
	flows := slices.Collect(maps.Values(s.flows))
	s.mu.Unlock()
	each := make([]float64, len(flows))
	for i, flow := range flows {
		each[i] = flow.read()
	}
	// The same order rounds the same way, so that a steady rate is a steady value.
	slices.Sort(each)
	for _, rate := range each {
		total += rate
	}
	return total
}
