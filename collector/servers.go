package collector

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/throttle"
	"github.com/llmload/llmload/internal/work"
)

// Servers scrapes servers' own metrics in the background, and exports the latest of each.
// It is an unchecked prometheus.Collector.
type Servers struct {
	log     *slog.Logger
	running sync.WaitGroup

	mu       sync.Mutex
	scrapers map[serverKey]*scraper
	closed   bool
}

type serverKey struct{ target, replica string }

// NewServers returns a collector with no servers yet.
func NewServers(log *slog.Logger) *Servers { return &Servers{log: log} }

// Sync makes wanted the whole set of servers. A server whose URL is unchanged keeps its series and
// its rhythm. Sync never waits for the network.
func (s *Servers) Sync(wanted []Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	next := make(map[serverKey]*scraper, len(wanted))
	for _, server := range wanted {
		key := serverKey{server.Target, server.Replica}
		if next[key] != nil || server.Config.Disabled() || server.Hidden && server.Report == nil {
			continue
		}
		address, err := server.metricsURL()
		if err != nil {
			s.log.Error("Cannot use server_metrics.url", "target", server.Target, "err", err)
			continue
		}
		if kept := s.scrapers[key]; kept != nil && kept.address.String() == address.String() {
			kept.update(server)
			next[key] = kept
		} else {
			next[key] = s.start(server, address, time.Duration(len(wanted))*staggerEach)
		}
	}
	for key, old := range s.scrapers {
		if next[key] != old {
			old.stop()
		}
	}
	s.scrapers = next
}

func (s *Servers) start(server Server, address *url.URL, stagger time.Duration) *scraper {
	log := s.log.With("target", server.Target)
	if server.Replica != "" {
		log = log.With("replica", server.Replica)
	}
	ctx, stop := context.WithCancel(context.Background())
	started := &scraper{address: address, page: address, failures: throttle.Every(failureReminder), log: log.With("url", secret.SafeURL(address.String())), changed: make(chan struct{}, 1), asked: make(chan struct{}), stop: stop}
	started.allowance.Store(work.NewAllowance(server.Config.interval()))
	started.server.Store(&server)
	s.running.Go(func() { started.run(ctx, min(stagger, maxStagger)) })
	return started
}

// update brings the next scrape forward if its result could differ.
func (s *scraper) update(server Server) {
	old := s.server.Swap(&server)
	if old.Config == server.Config && old.Client == server.Client && old.Hidden == server.Hidden &&
		old.Yields == server.Yields && (old.Ranks == nil) == (server.Ranks == nil) {
		return
	}
	s.allowance.Store(work.NewAllowance(server.Config.interval()))
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Close stops all scraping and waits for it to end. The latest readings can still be collected.
func (s *Servers) Close() {
	s.mu.Lock()
	s.closed = true
	for _, scraper := range s.scrapers {
		scraper.stop()
	}
	s.mu.Unlock()
	s.running.Wait()
}

// Latest returns a server's last scrape, if that was good and of one replica.
func (s *Servers) Latest(target, replica string) (snapshot Snapshot, found bool) {
	scraper, _ := s.scraperOf(target, replica)
	if scraper == nil {
		return snapshot, false
	}
	latest := scraper.reading.Load()
	if latest == nil || latest.page == nil || latest.mixed {
		return snapshot, false
	}
	snapshot = snapshotOf(latest.page, scraper.address)
	snapshot.At = latest.at
	return snapshot, true
}

// Describe sends nothing: label names depend on the config and on the servers.
func (s *Servers) Describe(chan<- *prometheus.Desc) {}

// Collect sends the latest readings. It never scrapes.
func (s *Servers) Collect(out chan<- prometheus.Metric) {
	s.mu.Lock()
	scrapers := s.scrapers
	s.mu.Unlock()
	// A fixed order settles a disagreement between two servers the same way each time.
	keys := slices.SortedFunc(maps.Keys(scrapers), func(a, b serverKey) int {
		return cmp.Or(cmp.Compare(a.target, b.target), cmp.Compare(a.replica, b.replica))
	})
	var readings []serverReading
	for _, key := range keys {
		if server, latest := scrapers[key].server.Load(), scrapers[key].reading.Load(); latest != nil && !server.Hidden {
			readings = append(readings, serverReading{server, latest})
		}
	}
	exportReadings(readings, out)
}
