package loadgen

import (
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/gateway"
	"github.com/llmload/llmload/loadgen/internal/learn"
)

// findings are what the requests of one profile have shown of one model on one replica.
type findings struct {
	model   string
	learner *learn.Learner
	sights  sights
	stamps  stamps
	adapter datasets.AdapterCheck
}

// findingsKey has no model if the server names it, so that a server cannot make their number grow.
type findingsKey struct{ profile, hash, model string }

// findingsOf starts afresh when the traffic or the model has changed.
func (r *replica) findingsOf(of *recipe, model string) *findings {
	key := findingsKey{profile: of.profile.Name, hash: of.work}
	if !of.target.ListsModel() {
		key.model = model
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.findings[key]; known == nil || known.model != model {
		r.findings[key] = &findings{model: model, learner: learn.New()}
	}
	return r.findings[key]
}

// namesKey has no profile, so that an edit to one does not make a spare the usual model. A new baseline does.
type namesKey struct{ model, baseline string }

func (r *replica) servedNamesOf(of *target, model string) *gateway.Names {
	key := namesKey{model: model, baseline: of.Baseline}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.servedNames[key] == nil {
		if of.ListsModel() {
			clear(r.servedNames) // so that a server cannot make their number grow
		}
		r.servedNames[key] = new(gateway.Names)
	}
	return r.servedNames[key]
}

// keepFindings forgets those of what the target no longer has. listed has the models that it takes from lists.
func (r *replica) keepFindings(to *target, listed *modelLedger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.servedNames {
		configured := to.ListsModel() || key.model == to.Model || to.Models[key.model] > 0 || listed.knows(key.model)
		if !configured || key.baseline != to.Baseline {
			delete(r.servedNames, key)
		}
	}
	for key := range r.findings {
		unlisted := to.Models.All() && !listed.knows(key.model)
		if of := to.recipeOf(key.profile); of == nil || of.work != key.hash || unlisted {
			delete(r.findings, key)
		}
	}
}
