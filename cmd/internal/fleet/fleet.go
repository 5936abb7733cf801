// Package fleet turns targets into replicas, tells the engine of them, and has their metrics scraped.
// It takes each reading to the engine and to the collector, and their wishes for one back to the scrapers.
package fleet

import (
	"cmp"
	"log/slog"
	"net/http"
	"reflect"
	"sync"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/fleet/discovery"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen"
)

// Fleet follows the targets of a running engine. End it with Close.
type Fleet struct {
	// Servers keeps their latest readings.
	Servers *collector.Servers

	pool    *scrape.Pool
	engine  *loadgen.Engine
	shard   loadgen.Shard
	log     *slog.Logger
	resized func(flows int)

	mu       sync.Mutex
	targets  Prepared
	profiles int
}

// New returns a Fleet with no targets. resized is told the number of replicas times profiles when that may have
// changed.
func New(engine *loadgen.Engine, shard loadgen.Shard, log *slog.Logger, resized func(flows int)) *Fleet {
	f := &Fleet{
		engine:  engine,
		shard:   shard,
		log:     log,
		resized: resized,
	}
	f.pool = scrape.NewPool(log, f.take)
	f.Servers = collector.NewServers(f.pool.ReadNow)
	return f
}

// Prepared is the targets of a config, with all done that can fail.
type Prepared map[string]*target

// target is what is kept for a target beside its traffic: discovery and server scraping.
type target struct {
	config.Target
	client  *http.Client
	watcher *discovery.Watcher
	// pastErrors are those of the watchers that reloads have replaced.
	pastErrors int64
	// Fleet.mu guards these. Without discovery replicas holds the zero Replica. ranks are counts, by its name.
	replicas []discovery.Replica
	ranks    map[string]int
}

// Prepare starts nothing, and disturbs nothing that runs.
func (f *Fleet) Prepare(wanted []config.Target) (Prepared, error) {
	f.mu.Lock()
	running := f.targets
	f.mu.Unlock()
	targets := make(Prepared, len(wanted))
	for i, settled := range wanted {
		t, err := f.prepare(settled, running[settled.Name])
		if err != nil {
			return nil, settings.UnderItem("targets", i, err)
		}
		targets[t.Name] = t
	}
	return targets, nil
}

// prepare keeps the client and the watcher of old, which may be nil, if their settings are unchanged.
func (f *Fleet) prepare(settled config.Target, old *target) (*target, error) {
	t := &target{Target: settled}
	var err error
	if old != nil && reflect.DeepEqual(old.Target.Target, t.Target.Target) {
		t.client = old.client
	} else {
		t.client, err = loadgen.HTTPClient(t.Target.Target)
	}
	if err != nil {
		return nil, settings.Under("http", err)
	}
	if old != nil && reflect.DeepEqual(old.Discovery, t.Discovery) {
		t.watcher = old.watcher
	} else if t.Discovery != nil {
		t.watcher, err = discovery.New(t.Name, *t.Discovery, f.log)
	}
	if err != nil {
		return nil, settings.Under("discovery", err)
	}
	return t, nil
}

// Commit makes plan the engine's steady traffic, and targets the fleet's.
func (f *Fleet) Commit(plan *loadgen.Plan, targets Prepared, profiles int) {
	f.mu.Lock()
	before := f.targets
	f.engine.Commit(plan)
	for name, t := range targets {
		t.succeed(before[name])
		if t.Ranks != "" || t.watcher != nil && len(t.replicas) > 0 {
			f.engine.SetReplicas(name, t.probed())
		}
		if t.watcher != nil && (before[name] == nil || before[name].watcher != t.watcher) {
			f.watch(name, t.watcher)
		}
	}
	f.targets, f.profiles = targets, profiles
	f.syncServers()
	f.mu.Unlock()
	for name, t := range before {
		t.release(targets[name])
	}
}

// Close stops discovery and scraping. The last figures can still be read. It must not overlap a Commit.
func (f *Fleet) Close() {
	for _, t := range f.targets {
		t.release(nil)
	}
	f.pool.Close()
}

// Target is the state of one target.
type Target struct {
	Name        string
	Labels      map[string]string
	Backends    string
	Replicas    []discovery.Replica
	Discovered  bool
	ScaleToZero bool
	// AllModels says that the models are discovered too. The errors are then those of both.
	AllModels       bool
	Unprobed        []loadgen.Unprobed
	DiscoveryErrors int64
	// DiscoveryError is the latest, unless an answer has come since.
	DiscoveryError string
}

// Targets is in no order.
func (f *Fleet) Targets() (all []Target) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, t := range f.targets {
		models := f.engine.Models(name)
		state := Target{
			Name:            name,
			Labels:          t.Labels,
			Backends:        t.Backends,
			Replicas:        t.replicas,
			Discovered:      t.watcher != nil,
			ScaleToZero:     t.ScaleToZero,
			AllModels:       t.Models.All(),
			Unprobed:        models.Unprobed,
			DiscoveryErrors: models.ListingErrors,
			DiscoveryError:  models.ListingError,
		}
		if state.Discovered {
			state.DiscoveryErrors += t.pastErrors + t.watcher.Errors()
			state.DiscoveryError = cmp.Or(t.watcher.LastError(), models.ListingError)
		}
		all = append(all, state)
	}
	return all
}

// succeed takes over from old, which may be nil. The replicas stay until discovery says otherwise.
func (t *target) succeed(old *target) {
	t.ranks = make(map[string]int)
	if old != nil && t.Ranks != "" && old.URL == t.URL {
		t.ranks = old.ranks
	}
	switch {
	case t.watcher == nil:
		t.replicas = []discovery.Replica{{}}
	case old != nil && old.watcher != nil:
		t.replicas, t.pastErrors = old.replicas, old.pastErrors
		if old.watcher != t.watcher {
			t.pastErrors += old.watcher.Errors()
		}
	}
}

// release ends what successor, which may be nil, has not taken over. Fleet.mu must not be held.
func (t *target) release(successor *target) {
	if t.watcher != nil && (successor == nil || successor.watcher != t.watcher) {
		t.watcher.Stop()
	}
	if successor == nil || successor.client != t.client {
		t.client.CloseIdleConnections()
	}
}

func (f *Fleet) watch(name string, watcher *discovery.Watcher) {
	watcher.Run(func(replicas []discovery.Replica) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if t := f.targets[name]; t != nil && t.watcher == watcher {
			t.replicas = replicas
			f.engine.SetReplicas(name, t.probed())
			f.syncServers()
		}
	})
}
