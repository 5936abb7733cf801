package collector

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	maxIdentities, maxIdentityRunes = 4, 128
	// An identity is shown, and holds its place, until the replies have not given it for this long.
	identityTime = 15 * time.Minute
)

// identities are who a server's replies have lately said they are from: a model and a system fingerprint.
type identities struct {
	mu   sync.Mutex
	seen map[[2]string]time.Time
}

func (ids *identities) see(model, fingerprint string, at time.Time) {
	short := func(text string) string {
		if len(text) <= maxIdentityRunes {
			return text
		}
		return fmt.Sprintf("%.*s", maxIdentityRunes, text)
	}
	key := [2]string{short(model), short(fingerprint)}
	ids.mu.Lock()
	defer ids.mu.Unlock()
	maps.DeleteFunc(ids.seen, func(_ [2]string, last time.Time) bool { return at.Sub(last) > identityTime })
	if _, known := ids.seen[key]; !known && len(ids.seen) >= maxIdentities {
		key = [2]string{"other", "other"}
	}
	ids.seen[key] = at
}

func (s *series) collectIdentities(out chan<- prometheus.Metric) {
	s.identities.mu.Lock()
	seen := maps.Clone(s.identities.seen)
	s.identities.mu.Unlock()
	for key := range seen {
		out <- s.part(1, key[:]...)
	}
}
