package fleet

import (
	"strconv"

	"github.com/llmload/llmload/cmd/internal/fleet/discovery"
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
