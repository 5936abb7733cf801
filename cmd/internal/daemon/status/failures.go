package status

import (
	"maps"
	"slices"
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

// noteFailure folds repeats into one entry for each class. The caller holds the profile's lock.
func (f *flow) noteFailure(result *loadgen.Result, class, message string) {
	added := failure{f.Target, f.Profile, class, 1, time.Now(), f.Replica, result.Status, message, result.RequestID}
	if before := f.profile.failures[class]; added.At.Sub(before.At) < span {
		added.Count += before.Count
	}
	f.profile.failures[class] = added
}

// latestFailures is newest first.
func latestFailures(targets []targetView) []failure {
	found := []failure{}
	for _, target := range targets {
		for _, shared := range target.profiles {
			shared.mu.Lock()
			found = slices.AppendSeq(found, maps.Values(shared.failures))
			shared.mu.Unlock()
		}
	}
	slices.SortFunc(found, func(a, b failure) int { return b.At.Compare(a.At) })
	return found[:min(len(found), maxFailures)]
}
