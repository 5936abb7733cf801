package daemon

import (
	"net/http"
	"reflect"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/discovery"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen"
)

// target is what the daemon keeps for a target beside its traffic: discovery and server scraping.
type target struct {
	config.Target
	client  *http.Client
	watcher *discovery.Watcher
	// pastErrors are those of the watchers that reloads have replaced.
	pastErrors int64
	// Daemon.mu guards replicas. Without discovery it holds the zero Replica.
	replicas []loadgen.Replica
}

func (d *Daemon) prepareTargets(wanted []config.Target) (map[string]*target, error) {
	d.mu.Lock()
	running := d.targets
	d.mu.Unlock()
	targets := make(map[string]*target, len(wanted))
	for i, settled := range wanted {
		t, old := &target{Target: settled}, running[settled.Name]
		var err error
		if old != nil && reflect.DeepEqual(old.Target.Target, t.Target.Target) {
			t.client = old.client
		} else if t.client, err = t.Client(); err != nil {
			return nil, settings.UnderItem("targets", i, settings.Under("http", err))
		}
		if old != nil && reflect.DeepEqual(old.Discovery, t.Discovery) {
			t.watcher = old.watcher
		} else if t.Discovery != nil {
			if t.watcher, err = discovery.New(t.Name, *t.Discovery, d.log); err != nil {
				return nil, settings.UnderItem("targets", i, settings.Under("discovery", err))
			}
		}
		targets[t.Name] = t
	}
	return targets, nil
}

// succeed takes over from old, which may be nil. The replicas stay until discovery says otherwise.
func (t *target) succeed(old *target) {
	switch {
	case t.watcher == nil:
		t.replicas = []loadgen.Replica{{}}
	case old != nil && old.watcher != nil:
		t.replicas, t.pastErrors = old.replicas, old.pastErrors
		if old.watcher != t.watcher {
			t.pastErrors += old.watcher.Errors()
		}
	}
}

// release ends what successor, which may be nil, has not taken over. Daemon.mu must not be held.
func (t *target) release(successor *target) {
	if t.watcher != nil && (successor == nil || successor.watcher != t.watcher) {
		t.watcher.Stop()
	}
	if successor == nil || successor.client != t.client {
		t.client.CloseIdleConnections()
	}
}

func (d *Daemon) watch(name string, watcher *discovery.Watcher) {
	watcher.Run(func(found []discovery.Replica) {
		replicas := make([]loadgen.Replica, len(found))
		for i, replica := range found {
			replicas[i] = loadgen.Replica(replica)
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if t := d.targets[name]; t != nil && t.watcher == watcher {
			t.replicas = replicas
			d.engine.SetReplicas(name, replicas)
			d.syncReplicas()
		}
	})
}

// syncReplicas follows a change of the targets or their replicas. Daemon.mu must be held.
func (d *Daemon) syncReplicas() {
	replicas := 0
	for _, t := range d.targets {
		replicas += len(t.replicas)
	}
	d.spare.setFlows(replicas * d.profiles)
	d.syncServers()
}

// syncServers scrapes the servers that this shard owns. Every shard sends to a target without
// discovery, so under backoff the others scrape it too, and export nothing.
func (d *Daemon) syncServers() {
	var servers []collector.Server
	for name, t := range d.targets {
		configured := t.BaseURL("")
		for _, replica := range t.replicas {
			owned := d.options.Shard.Owns(name, replica.Name)
			if !owned && (t.watcher != nil || t.Backoff == nil) {
				continue
			}
			server := collector.Server{
				Target: name, Replica: replica.Name, Address: replica.Address, Labels: t.Labels, Config: t.ServerMetrics,
				Base: t.BaseURL(replica.Address), ConfiguredBase: configured, Client: t.client, Hidden: !owned,
			}
			if t.Backoff != nil {
				server.Pressure = func(waiting, kvCacheUsage float64) bool {
					return d.engine.ReportPressure(name, replica.Name, waiting, kvCacheUsage)
				}
			}
			servers = append(servers, server)
		}
	}
	d.servers.Sync(servers)
}
