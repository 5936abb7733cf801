package collector

import (
	"maps"
	"slices"
	"sync"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
)

// lookout gathers what the replicas of one profile can and can't watch.
type lookout struct {
	mu    sync.Mutex
	flows map[*recorder]func() []loadgen.Sight
}

func (l *lookout) add(r *recorder, sights func() []loadgen.Sight) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flows[r] = sights
}

func (l *lookout) remove(r *recorder) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.flows, r)
}

// exportSights calls a subject watched only while no replica is blind to it.
func (s *series) exportSights(out sink) {
	s.lookout.mu.Lock()
	flows := slices.Collect(maps.Values(s.lookout.flows))
	s.lookout.mu.Unlock()
	seen, blind := make(map[loadgen.Sight]bool), make(map[loadgen.Subject]bool)
	for _, sights := range flows {
		for _, sight := range sights() {
			seen[sight] = true
			blind[sight.What] = blind[sight.What] || sight.Reason != ""
		}
	}
	for sight := range seen {
		if sight.Reason != "" {
			s.exportPart(out, 1, string(sight.What), string(sight.Reason))
		} else if !blind[sight.What] {
			out(families[catalog.Watched], sample{labels: labelsOf(catalog.Watched, s.labels, string(sight.What)), value: 1})
		}
	}
}
