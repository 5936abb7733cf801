package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/loadgen"
)

const (
	maxFailures = 30
	// maxKeptFailures bounds a profile's entries, since models and replicas come and go.
	maxKeptFailures = 1024
	// More flows than this that fail alike share one row, which leaves room for other targets' rows.
	maxFlowsApart = 3
	// maxCountedApart is how many of those the row gives a count for.
	maxCountedApart = 8
)

// These stand beside the classes of loadgen.
const (
	classWrongAnswer = "wrong answer"
	classOwnTrouble  = "llmload's own trouble"
)

type failureKey struct{ replica, model, class string }

// failure is the latest of a run of failures of one class, in one flow.
type failure struct {
	Target    string    `json:"target"`
	Profile   string    `json:"profile"`
	Replica   string    `json:"replica"`
	Model     string    `json:"model"`
	Class     string    `json:"class"`
	Count     int       `json:"count"`
	At        time.Time `json:"at"`
	Status    int       `json:"status"`
	Message   string    `json:"message"`
	RequestID string    `json:"requestId"`
	// Tone is unknown once the verdict no longer holds it against the target.
	Tone  string `json:"tone"`
	first time.Time
}

// failureRow is one flow's failures, or those of many that fail alike.
type failureRow struct {
	failure
	// Key stays the same from one view to the next.
	Key   string `json:"key"`
	Where string `json:"where"`
	// Each has the counts of many flows.
	Each string `json:"each"`
	// Like is the query for a kept request like it.
	Like map[string]string `json:"like"`
}

func newestFirst(a, b failure) int {
	return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Replica, b.Replica))
}

// noteFailure folds repeats into one entry for each flow and class. The caller holds the profile's lock.
func (f *flow) noteFailure(result *loadgen.Result, class, message string) {
	added := failure{
		Target:    f.Target,
		Profile:   f.Profile,
		Replica:   f.Replica,
		Model:     f.Model,
		Class:     class,
		Count:     1,
		At:        time.Now(),
		Status:    result.Status,
		Message:   message,
		RequestID: result.RequestID,
		first:     time.Now(),
	}
	kept, key := f.profile.failures, failureKey{f.Replica, f.Model, class}
	// A probe that is rarer than the span is still in one run.
	if before, ok := kept[key]; ok && (added.At.Sub(before.At) < span || f.pulse.failed.run > 1) {
		added.Count, added.first = before.Count+1, before.first
	}
	kept[key] = added
	if len(kept) > maxKeptFailures {
		for _, old := range slices.SortedFunc(maps.Values(kept), newestFirst)[maxKeptFailures*3/4:] {
			delete(kept, failureKey{old.Replica, old.Model, old.Class})
		}
	}
}

// latestFailures puts first those that still count, and keeps rows in place while they repeat.
func (p *Page) latestFailures(targets []judged) []failureRow {
	rows := []failureRow{}
	for _, target := range targets {
		for _, shared := range target.profiles {
			shared.mu.Lock()
			kept := slices.Collect(maps.Values(shared.failures))
			shared.mu.Unlock()
			troubled := troubledFlows(inProfile(target.readings, shared.profile))
			for i, one := range kept {
				kept[i].Tone = target.toneOfFailure(one, p.clockAt(one.At), troubled[flowName{one.Replica, one.Model}])
			}
			rows = append(rows, foldFailures(kept)...)
		}
	}
	isPast := func(row failureRow) bool { return row.Tone == toneUnknown }
	slices.SortFunc(rows, func(a, b failureRow) int {
		switch {
		case isPast(a) && isPast(b):
			return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.Key, b.Key))
		case isPast(a):
			return 1
		case isPast(b):
			return -1
		}
		return cmp.Or(b.first.Compare(a.first), cmp.Compare(a.Key, b.Key))
	})
	return rows[:min(len(rows), maxFailures)]
}

