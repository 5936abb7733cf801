package status

import (
	"slices"
	"sync"
	"time"

	"github.com/llmload/llmload/loadgen"
)

const maxFailures = 30

// failure is the latest of a run of failures of one class, in one profile on one target.
type failure struct {
	Target    string    `json:"target"`
	Profile   string    `json:"profile"`
	Class     string    `json:"class"`
	Count     int       `json:"count"`
	At        time.Time `json:"at"`
	Replica   string    `json:"replica"`
	Status    int       `json:"status"`
	Message   string    `json:"message"`
	RequestID string    `json:"requestId"`
}

// failureLog folds repeats into one entry, so that a noisy target does not push out the others.
type failureLog struct {
	mu sync.Mutex
	// entries are oldest first.
	entries []failure
}

func (l *failureLog) add(from loadgen.Flow, result *loadgen.Result, class, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	added := failure{from.Target, from.Profile, class, 1, time.Now(), from.Replica, result.Status, message, result.RequestID}
	same := slices.IndexFunc(l.entries, func(f failure) bool {
		return f.Target == added.Target && f.Profile == added.Profile && f.Class == added.Class
	})
	switch {
	case same >= 0:
		if added.At.Sub(l.entries[same].At) < span {
			added.Count += l.entries[same].Count
		}
		l.entries = slices.Delete(l.entries, same, same+1)
	case len(l.entries) == maxFailures:
		l.entries = slices.Delete(l.entries, 0, 1)
	}
	l.entries = append(l.entries, added)
}

// latest returns the failures of one target, or of all for "", newest first.
func (l *failureLog) latest(target string) []failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	found := []failure{}
	for _, entry := range slices.Backward(l.entries) {
		if target == "" || entry.Target == target {
			found = append(found, entry)
		}
	}
	return found
}
