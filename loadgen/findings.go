package loadgen

import (
	"github.com/llmload/llmload/loadgen/internal/learn"
)

// findings are what the requests of one profile have shown of one model on one replica.
type findings struct {
	model   string
	learner *learn.Learner
	sights  sights
	stamps  stamps
}

// findingsKey has no model if the server names it, so that a server cannot make their number grow.
type findingsKey struct{ profile, hash, model string }

// findingsOf starts afresh when the traffic or the model has changed.
func (r *replica) findingsOf(of *recipe, model string) *findings {
	key := findingsKey{profile: of.profile.Name, hash: of.described.Hash}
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

func (r *replica) keepFindings(recipes map[string]*recipe) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key := range r.findings {
		if of := recipes[key.profile]; of == nil || of.described.Hash != key.hash {
			delete(r.findings, key)
		}
	}
}
