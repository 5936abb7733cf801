package loadgen

import (
	"maps"
	"sync"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// site is what is known of a target beyond its config, and so outlasts a reload.
type site struct {
	budget bucket
	// Engine.mu guards these.
	found    []Replica
	replicas map[string]*replica
	lanes    map[laneKey]*lane

	mu      sync.Mutex
	sources map[sourceKey]*datasets.Source
}

type laneKey struct {
	replica, profile string
}

// sourceKey keeps sources apart by model, since each steers by its model's tokenizer.
type sourceKey struct {
	profile, model string
	dataset        *datasets.Dataset
}

// replica is what is known of one server.
type replica struct {
	Replica
	endpoints wire.Endpoints
	born      time.Time
	brake     brake
	reuse     reuse
	listing   listing
}

func newSite() *site {
	return &site{replicas: make(map[string]*replica), lanes: make(map[laneKey]*lane), sources: make(map[sourceKey]*datasets.Source)}
}

// replica returns the state of a server, which starts afresh when its URL changes.
func (s *site) replica(of *target, found Replica) *replica {
	endpoints := of.endpoints(found.Address)
	if known := s.replicas[found.Name]; known != nil && known.endpoints.Request.String() == endpoints.Request.String() {
		return known
	}
	added := &replica{Replica: found, endpoints: endpoints, born: time.Now()}
	added.listing.model = endpoints.Deployment
	s.replicas[found.Name] = added
	return added
}

func (s *site) source(of *profile, model string) *datasets.Source {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := sourceKey{of.Name, model, of.dataset}
	if s.sources[key] == nil {
		s.sources[key] = of.dataset.NewSource()
	}
	return s.sources[key]
}

func (s *site) keepLanes(wanted map[laneKey]bool) {
	for key, lane := range s.lanes {
		if !wanted[key] {
			lane.remove()
			delete(s.lanes, key)
		}
	}
}

// forget drops the state of replicas, profiles and models that target no longer has.
func (s *site) forget(target *target, replicas []Replica) {
	names := make(map[string]bool, len(replicas))
	for _, replica := range replicas {
		names[replica.Name] = true
	}
	maps.DeleteFunc(s.replicas, func(name string, _ *replica) bool { return !names[name] })

	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.sources, func(key sourceKey, _ *datasets.Source) bool {
		route := target.routes[key.profile]
		return route == nil || route.profile.dataset != key.dataset || key.model != target.Model && target.Models[key.model] == 0
	})
}
