package collector

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/collector/scrape"
)

// Servers keeps the latest reading of each server, and exports it. It is an unchecked prometheus.Collector.
// Recorders read it in the middle of a reply, and take no lock for that.
type Servers struct {
	wish func(scrape.ID)
	// byID is replaced and never changed.
	byID   atomic.Pointer[map[scrape.ID]*keptServer]
	totals fleetTotals
}

type keptServer struct {
	source scrape.Source
	server atomic.Pointer[scrape.Server]
	latest atomic.Pointer[keptReading] // nil while there is nothing to export
	// counted is what fleetTotals has taken from it, and is guarded by their lock.
	counted map[countedKey]amounts
}

type keptReading struct {
	scrape.Reading
	// history has the latest few loads, of the server and then of each of its ranks.
	history [][]Load
}

// NewServers returns a collector with no servers yet. wish is told when a reading of a server would help to measure
// its work, and must not block.
func NewServers(wish func(scrape.ID)) *Servers {
	s := &Servers{wish: wish}
	s.byID.Store(&map[scrape.ID]*keptServer{})
	return s
}

// Sync makes wanted the whole set of servers. One whose Source is unchanged keeps its series.
// Calls of Sync must not overlap.
func (s *Servers) Sync(wanted []scrape.Server) {
	before := *s.byID.Load()
	next := make(map[scrape.ID]*keptServer, len(wanted))
	for _, server := range wanted {
		source, scraped := server.Source()
		if !scraped || next[server.ID] != nil {
			continue
		}
		kept := before[server.ID]
		if kept == nil || kept.source != source {
			kept = &keptServer{source: source}
		}
		kept.server.Store(&server)
		next[server.ID] = kept
	}
	s.byID.Store(&next)
}

// Keep makes a reading its server's latest. It ignores one from a Source that is not, or is no longer, wanted.
func (s *Servers) Keep(reading scrape.Reading) {
	kept := (*s.byID.Load())[reading.Server.ID]
	if kept == nil || kept.source != reading.Source {
		return
	}
	if reading.Status != scrape.Up && reading.Status != scrape.Down {
		kept.latest.Store(nil)
		return
	}
	kept.latest.Store(&keptReading{Reading: reading, history: historyAfter(kept.latest.Load(), reading)})
}

// find returns the latest reading, if any, of a replica that is a server, or a rank of one: "server#rank".
// place is the replica's in the reading's history.
func (s *Servers) find(target, replica string) (latest *keptReading, place int) {
	byID := *s.byID.Load()
	kept := byID[scrape.ID{Target: target, Replica: replica}]
	mark := strings.LastIndexByte(replica, '#')
	if kept == nil && mark >= 0 {
		rank, _ := strconv.ParseUint(replica[mark+1:], 10, 16)
		place = int(rank) + 1
		kept = byID[scrape.ID{Target: target, Replica: replica[:mark]}]
	}
	if kept == nil {
		return nil, 0
	}
	return kept.latest.Load(), place
}

// Describe sends nothing: label names depend on the config and on the servers.
func (s *Servers) Describe(chan<- *prometheus.Desc) {}

// Collect sends the latest readings.
func (s *Servers) Collect(out chan<- prometheus.Metric) { s.export(sendTo(out)) }

func (s *Servers) export(out sink) {
	// Readings are taken under the lock, so that no total sees an older one after a newer.
	s.totals.mu.Lock()
	byID := *s.byID.Load()
	// A fixed order settles a disagreement between two servers the same way each time.
	ids := slices.SortedFunc(maps.Keys(byID), func(a, b scrape.ID) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Replica, b.Replica))
	})
	var readings []serverReading
	for _, id := range ids {
		server, latest := byID[id].server.Load(), byID[id].latest.Load()
		if latest != nil && !server.Hidden {
			readings = append(readings, serverReading{server: server, reading: &latest.Reading, kept: byID[id]})
		}
	}
	totals := s.totals.update(readings)
	s.totals.mu.Unlock()
	exportReadings(readings, totals, out)
}
