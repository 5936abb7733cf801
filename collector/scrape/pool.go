// Package scrape reads inference servers' own metrics pages. Readings come out of a Pool, and wishes for one go in.
// It knows nothing of what is done with a reading.
package scrape

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// The first scrapes of replicas are spread over staggerEach for each server, and at most maxStagger.
const (
	staggerEach = 10 * time.Millisecond
	maxStagger  = 5 * time.Second
)

// Pool scrapes a set of servers in the background. End it with Close.
type Pool struct {
	log     *slog.Logger
	deliver func(Reading)
	running sync.WaitGroup
	// scrapers is replaced and never changed, so that a wish for a reading does not wait for a Sync.
	scrapers atomic.Pointer[map[ID]*scraper]

	mu     sync.Mutex // orders Sync and Close
	closed bool
}

// NewPool returns a Pool with no servers yet. deliver gets every reading, on the goroutine of the server that was
// read: one server's readings come in order, and its next scrape waits for deliver to return.
func NewPool(log *slog.Logger, deliver func(Reading)) *Pool {
	p := &Pool{log: log, deliver: deliver}
	p.scrapers.Store(&map[ID]*scraper{})
	return p
}

// Sync makes wanted the whole set of servers. A server whose Source is unchanged keeps its schedule.
// Sync never waits for the network.
func (p *Pool) Sync(wanted []Server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	before := *p.scrapers.Load()
	next := make(map[ID]*scraper, len(wanted))
	var added []*scraper
	for _, server := range wanted {
		if next[server.ID] != nil || server.Config.Disabled() {
			continue
		}
		address, err := server.metricsURL()
		if err != nil {
			p.log.Error("Cannot use server_metrics.url", "target", server.Target, "err", err)
			continue
		}
		s := before[server.ID]
		if s != nil && s.source == server.sourceAt(address) {
			s.update(server)
		} else {
			s = newScraper(server, address, p.log)
			added = append(added, s)
		}
		next[server.ID] = s
	}
	for id, old := range before {
		if next[id] != old {
			old.stop()
		}
	}
	// A scraper must be listed before it starts, or a wish that follows from its first reading would be lost.
	p.scrapers.Store(&next)
	stagger := min(time.Duration(len(wanted))*staggerEach, maxStagger)
	for _, s := range added {
		ctx, stop := context.WithCancel(context.Background())
		s.stop = stop
		p.running.Go(func() { s.run(ctx, stagger, p.deliver) })
	}
}

// ReadWithin has a server's next scrape begin at most limit after its latest did. It never blocks.
func (p *Pool) ReadWithin(id ID, limit time.Duration) {
	if s := (*p.scrapers.Load())[id]; s != nil {
		s.readWithin(limit)
	}
}

// ReadNow brings a server's next scrape forward to now, within its allowance. It never blocks. It leaves alone
// a server whose last scrape failed or was slow, or that ReadWithin has hurried since.
func (p *Pool) ReadNow(id ID) {
	if s := (*p.scrapers.Load())[id]; s != nil {
		s.readNow(s.allowance.Load())
	}
}

// ReadUrgently is ReadNow with an allowance of its own, for rare wishes that the common ones must not crowd out.
func (p *Pool) ReadUrgently(id ID) {
	if s := (*p.scrapers.Load())[id]; s != nil {
		s.readNow(s.reserve.Load())
	}
}

// NewAllowance bounds how often ReadNow is granted for a server that is scraped at this interval.
func NewAllowance(interval time.Duration) *rate.Limiter {
	const perInterval, burst = 3, 4
	return rate.NewLimiter(rate.Every(interval/perInterval), burst)
}

// Close stops all scraping. No reading is delivered once it has returned.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for _, s := range *p.scrapers.Load() {
		s.stop()
	}
	p.mu.Unlock()
	p.running.Wait()
}
