package bench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
)

// accuracyPasses sends each accuracy dataset once to each target, shared among its replicas.
// Targets that share a load serve the same model, so the first stands for all.
func (b *Bench) accuracyPasses(endpoints []endpoint) ([]stage, error) {
	var passes []stage
	for _, accuracy := range b.plan.Accuracy {
		profiles, err := chosen("profile", b.config.Profiles, []string{accuracy.Profile}, profileName)
		if err != nil {
			return nil, fmt.Errorf("accuracy: %w", err)
		}
		dataset, pairs := b.prepared.Dataset(accuracy.Profile), pairsOf(profiles, endpoints)
		load, endsItself := ownLoad(profiles[0])
		requests := cmp.Or(accuracy.Requests, dataset.Len()*max(1, accuracy.Repeats))
		whole := offer{load: load, measured: plan.Span{Requests: requests}}
		switch {
		case len(profiles[0].Checks)+len(dataset.DefaultChecks()) == 0:
			return nil, fmt.Errorf("accuracy: profile %q has no checks", accuracy.Profile)
		case whole.measured.Requests == 0:
			return nil, fmt.Errorf("accuracy: the dataset of profile %q is generated, so set requests",
				accuracy.Profile)
		case endsItself:
			return nil, fmt.Errorf("accuracy: profile %q needs a rate or a concurrency, not stages or a trace",
				accuracy.Profile)
		case len(pairs) == 0:
			return nil, fmt.Errorf("accuracy: profile %q sends to none of the chosen targets", accuracy.Profile)
		}
		var offers []offer
		for _, target := range b.targets {
			replicas := slices.DeleteFunc(slices.Clone(pairs), func(l pair) bool { return l.target != target })
			if len(offers) == 0 || !b.plan.ShareLoad {
				offers = append(offers, divide(whole, replicas, true)...)
			}
		}
		for i := range offers {
			offers[i].warmup = plan.Span{}
		}
		passes = append(passes, b.stageOf(offers))
	}
	return passes, nil
}
