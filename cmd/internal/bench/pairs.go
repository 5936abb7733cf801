package bench

import (
	"fmt"
	"slices"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// endpoint is a target, or one replica of it.
type endpoint struct {
	target  *config.Target
	replica loadgen.Replica
}

// pair is one profile's traffic to one endpoint.
type pair struct {
	endpoint
	profile *loadconfig.Profile
}

// chosen returns the items that are named, or all if none is.
func chosen[T any](kind string, items []T, names []string, nameOf func(*T) string) ([]*T, error) {
	var all []string
	var picked []*T
	for i := range items {
		all = append(all, nameOf(&items[i]))
		if len(names) == 0 || slices.Contains(names, all[i]) {
			picked = append(picked, &items[i])
		}
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("there is no %s named %q; the config has %q", kind, name, all)
		}
	}
	return picked, nil
}

func profileName(p *loadconfig.Profile) string { return p.Name }

func targetName(t *config.Target) string { return t.Name }

func pairsOf(profiles []*loadconfig.Profile, endpoints []endpoint) []pair {
	var pairs []pair
	for _, profile := range profiles {
		for _, to := range endpoints {
			if profile.Targets == nil || slices.Contains(profile.Targets, to.target.Name) {
				pairs = append(pairs, pair{to, profile})
			}
		}
	}
	return pairs
}

// choosePairs returns the pairs of the stages.
func (b *Bench) choosePairs(endpoints []endpoint) ([]pair, error) {
	profiles, err := chosen("profile", b.config.Profiles, b.plan.Profiles, profileName)
	measured := slices.DeleteFunc(profiles, func(p *loadconfig.Profile) bool { return !b.plan.Measures(p.Name) })
	return pairsOf(measured, endpoints), err
}
