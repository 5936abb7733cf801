// Package fleet turns targets into replicas, tells the engine of them, and has their metrics scraped.
package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/fleet/discovery"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen"
)

// Fleet follows the targets of a running engine. End it with Close.
type Fleet struct {
	// Servers is the one loop that scrapes them.
	Servers *collector.Servers

	engine  *loadgen.Engine
	shard   loadgen.Shard
	log     *slog.Logger
	resized func(flows int)

	mu       sync.Mutex
	targets  Prepared
	profiles int
}

// New returns a Fleet with no targets. resized is told the number of replicas times profiles when that may have changed.
func New(engine *loadgen.Engine, shard loadgen.Shard, log *slog.Logger, resized func(flows int)) *Fleet {
	return &Fleet{Servers: collector.NewServers(log), engine: engine, shard: shard, log: log, resized: resized}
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
		t, old := &target{Target: settled}, running[settled.Name]
		var err error
		if old != nil && reflect.DeepEqual(old.Target.Target, t.Target.Target) {
			t.client = old.client
		} else if t.client, err = loadgen.HTTPClient(t.Target.Target); err != nil {
			return nil, settings.UnderItem("targets", i, settings.Under("http", err))
		}
		if old != nil && reflect.DeepEqual(old.Discovery, t.Discovery) {
			t.watcher = old.watcher
		} else if t.Discovery != nil {
			if t.watcher, err = discovery.New(t.Name, *t.Discovery, f.log); err != nil {
				return nil, settings.UnderItem("targets", i, settings.Under("discovery", err))
			}
		}
		targets[t.Name] = t
	}
	return targets, nil
}

// Commit makes plan the engine's steady traffic, and targets the fleet's.
func (f *Fleet) Commit(plan *loadgen.Plan, targets Prepared, profiles int) {
	f.mu.Lock()
	before := f.targets
	f.engine.Commit(plan)
	for name, t := range targets {
		if t.succeed(before[name]); t.Ranks != "" || t.watcher != nil && len(t.replicas) > 0 {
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
	f.Servers.Close()
}

// Target is the state of one target.
type Target struct {
	Name            string
	Labels          map[string]string
	Replicas        []discovery.Replica
	Discovered      bool
	DiscoveryErrors int64
	// DiscoveryError is the latest, unless an answer has come since.
	DiscoveryError string
}

// Targets is in no order.
func (f *Fleet) Targets() (all []Target) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name, t := range f.targets {
		state := Target{Name: name, Labels: t.Labels, Replicas: t.replicas, Discovered: t.watcher != nil}
		if state.Discovered {
			state.DiscoveryErrors = t.pastErrors + t.watcher.Errors()
			state.DiscoveryError = t.watcher.LastError()
		}
		all = append(all, state)
	}
	return all
}

// succeed takes over from old, which may be nil. The replicas stay until discovery says otherwise.
func (t *target) succeed(old *target) {
	if t.ranks = make(map[string]int); old != nil && t.Ranks != "" && old.URL == t.URL {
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

// syncServers scrapes the servers that this shard owns. Every shard sends to a target without
// discovery, so the others scrape it too, and export nothing. Fleet.mu must be held.
func (f *Fleet) syncServers() {
	var servers []collector.Server
	replicas := 0
	for name, t := range f.targets {
		replicas += len(t.replicas)
		for _, replica := range t.replicas {
			if owned := f.shard.Owns(name, replica.Name); owned || t.watcher == nil {
				server := Server(&t.Target, loadgen.Replica{Name: replica.Name, Address: replica.Address}, t.client, f.engine)
				if server.Hidden = !owned; t.Ranks != "" {
					f.followRanks(&server)
				}
				servers = append(servers, server)
			}
		}
	}
	f.resized(replicas * f.profiles)
	f.Servers.Sync(servers)
}

// Server says how to scrape a replica. engine is told of its state.
func Server(t *config.Target, replica loadgen.Replica, client *http.Client, engine *loadgen.Engine) collector.Server {
	server := collector.Server{
		Target: t.Name, Replica: replica.Name, Address: replica.Address, Labels: t.Labels, Config: t.ServerMetrics,
		Base: t.BaseURL(replica.Address), ConfiguredBase: t.BaseURL(""), Client: client,
	}
	server.Yields = t.Backoff != nil
	server.Report = func(reading loadgen.Reading) bool { return engine.ReportServer(t.Name, replica.Name, reading) }
	return server
}

const discoveryTimeout = 15 * time.Second

// Find returns a target's replicas as they are now. Without discovery, that is the zero Replica.
func Find(ctx context.Context, t *config.Target, log *slog.Logger) ([]loadgen.Replica, error) {
	if t.Discovery == nil {
		return []loadgen.Replica{{}}, nil
	}
	watcher, err := discovery.New(t.Name, *t.Discovery, log)
	if err != nil {
		return nil, fmt.Errorf("discovering the replicas of target %q: %w", t.Name, err)
	}
	found := make(chan []loadgen.Replica, 1)
	watcher.Run(func(replicas []discovery.Replica) {
		if len(replicas) > 0 && len(found) == 0 {
			found <- (&target{replicas: replicas}).probed()
		}
	})
	defer watcher.Stop()
	select {
	case replicas := <-found:
		return replicas, nil
	case <-time.After(discoveryTimeout):
		return nil, fmt.Errorf("found no replica of target %q in %s; check its discovery block", t.Name, discoveryTimeout)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
