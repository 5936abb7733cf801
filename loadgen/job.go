package loadgen

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/datasets"
)

// job is what a lane does under one version of the config. Its methods need the lane's lock.
type job struct {
	route    *route
	replica  *replica
	schedule *schedule
	// maxInFlight is zero for no limit.
	maxInFlight int
	warmUntil   time.Time

	// flows has one for each model in use.
	flows []*flow
	// unlisted keeps the errors from before the server listed a model on show.
	unlisted *flow
	retired  bool
}

// flow is a job's traffic to one model. Its recorder closes when the last holder lets go.
type flow struct {
	model    string
	recorder Recorder
	source   *datasets.Source
	holders  int
	// weight is the model's share, and credit how far it is behind that.
	weight, credit float64
	// used says that a send has been counted here.
	used atomic.Bool
}

func (f *flow) release() {
	if f.holders--; f.holders == 0 {
		f.recorder.Close()
	}
}

func (j *job) listsModel() bool { return j.route.target.Model == "" && len(j.route.target.Models) == 0 }

func (j *job) open(l *lane) {
	weights, total := j.route.target.Models, 0.0
	if j.listsModel() {
		model, _ := j.replica.listing.known()
		weights = map[string]float64{model: 1}
	} else if len(weights) == 0 {
		weights = map[string]float64{j.route.target.Model: 1}
	}
	for _, weight := range weights {
		total += weight
	}
	for _, model := range slices.Sorted(maps.Keys(weights)) {
		j.flows = append(j.flows, j.openFlow(l, model, weights[model]/total))
	}
}

func (j *job) openFlow(l *lane, model string, weight float64) *flow {
	described := j.route.flow
	described.Replica, described.Model = j.replica.Name, model
	if s := j.schedule; s.pacer != nil {
		described.Rate = func() float64 { return weight * s.pacer.rateAt(time.Since(s.start)) }
	}
	// Listed models share one source, so that a server cannot make their number grow.
	if j.listsModel() {
		model = ""
	}
	return &flow{model: described.Model, recorder: l.observer.Open(described), source: l.site.source(j.route.profile, model), holders: 1, weight: weight}
}

// pick holds the flow that is furthest behind its share, which spreads the models evenly in time.
func (j *job) pick() *flow {
	best := j.flows[0]
	for _, f := range j.flows {
		if f.credit += f.weight; f.credit > best.credit {
			best = f
		}
	}
	best.credit--
	best.holders++
	return best
}

// adopt holds the flow of the model that the server has listed, which from now on is the job's only one.
func (j *job) adopt(l *lane, model string) *flow {
	old := j.flows[0]
	switch {
	case old.model == model:
		old.holders++
		return old
	case j.retired:
		last := j.openFlow(l, model, 1)
		last.recorder.Retire()
		return last
	}
	j.flows[0] = j.openFlow(l, model, 1)
	old.recorder.Retire()
	if old.model == "" && old.used.Load() {
		j.unlisted = old
	} else {
		old.release()
	}
	j.flows[0].holders++
	return j.flows[0]
}

func (j *job) retire() {
	j.retired = true
	for _, f := range j.flows {
		f.recorder.Retire()
		f.release()
	}
	if j.unlisted != nil {
		j.unlisted.release()
	}
}
