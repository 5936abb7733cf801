package loadgen

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/pace"
)

// absenceTime is how long a target, a replica or a profile is remembered after it has gone, beyond its
// last request. A failing readiness probe takes a replica out and puts it back, with all its load still on it.
const absenceTime = 2 * admit.MaxWait

// traffic is all that goes to one target, and outlasts reloads. Engine.mu guards it.
type traffic struct {
	budget  admit.Budget
	backoff *Backoff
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
}

func trafficOf(all map[string]*traffic, target string) *traffic {
	if all[target] == nil {
		all[target] = &traffic{replicas: make(map[string]*replica), senders: make(map[senderKey]*sender), sources: make(map[sourceKey]*datasets.Source)}
	}
	return all[target]
}

// limit gives this process its share of the target's budget.
func (t *traffic) limit(to *target, share float64) {
	t.backoff = to.Backoff
	t.budget.Configure(to.Budget.perSecond(share), cmp.Or(to.Backoff.heartbeat(), defaultHeartbeat), time.Now())
}

// replica returns the state of a server, which starts afresh when its URL changes.
func (t *traffic) replica(of *target, found Replica) *replica {
	endpoints := of.endpoints(found.Address)
	known := t.replicas[found.Name]
	if known == nil || known.endpoints.Request.String() != endpoints.Request.String() {
		known = newReplica(found.Name, endpoints)
		_, known.rank = of.cutRank(found.Name)
		t.replicas[found.Name] = known
	} else if !known.left.IsZero() {
		known.arrived, known.left = time.Now(), time.Time{}
		known.doubtModel()
	}
	return known
}

// assign has a sender send spec to a replica, from its next send on.
func (t *traffic) assign(s *sender, spec *spec, to *replica, warmup time.Duration, maxInFlight int) {
	weights, total := spec.target.Models, 0.0
	if len(weights) == 0 {
		listed, _ := to.knownModel()
		weights = map[string]float64{cmp.Or(spec.target.Model, listed): 1}
	}
	for _, weight := range weights {
		total += weight
	}
	var next []*flow
	for _, model := range slices.Sorted(maps.Keys(weights)) {
		key := sourceKey{spec.profile.Name, model, spec.target.Baseline, spec.profile.dataset}
		if spec.target.listsModel() {
			key.model = "" // so that a server cannot make their number grow
		}
		if t.sources[key] == nil {
			t.sources[key] = key.dataset.NewSource()
		}
		next = append(next, &flow{spec: spec, replica: to, model: model, source: cmp.Or(s.ownSource, t.sources[key]), warmUntil: to.arrived.Add(warmup), weight: weights[model] / total})
	}
	s.spec, s.replica = spec, to
	s.maxInFlight.Store(int64(maxInFlight))
	s.gate.Open(spec.meanCost())
	s.flows.replace(next, s.schedule.rate())
}

// reconcile gives each of the target's replicas in this shard a sender for each profile, and stops the others.
func (t *traffic) reconcile(to *target, steady *run, shard Shard, spread time.Duration) {
	owned, part, share := []Replica{{}}, shard, 1/float64(shard.Count)
	if to.Discovered {
		owned = slices.DeleteFunc(slices.Clone(t.found), func(r Replica) bool {
			server, _ := to.cutRank(r.Name)
			return !shard.Owns(to.Name, server)
		})
		// Replicas come by the hundred, so their first sends take a whole gap.
		if part, spread = wholeShard, pace.Never; len(owned) > 0 {
			share = float64(len(owned)) / float64(len(t.found))
		}
	} else {
		t.found = nil
	}
	t.limit(to, share)
	wanted := make(map[senderKey]bool)
	for _, found := range owned {
		replica := t.replica(to, found)
		replica.keepFindings(to.specs)
		for name, spec := range to.specs {
			key := senderKey{found.Name, name}
			if wanted[key] = true; t.senders[key] == nil {
				t.senders[key] = newSender(steady, &t.budget)
			}
			t.steer(t.senders[key], spec, replica, part, spread)
		}
	}
	t.keepOnly(wanted)
	maps.DeleteFunc(t.sources, func(key sourceKey, _ *datasets.Source) bool {
		spec := to.specs[key.profile]
		return spec == nil || spec.profile.dataset != key.dataset || key.baseline != to.Baseline || key.model != to.Model && to.Models[key.model] == 0
	})
}

// steer points a steady sender at a spec. Its pace carries on unless the load itself has changed.
func (t *traffic) steer(s *sender, spec *spec, to *replica, part Shard, spread time.Duration) {
	if s.spec != nil && s.replica == to && s.spec.same(spec) {
		return
	}
	if s.spec == nil || !samePace(s.spec.profile, spec.profile) {
		if s.spec != nil {
			s.schedule.halt()
		}
		s.schedule = steadySchedule(spec.profile, part, hashOf(spec.target.Name, to.name, spec.profile.Name), spread, s.schedule, s.spec == nil)
		defer func() { go s.follow(s.schedule) }()
	}
	t.assign(s, spec, to, spec.target.Warmup, s.schedule.maxInFlight(spec.profile.Load, part))
}

func samePace(a, b *profile) bool {
	load := a.Load
	if load.Kind() != LoadConcurrency {
		load.MaxInFlight = b.Load.MaxInFlight
	}
	return a == b || reflect.DeepEqual(load, b.Load) && a.trace.digest == b.trace.digest
}

// keepOnly stops the other senders, and forgets those that have long been stopped, with their replicas.
func (t *traffic) keepOnly(wanted map[senderKey]bool) {
	inUse := make(map[string]bool)
	for key, s := range t.senders {
		switch {
		case !wanted[key] && s.spec != nil:
			s.stop()
		case !wanted[key] && !s.gate.Below(1):
			s.stopped = time.Now()
		case !wanted[key] && time.Since(s.stopped) > absenceTime:
			delete(t.senders, key)
			continue
		}
		inUse[key.replica] = inUse[key.replica] || wanted[key]
	}
	for name, replica := range t.replicas {
		if used, remembered := inUse[name]; !remembered {
			delete(t.replicas, name)
		} else if !used && replica.left.IsZero() {
			replica.left = time.Now()
		}
	}
}
