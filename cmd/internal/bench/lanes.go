package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/discovery"
	"github.com/llmload/llmload/loadgen"
)

// endpoint is a target, or one replica of it.
type endpoint struct {
	target  *config.Target
	replica loadgen.Replica
}

// lane is one profile's traffic to one endpoint.
type lane struct {
	endpoint
	profile *loadgen.Profile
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

func profileName(p *loadgen.Profile) string { return p.Name }

func targetName(t *config.Target) string { return t.Name }

func lanesOf(profiles []*loadgen.Profile, endpoints []endpoint) []lane {
	var lanes []lane
	for _, profile := range profiles {
		for _, to := range endpoints {
			if profile.Targets == nil || slices.Contains(profile.Targets, to.target.Name) {
				lanes = append(lanes, lane{to, profile})
			}
		}
	}
	return lanes
}

// chooseLanes returns the lanes of the stages.
func (b *Bench) chooseLanes(endpoints []endpoint) ([]lane, error) {
	profiles, err := chosen("profile", b.config.Profiles, b.plan.Profiles, profileName)
	return lanesOf(slices.DeleteFunc(profiles, func(p *loadgen.Profile) bool { return !b.plan.Measures(p.Name) }), endpoints), err
}

const discoveryTimeout = 15 * time.Second

// findEndpoints resolves a target's replicas once. A run whose servers change would measure nothing in particular.
func (b *Bench) findEndpoints(ctx context.Context, target *config.Target) ([]endpoint, error) {
	if target.Discovery == nil {
		return []endpoint{{target: target}}, nil
	}
	watcher, err := discovery.New(target.Name, *target.Discovery, b.options.Log)
	if err != nil {
		return nil, fmt.Errorf("discovering the replicas of target %q: %w", target.Name, err)
	}
	found := make(chan []discovery.Replica, 1)
	watcher.Run(func(replicas []discovery.Replica) {
		if len(replicas) > 0 && len(found) == 0 {
			found <- replicas
		}
	})
	defer watcher.Stop()
	select {
	case replicas := <-found:
		endpoints := make([]endpoint, len(replicas))
		for i, replica := range replicas {
			endpoints[i] = endpoint{target, loadgen.Replica{Name: replica.Name, Address: replica.Address}}
		}
		return endpoints, nil
	case <-time.After(discoveryTimeout):
		return nil, fmt.Errorf("found no replica of target %q in %s; check its discovery block", target.Name, discoveryTimeout)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
