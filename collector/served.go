package collector

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	maxIdentities, maxIdentityRunes = 4, 128
	// An identity is shown, and holds its place, until the replies have not given it for this long.
	identityTime = 15 * time.Minute
)

// identity is who a reply says that it is from.
type identity struct{ model, fingerprint string }

// identities are those that a server's replies have lately given.
type identities struct {
	mu   sync.Mutex
	seen map[identity]time.Time
}

func (ids *identities) see(model, fingerprint string, at time.Time) {
	short := func(text string) string {
		if len(text) <= maxIdentityRunes {
			return text
		}
		return fmt.Sprintf("%.*s", maxIdentityRunes, text)
	}
	key := identity{model: short(model), fingerprint: short(fingerprint)}
	ids.mu.Lock()
	defer ids.mu.Unlock()
	maps.DeleteFunc(ids.seen, func(_ identity, last time.Time) bool { return at.Sub(last) > identityTime })
	if _, known := ids.seen[key]; !known && len(ids.seen) >= maxIdentities {
		key = identity{model: "other", fingerprint: "other"}
	}
	ids.seen[key] = at
}

func (s *series) exportIdentities(out sink) {
	s.identities.mu.Lock()
	seen := slices.Collect(maps.Keys(s.identities.seen))
	s.identities.mu.Unlock()
	for _, key := range seen {
		s.exportPart(out, 1, key.model, key.fingerprint)
	}
}
