package loadgen

import (
	"net/http"
	"slices"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file is what requests teach of a server, and how that shapes the next ones.

// findings are those of one profile about one model on one replica.
type findings struct {
	model   string
	learner *learn.Learner
	sights  sights
	stamps  stamps
}

// findingsKey has no model if the server names it, so that a server cannot make their number grow.
type findingsKey struct{ profile, hash, model string }

// findingsOf starts afresh when the traffic or the model has changed.
func (r *replica) findingsOf(of *spec, model string) *findings {
	key := findingsKey{profile: of.profile.Name, hash: of.flow.Hash}
	if !of.target.listsModel() {
		key.model = model
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.findings[key]; known == nil || known.model != model {
		r.findings[key] = &findings{model: model, learner: learn.New()}
	}
	return r.findings[key]
}

func (r *replica) keepFindings(specs map[string]*spec) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.findings {
		if of := specs[key.profile]; of == nil || of.flow.Hash != key.hash {
			delete(r.findings, key)
		}
	}
}

// adapt takes out of the request what the server is known or suspected to refuse.
func (r *request) adapt(now time.Time) {
	r.trial = r.findings.learner.Plan(r.spec.encoder.Extras(&r.prompt), now)
	r.Without = (r.trial.Without & r.findings.learner.Missing()).Names()
	if r.trial.Without.Has(learn.SmallCap) {
		r.prompt.MaxTokens = r.prompt.LargerCap
	}
}

func (r *request) lacksUsageForNow() bool {
	return r.trial.Without.Has(learn.StreamUsage) && !r.findings.learner.Missing().Has(learn.StreamUsage)
}

// teach tells the findings how the request fared. A refusal is then in doubt until its cause is known.
func (r *request) teach(reply *wire.Reply) {
	learner, now := r.findings.learner, time.Now()
	switch {
	case r.Outcome == Success, r.cached, reply.Fault == wire.Starved:
		learner.Served(r.trial, learn.Reply{
			Useless:  r.look(reply),
			Alarming: slices.Contains(r.Checks, datasets.Fail),
		}, now)
	case r.wasRefused():
		r.doubt, r.Doubted = learner.Refused(r.trial, now), true
		r.recorder.Doubted()
	case r.Outcome == Failure:
		learner.Failed()
		return
	default:
		return
	}
	r.Unsettled = learner.Searching()
}

func (r *request) wasRefused() bool {
	switch r.Class {
	case ClassClientError:
		return r.Status == http.StatusBadRequest || r.Status == http.StatusUnprocessableEntity
	case ClassStreamError:
		return r.Outputs == 0
	case ClassServerError:
		// Some servers say so with a 500. Once they have taken the same request, that is a plain failure.
		return r.trial.Novel && (r.Status == http.StatusInternalServerError || r.Status == http.StatusNotImplemented)
	default:
		return false
	}
}

// settleDoubt waits for later requests to show whose fault the refusal was, unless no more will come.
func (r *request) settleDoubt(stop <-chan struct{}) {
	var cause learn.Extras
	var known bool
	select {
	case cause, known = <-r.doubt:
	case <-stop:
	case <-r.retired:
	}
	if !known {
		select {
		case cause, known = <-r.doubt: // it may have come at the same time
		default:
		}
	}
	switch {
	case cause != 0:
		r.excuse("the server does not take " + cause.String() + ", so llmload does without")
		r.Refused, r.Unsettled = cause.String(), true
	case !known && r.endless:
		r.excuse("sending stopped before llmload had found what the server does not take")
	}
}

// excuse makes a Failure no longer the server's.
func (r *request) excuse(why string) {
	r.Outcome, r.Class, r.Message = Incomplete, "", why+": "+r.Message
}
