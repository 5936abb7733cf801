package loadgen

import (
	"context"
	"fmt"
	"time"
)

// ModelList is what a target with models: all makes of one server's list.
type ModelList struct {
	// Batch has the models among which a batch shares its load: those that speak the target's API, less any
	// adapters, unless there are no others. Steady traffic goes to the Others too.
	Batch, Others []string
	Unprobed      []Unprobed
}

// ListModels asks a server for its models, unless an earlier batch has. Its error is fit to show.
func (e *Engine) ListModels(ctx context.Context, plan *Plan, target string, at Replica) (list ModelList, _ error) {
	to := plan.targets[target]
	if to == nil || !to.Models.All() || len(to.recipes) == 0 {
		return list, fmt.Errorf("no profile sends to all models of a target named %q", target)
	}
	e.mu.Lock()
	e.batchPlan = plan
	via := route{recipe: to.firstRecipe(), replica: rosterOf(e.batchRosters, target).replica(to, at)}
	e.mu.Unlock()
	chosen, err := e.batchLineup(ctx, via)
	if err != nil {
		return list, explainUnresolved(via, err)
	}
	list.Batch, list.Unprobed = namesOf(chosen.forBatch()), chosen.left
	list.Others = namesOf(chosen.embedders)
	if len(chosen.own) > 0 {
		list.Others = append(list.Others, namesOf(chosen.adapters)...)
	}
	return list, nil
}

// batchLineup keeps to the first list that has a model: a run whose models change would measure nothing in particular.
func (e *Engine) batchLineup(ctx context.Context, via route) (lineup, error) {
	offers, _ := via.replica.catalogue.current()
	if known := lineupOf(via.recipe.target, offers, maxModels); len(known.forBatch()) > 0 {
		return known, nil
	}
	_, err := resolve(ctx, via, time.Time{}, e.steady.watchdog)
	offers, _ = via.replica.catalogue.current()
	if found := lineupOf(via.recipe.target, offers, maxModels); len(found.forBatch()) > 0 {
		return found, nil
	}
	return lineup{}, err
}

func (l lineup) forBatch() []offer {
	if len(l.own) > 0 {
		return l.own
	}
	return l.adapters
}

func namesOf(offers []offer) (names []string) {
	for _, o := range offers {
		names = append(names, o.Name)
	}
	return names
}
