package loadgen

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/pace"
)

// absenceTime is how long a target, a replica or a profile is remembered after it has gone, beyond its
// last request. A failing readiness probe takes a replica out and puts it back, with all its load still on it.
const absenceTime = 2 * admit.MaxWait

// roster has one target's replicas, senders and budget, and outlasts reloads. Engine.mu guards it.
type roster struct {
	budget  admit.Budget
	backoff *config.Backoff
	// found has a discovered target's replicas, in all shards.
	found    []Replica
	replicas map[string]*replica
	senders  map[senderKey]*sender
	sources  map[sourceKey]*datasets.Source
}

type senderKey struct {
	replica, profile string
}

// sourceKey keeps sources apart by model, since each steers by its model's tokenizer.
type sourceKey struct {
	profile, model, baseline string
	dataset                  *datasets.Dataset
	// replica is set only for sessions, which must stay with the cache that they have filled.
	replica string
}

func rosterOf(all map[string]*roster, target string) *roster {
	if all[target] == nil {
		all[target] = &roster{
			replicas: make(map[string]*replica),
			senders:  make(map[senderKey]*sender),
			sources:  make(map[sourceKey]*datasets.Source),
		}
	}
	return all[target]
}

// limit gives this process its share of the target's budget.
func (r *roster) limit(to *target, share float64) {
	r.backoff = to.Backoff
	perSecond := admit.Cost{
		admit.Tokens: to.Budget.TokensPerHour * share / time.Hour.Seconds(),
		admit.Money:  to.Budget.DailyCost() * share / config.Day.Seconds(),
	}
	r.budget.Configure(perSecond, cmp.Or(to.heartbeat(), config.DefaultHeartbeat), time.Now())
}

// replica returns the state of a server, which starts afresh when its URL changes.
func (r *roster) replica(of *target, found Replica) *replica {
	endpoints := of.Endpoints(found.Address)
	known := r.replicas[found.Name]
	if known == nil || known.endpoints.Request.String() != endpoints.Request.String() {
		known = newReplica(found.Name, endpoints)
		_, known.rank = of.cutRank(found.Name)
		r.replicas[found.Name] = known
	} else if !known.left.IsZero() {
		known.arrived, known.left = time.Now(), time.Time{}
		known.doubtModel()
	}
	return known
}

// assign has a sender send recipe to a replica, from its next send on.
func (r *roster) assign(s *sender, recipe *recipe, to *replica, warmup time.Duration, maxInFlight int) {
	weights, total := recipe.target.Models, 0.0
	if len(weights) == 0 {
		listed, _ := to.knownModel()
		weights = map[string]float64{cmp.Or(recipe.target.Model, listed): 1}
	}
	for _, weight := range weights {
		total += weight
	}
	var next []*openFlow
	for _, model := range slices.Sorted(maps.Keys(weights)) {
		key := sourceKey{
			profile:  recipe.profile.Name,
			model:    model,
			baseline: recipe.target.Baseline,
			dataset:  recipe.profile.dataset,
		}
		if recipe.profile.Dataset.IsSession() {
			key.replica = to.name
		}
		if recipe.target.ListsModel() {
			key.model = "" // so that a server cannot make their number grow
		}
		if r.sources[key] == nil {
			r.sources[key] = key.dataset.NewSource()
		}
		next = append(next, &openFlow{
			route:     route{recipe: recipe, replica: to},
			model:     model,
			source:    cmp.Or(s.group.ownSource, r.sources[key]),
			warmUntil: to.arrived.Add(warmup),
			weight:    weights[model] / total,
		})
	}
	s.recipe, s.replica = recipe, to
	s.maxInFlight.Store(int64(maxInFlight))
	s.demand = demandOf(recipe, s.schedule, next)
	s.gate.Open(s.demand.Mean)
	s.mix.replace(next, s.schedule.rate(), s.schedule.turns)
}

// reconcile gives each of the target's replicas in this shard a sender for each profile, and stops the others.
func (r *roster) reconcile(to *target, steady *senderGroup, shard Shard, spread time.Duration) {
	owned, part, share := []Replica{{}}, shard, 1/float64(shard.Count)
	if to.Discovered {
		owned = slices.DeleteFunc(slices.Clone(r.found), func(found Replica) bool {
			server, _ := to.cutRank(found.Name)
			return !shard.Owns(to.Name, server)
		})
		// Replicas come by the hundred, so their first sends take a whole gap.
		part, spread = wholeShard, pace.Never
		if len(owned) > 0 {
			share = float64(len(owned)) / float64(len(r.found))
		}
	} else {
		r.found = nil
	}
	r.limit(to, share)
	wanted := make(map[senderKey]bool)
	for _, found := range owned {
		replica := r.replica(to, found)
		replica.keepFindings(to)
		for name, recipe := range to.recipes {
			key := senderKey{found.Name, name}
			wanted[key] = true
			if r.senders[key] == nil {
				r.senders[key] = newSender(steady, &r.budget)
			}
			r.steer(r.senders[key], recipe, replica, part, spread)
		}
	}
	r.keepOnly(wanted)
	r.fitBudget(to)
	maps.DeleteFunc(r.sources, func(key sourceKey, _ *datasets.Source) bool {
		if key.replica != "" && r.replicas[key.replica] == nil {
			return true
		}
		recipe := to.recipes[key.profile]
		modelGone := key.model != to.Model && to.Models[key.model] == 0
		return recipe == nil || recipe.profile.dataset != key.dataset || key.baseline != to.Baseline || modelGone
	})
}

// steer points a steady sender at a recipe. Its pace carries on unless the load itself has changed.
func (r *roster) steer(s *sender, recipe *recipe, to *replica, part Shard, spread time.Duration) {
	if s.recipe != nil && s.replica == to && s.recipe.same(recipe) {
		return
	}
	if s.recipe == nil || !samePace(s.recipe.profile, recipe.profile) {
		if s.recipe != nil {
			s.schedule.halt()
		}
		stream := hashOf(recipe.target.Name, to.name, recipe.profile.Name)
		s.schedule = steadySchedule(recipe.profile, part, stream, spread, s.schedule, s.recipe == nil)
		defer func() { go s.follow(s.schedule) }()
	}
	r.assign(s, recipe, to, recipe.target.Warmup, s.schedule.maxInFlight(recipe.profile.Load, part))
}

func samePace(a, b *profile) bool {
	load := a.Load
	if load.Kind() != config.LoadConcurrency {
		load.MaxInFlight = b.Load.MaxInFlight
	}
	return a == b || reflect.DeepEqual(load, b.Load) && a.trace.digest == b.trace.digest
}

// keepOnly stops the other senders, and forgets those that have long been stopped, with their replicas.
func (r *roster) keepOnly(wanted map[senderKey]bool) {
	inUse := make(map[string]bool)
	for key, s := range r.senders {
		switch {
		case !wanted[key] && s.recipe != nil:
			s.stop()
		case !wanted[key] && !s.gate.Below(1):
			s.stopped = time.Now()
		case !wanted[key] && time.Since(s.stopped) > absenceTime:
			delete(r.senders, key)
			continue
		}
		inUse[key.replica] = inUse[key.replica] || wanted[key]
	}
	for name, replica := range r.replicas {
		if used, remembered := inUse[name]; !remembered {
			delete(r.replicas, name)
		} else if !used && replica.left.IsZero() {
			replica.left = time.Now()
		}
	}
}
