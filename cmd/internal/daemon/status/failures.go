package status

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen"
)

const (
	maxFailures = 30
	// maxKeptFailures bounds a profile's entries, since models come and go.
	maxKeptFailures = 1024
	// More models than this that fail alike share one row, which leaves room for other targets' rows.
	maxModelsApart = 3
)

type failureKey struct{ model, class string }

// failure is the latest of a run of failures of one class, of one model in one profile on one target.
type failure struct {
	Target  string `json:"target"`
	Profile string `json:"profile"`
	Model   string `json:"model"`
	// OtherModels counts those whose failures are in Count too.
	OtherModels int       `json:"otherModels"`
	Class       string    `json:"class"`
	Count       int       `json:"count"`
	At          time.Time `json:"at"`
	Replica     string    `json:"replica"`
	Status      int       `json:"status"`
	Message     string    `json:"message"`
	RequestID   string    `json:"requestId"`
}

func newestFirst(a, b failure) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Model, b.Model)) }

// noteFailure folds repeats into one entry for each model and class. The caller holds the profile's lock.
func (f *flow) noteFailure(result *loadgen.Result, class, message string) {
	added := failure{
		Target:    f.Target,
		Profile:   f.Profile,
		Model:     f.Model,
		Class:     class,
		Count:     1,
		At:        time.Now(),
		Replica:   f.Replica,
		Status:    result.Status,
		Message:   message,
		RequestID: result.RequestID,
	}
	kept, key := f.profile.failures, failureKey{f.Model, class}
	if before := kept[key]; added.At.Sub(before.At) < span {
		added.Count += before.Count
	}
	kept[key] = added
	if len(kept) > maxKeptFailures {
		oldest := slices.MaxFunc(slices.Collect(maps.Values(kept)), newestFirst)
		delete(kept, failureKey{oldest.Model, oldest.Class})
	}
}

// latestFailures is newest first.
func latestFailures(targets []targetView) []failure {
	found := []failure{}
	for _, target := range targets {
		for _, shared := range target.profiles {
			shared.mu.Lock()
			kept := slices.Collect(maps.Values(shared.failures))
			shared.mu.Unlock()
			found = append(found, foldModels(kept)...)
		}
	}
	slices.SortFunc(found, newestFirst)
	return found[:min(len(found), maxFailures)]
}

// foldModels takes a profile's entries. Those of a past incident are not added to the present one's.
func foldModels(kept []failure) (rows []failure) {
	type kind struct {
		class  string
		recent bool
	}
	byKind := make(map[kind][]failure)
	for _, entry := range kept {
		k := kind{entry.Class, time.Since(entry.At) < span}
		byKind[k] = append(byKind[k], entry)
	}
	for _, alike := range byKind {
		if len(alike) <= maxModelsApart {
			rows = append(rows, alike...)
			continue
		}
		slices.SortFunc(alike, newestFirst)
		row := alike[0]
		for _, other := range alike[1:] {
			row.Count += other.Count
			row.OtherModels++
		}
		rows = append(rows, row)
	}
	return rows
}
