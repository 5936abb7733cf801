package fleet

import (
	"net/http"
	"time"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/fleet/discovery"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/loadgen"
)

// heldInterval bounds the time between scrapes of a server whose traffic is held back, so that it soon resumes.
const heldInterval = 4 * time.Second

// Server says how to scrape a replica.
func Server(t *config.Target, replica loadgen.Replica, client *http.Client) scrape.Server {
	return scrape.Server{
		ID:             scrape.ID{Target: t.Name, Replica: replica.Name},
		Address:        replica.Address,
		Labels:         t.Labels,
		Config:         t.ServerMetrics,
		Base:           t.BaseURL(replica.Address),
		ConfiguredBase: t.BaseURL(""),
		Client:         client,
		Yields:         t.Backoff != nil,
		Sleeps:         t.ScaleToZero,
	}
}

// syncServers scrapes the servers that this shard owns. Every shard sends to a target without
// discovery, so the others scrape it too, and export nothing. Fleet.mu must be held.
func (f *Fleet) syncServers() {
	var servers []scrape.Server
	replicas := 0
	for name, t := range f.targets {
		replicas += len(t.replicas)
		for _, replica := range t.replicas {
			owned := f.shard.Owns(name, replica.Name)
			if !owned && t.watcher != nil {
				continue
			}
			server := Server(&t.Target, loadgen.Replica{Name: replica.Name, Address: replica.Address}, t.client)
			server.Hidden = !owned
			server.Ranked = t.Ranks != ""
			servers = append(servers, server)
		}
	}
	f.resized(replicas * f.profiles)
	// The collector goes first, or it would ignore a new server's first reading.
	f.Servers.Sync(servers)
	f.pool.Sync(servers)
}

// take is where every reading arrives.
func (f *Fleet) take(reading scrape.Reading) {
	if reading.Server.Ranked {
		f.reportRanks(reading)
	} else {
		Report(reading, f.engine, f.pool)
	}
	f.Servers.Keep(reading)
}

// reportRanks has a reading set its server's number of ranks, and hold back the traffic to all of them.
func (f *Fleet) reportRanks(reading scrape.Reading) {
	f.mu.Lock()
	defer f.mu.Unlock()
	server := reading.Server
	t := f.targets[server.Target]
	if t == nil {
		return
	}
	if reading.Status == scrape.Up && t.Ranks != "" && t.ranks[server.Replica] != reading.Ranks {
		t.ranks[server.Replica] = reading.Ranks
		f.engine.SetReplicas(server.Target, t.probed())
	}
	for _, rank := range t.ranksOf(discovery.Replica{Name: server.Replica}) {
		reportAs(rank.Name, reading, f.engine, f.pool)
	}
}

// Report tells engine of a reading. If that holds traffic back, it asks pool for the next one soon.
func Report(reading scrape.Reading, engine *loadgen.Engine, pool *scrape.Pool) {
	reportAs(reading.Server.Replica, reading, engine, pool)
}

func reportAs(replica string, reading scrape.Reading, engine *loadgen.Engine, pool *scrape.Pool) {
	if reading.Status == scrape.Void {
		return
	}
	told := ForEngine(reading.State)
	if reading.Status == scrape.Up && !reading.Mixed {
		told.Requests = reading.Page.Requests
	}
	holds := engine.ReportServer(reading.Server.Target, replica, told)
	if holds {
		pool.ReadWithin(reading.Server.ID, heldInterval)
	}
}

// ForEngine puts a server's state in the engine's terms.
func ForEngine(state scrape.State) loadgen.Reading {
	return loadgen.Reading{
		Read:         state.Read,
		Dynamo:       state.Dynamo,
		Mixed:        state.Mixed,
		Tentative:    state.Tentative,
		Asleep:       state.Asleep,
		HasQueue:     state.HasQueue,
		Speculative:  state.Speculative,
		Waiting:      state.Waiting,
		KVCacheUsage: state.KVCacheUsage,
	}
}