func troubledFlows(readings []reading) map[flowName][]symptom {
	troubled := make(map[flowName][]symptom)
	for _, r := range readings {
		if len(r.symptoms) > 0 && r.symptoms[0].health.isTrouble() {
			troubled[flowName{r.flow.Replica, r.flow.Model}] = r.symptoms
		}
	}
	return troubled
}

// toneOfFailure is that of the target's finding, if the failure is part of one of its flow's symptoms.
func (t judged) toneOfFailure(failed failure, at time.Duration, symptoms []symptom) string {
	isOfItsKind := func(h health) bool { return healthLooks[h].kept == keptKind(failed.Class) }
	if slices.ContainsFunc(symptoms, func(s symptom) bool { return isOfItsKind(s.health) && s.since <= at }) {
		return cmp.Or(t.verdict.toneOf(isOfItsKind), toneUnknown)
	}
	return toneUnknown
}

func keptQuery(f loadgen.Flow) map[string]string {
	return map[string]string{"target": f.Target, "replica": f.Replica, "profile": f.Profile, "model": f.Model}
}

func keptKind(class string) string {
	if class == classWrongAnswer {
		return "wrong"
	}
	return "failed"
}

// foldFailures takes a profile's entries. Those of a past incident are not added to the present one's.
func foldFailures(kept []failure) (rows []failureRow) {
	type kind struct {
		class  string
		recent bool
	}
	byKind := make(map[kind][]failure)
	for _, entry := range kept {
		k := kind{entry.Class, time.Since(entry.At) < span}
		byKind[k] = append(byKind[k], entry)
	}
	for k, alike := range byKind {
		if len(alike) > maxFlowsApart {
			row := rowOf(alike)
			row.Key += fmt.Sprint(k.recent)
			rows = append(rows, row)
			continue
		}
		for i := range alike {
			rows = append(rows, rowOf(alike[i:i+1]))
		}
	}
	return rows
}

func rowOf(alike []failure) failureRow {
	row := failureRow{failure: slices.MinFunc(alike, newestFirst)}
	row.Like = keptQuery(loadgen.Flow{Target: row.Target, Profile: row.Profile, Replica: row.Replica, Model: row.Model})
	row.Like["kind"] = keptKind(row.Class)
	if row.Class != classWrongAnswer && row.Class != classOwnTrouble {
		row.Like["class"] = row.Class
	}
	models, replicas := make(map[string]bool), make(map[string]bool)
	row.Count = 0
	for _, one := range alike {
		models[one.Model], replicas[one.Replica] = true, true
		row.Count += one.Count
		if one.Tone != toneUnknown {
			row.Tone = one.Tone
		}
		if one.first.Before(row.first) {
			row.first = one.first
		}
	}
	model, replica := row.Model, row.Replica
	if len(models) > 1 {
		model = sayCount(len(models), "model")
	}
	if len(replicas) > 1 {
		replica = sayCount(len(replicas), "replica")
	}
	row.Where = joinSome(" · ", row.Target, model, replica, row.Profile)
	if len(alike) == 1 {
		row.Key = row.Where + row.Class
		return row
	}
	row.Key = joinSome("\n", row.Target, row.Profile, row.Class)
	row.Each = countEach(alike, len(models) > 1, len(replicas) > 1)
	return row
}

func countEach(alike []failure, byModel, byReplica bool) string {
	slices.SortFunc(alike, func(a, b failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Replica, b.Replica))
	})
	var each []string
	for _, one := range alike[:min(len(alike), maxCountedApart)] {
		if !byModel {
			one.Model = ""
		}
		if !byReplica {
			one.Replica = ""
		}
		each = append(each, fmt.Sprintf("%s: %d", cmp.Or(joinSome(" on ", one.Model, one.Replica), "unnamed"), one.Count))
	}
	if more := len(alike) - len(each); more > 0 {
		each = append(each, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(each, " · ")
}

// joinSome leaves out the parts that are empty.
func joinSome(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
