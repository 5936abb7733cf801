package loadgen

import (
	"cmp"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/yield"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/pace"
)

// absenceTime is how long a target, a replica or a profile is remembered after it has gone, beyond its
// last request. A failing readiness probe takes a replica out and puts it back, with all its load still on it.
const absenceTime = 2 * admit.MaxWait

// discoveryTime is how long the first answer of discovery may take. It may give none while it finds nothing.
const discoveryTime = 15 * time.Second

// roster has one target's replicas, senders and budget, and outlasts reloads. Engine.mu guards it.
type roster struct {
	budget  admit.Budget
	backoff *config.Backoff
	// found has a discovered target's replicas, in all shards.
	found    []Replica
	replicas map[string]*replica
	senders  map[senderKey]*sender
	sources  map[sourceKey]*datasets.Source
	models   modelLedger
	// listChanged is told when a replica's list of models has. It is nil for batches.
	listChanged func()
	// firstAnswerBy is when discovery will have told of the replicas that were there all along.
	firstAnswerBy time.Time
	// fromZero says that the replicas have just come to a fleet that had none.
	fromZero bool
}

type senderKey struct {
	// model is set only under models: all.
	replica, profile, model string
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
			replicas:      make(map[string]*replica),
			senders:       make(map[senderKey]*sender),
			sources:       make(map[sourceKey]*datasets.Source),
			firstAnswerBy: time.Now().Add(discoveryTime),
		}
	}
	return all[target]
}

// discover takes a new list of replicas.
func (r *roster) discover(found []Replica) {
	r.fromZero = len(r.found) == 0 && time.Now().After(r.firstAnswerBy)
	r.found, r.firstAnswerBy = slices.Clone(found), time.Time{}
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
		if known != nil {
			known.stopListing()
		}
		known = newReplica(found.Name, endpoints, r.listChanged)
		known.inBatch = r.listChanged == nil
		_, known.rank = of.cutRank(found.Name)
		r.replicas[found.Name] = known
	} else if !known.left.IsZero() {
		known.arrived, known.left = time.Now(), time.Time{}
		known.doubtModel()
	}
	return known
}

// assign has a sender send recipe to a replica, from its next send on.
func (r *roster) assign(s *sender, todo duty, to *replica, warmup time.Duration, maxInFlight int) {
	recipe, weights, total := todo.recipe, todo.weights(to), 0.0
	for _, weight := range weights {
		total += weight
	}
	var next []*openFlow
	for _, model := range slices.Sorted(maps.Keys(weights)) {
		listed := todo.offerOf(model)
		flow := &openFlow{
			route:     route{recipe: recipe, replica: to, listed: listed.state},
			model:     model,
			source:    cmp.Or(s.group.ownSource, r.source(recipe, to, model)),
			warmUntil: listed.arrival(to).Add(warmup),
			weight:    weights[model] / total,
		}
		if recipe.profile.isFingerprint() && s.group.steady && r.models.knows(listed.Parent) {
			flow.parent = r.source(recipe, to, listed.Parent)
		}
		next = append(next, flow)
	}
	s.recipe, s.models, s.replica = recipe, todo.models, to
	s.maxInFlight.Store(int64(maxInFlight))
	s.demand = demandOf(recipe, s.schedule, next)
	s.gate.Open(s.demand.Mean)
	s.mix.replace(next, s.schedule.rate(), s.schedule.turns)
}

func (r *roster) source(of *recipe, to *replica, model string) *datasets.Source {
	key := sourceKey{
		profile:  of.profile.Name,
		model:    model,
		baseline: of.target.Baseline,
		dataset:  of.profile.dataset,
	}
	if of.profile.Dataset.IsSession() {
		key.replica = to.name
	}
	if of.target.ListsModel() {
		key.model = "" // so that a server cannot make their number grow
	}
	if r.sources[key] == nil {
		r.sources[key] = key.dataset.NewSource()
	}
	return r.sources[key]
}

// reconcile gives each of the target's replicas in this shard a sender for each profile, and stops the others.
func (r *roster) reconcile(to *target, steady *senderGroup, options *Options, spread time.Duration) {
	shard := options.Shard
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
	var work yield.Work
	for key, todo := range r.duties(to, owned, steady, options.Log) {
		work.Step()
		wanted[key] = true
		if r.senders[key] == nil {
			r.senders[key] = newSender(steady, &r.budget)
		}
		r.steer(key, todo, part, spread)
	}
	r.keepOnly(wanted)
	r.fitBudget(to)
	maps.DeleteFunc(r.sources, func(key sourceKey, _ *datasets.Source) bool {
		if key.replica != "" && r.replicas[key.replica] == nil {
			return true
		}
		recipe := to.recipeOf(key.profile)
		modelGone := key.model != to.Model && to.Models[key.model] == 0 && !r.models.knows(key.model)
		return recipe == nil || recipe.profile.dataset != key.dataset || key.baseline != to.Baseline || modelGone
	})
}

// duties brings the state of each replica up to date, and says what its senders are to send.
func (r *roster) duties(to *target, owned []Replica, steady *senderGroup, log *slog.Logger) map[senderKey]duty {
	duties, models := make(map[senderKey]duty), newCensus()
	limit := min(maxModels, max(1, maxModelsOfFleet/max(1, len(owned))))
	for _, found := range owned {
		replica := r.replica(to, found)
		replica.keepSleep(to, r.fromZero)
		r.keepListing(replica, to, steady)
		maps.Copy(duties, models.dutiesOf(to, replica, limit))
	}
	r.fromZero = false
	r.models.update(to, models, log)
	for _, found := range owned {
		r.replicas[found.Name].keepFindings(to, &r.models)
	}
	return duties
}

// steer gives a steady sender its duty. Its pace carries on unless the load itself has changed.
func (r *roster) steer(key senderKey, todo duty, part Shard, spread time.Duration) {
	s, recipe, to := r.senders[key], todo.recipe, r.replicas[key.replica]
	if s.recipe != nil && s.replica == to && s.recipe.same(recipe) && slices.Equal(s.models, todo.models) {
		return
	}
	if s.recipe == nil || !samePace(s.recipe.profile, recipe.profile) {
		if s.recipe != nil {
			s.schedule.halt()
		}
		stream := hashOf(recipe.target.Name, to.name, recipe.profile.Name+key.model)
		s.schedule = steadySchedule(recipe.profile, part, stream, spread, s.schedule, s.recipe == nil)
		defer func() { go s.follow(s.schedule) }()
	}
	r.assign(s, todo, to, recipe.target.Warmup, s.schedule.maxInFlight(recipe.profile.Load, part))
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
		if !inUse[name] {
			replica.stopListing()
		}
		if used, remembered := inUse[name]; !remembered {
			delete(r.replicas, name)
		} else if !used && replica.left.IsZero() {
			replica.left = time.Now()
		}
	}
}
