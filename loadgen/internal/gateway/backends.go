package gateway

import (
	"maps"
	"strings"
	"sync"
	"time"
)

// Other stands for the backends past maxBackends, and for one whose name can't be shown.
const Other = "other"

const (
	maxBackends = 256
	// A backend has gone when no reply has named it for goneAfter, and for goneRounds times as many successes as
	// there are backends. So none goes by chance, or while the gateway serves nothing.
	goneAfter  = 5 * time.Minute
	goneRounds = 10
	sweepEvery = 10 * time.Second
)

// Backends are those that one target's replies have lately named. It is safe for concurrent use.
type Backends struct {
	mu        sync.Mutex
	lastNamed map[string]moment
	successes int
	swept     time.Time
}

type moment struct {
	at        time.Time
	successes int
}

// Label notes that a reply has named a backend, and returns the name under which that is counted.
func (b *Backends) Label(name string, now time.Time) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lastNamed == nil {
		b.lastNamed = make(map[string]moment)
	}
	if _, known := b.lastNamed[name]; !known && len(b.lastNamed) >= maxBackends {
		name = Other
	}
	name = strings.Clone(name) // which may be a part of a long header
	b.lastNamed[name] = moment{at: now, successes: b.successes}
	return name
}

// Has reports whether a label is still in use.
func (b *Backends) Has(label string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, known := b.lastNamed[label]
	return known
}

// NoteSuccess counts a success of any backend's, or of none's, and forgets those that have gone.
func (b *Backends) NoteSuccess(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.successes++
	if now.Sub(b.swept) < sweepEvery {
		return
	}
	b.swept = now
	enough := goneRounds * len(b.lastNamed)
	maps.DeleteFunc(b.lastNamed, func(_ string, last moment) bool {
		return now.Sub(last.at) > goneAfter && b.successes-last.successes > enough
	})
}
