package fleet

import (
	"cmp"
	"strconv"

	"github.com/llmload/llmload/cmd/internal/fleet/discovery"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
)

// probed lists what gets traffic, and forgets the ranks of servers that have gone.
func (t *target) probed() (all []loadgen.Replica) {
	listed := make(map[string]int)
	for _, server := range t.replicas {
		all = append(all, t.ranksOf(server)...)
		if count := t.ranks[server.Name]; count > 0 {
			listed[server.Name] = count
		}
	}
	t.ranks = listed
	return all
}

// ranksOf is the server itself, until its metrics have shown several ranks.
func (t *target) ranksOf(server discovery.Replica) (ranks []loadgen.Replica) {
	if t.ranks[server.Name] == 0 {
		return []loadgen.Replica{{Name: server.Name, Address: server.Address}}
	}
	for i := range t.ranks[server.Name] {
		ranks = append(ranks, loadgen.Replica{Name: server.Name + "#" + strconv.Itoa(i), Address: server.Address})
	}
	return ranks
}

// followRanks has a server's scrapes set its number of ranks, and hold back the traffic to all of them.
func (f *Fleet) followRanks(server *collector.Server) {
	name, replica := server.Target, discovery.Replica{Name: server.Replica}
	server.Ranks = func(count int) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if t := f.targets[name]; t != nil && t.Ranks != "" && t.ranks[replica.Name] != count {
			t.ranks[replica.Name] = count
			f.engine.SetReplicas(name, t.probed())
		}
	}
	server.Report = func(reading loadgen.Reading) (holds bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, rank := range cmp.Or(f.targets[name], new(target)).ranksOf(replica) {
			holds = f.engine.ReportServer(name, rank.Name, reading) || holds
		}
		return holds
	}
}
