package scrape

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// scraper decides when one server is read.
type scraper struct {
	source Source
	server atomic.Pointer[Server]
	reader *reader            // only run's goroutine uses it
	stop   context.CancelFunc // Pool.mu guards it

	// changed says that the server's settings have, and hurried that limit has.
	changed, hurried chan struct{}
	// limit is the longest time from the latest scrape to the next, or 0 for the usual one.
	limit atomic.Int64

	// asked takes the extra scrapes that allowance or reserve lets through, while the server is quick to answer.
	asked     chan struct{}
	allowance atomic.Pointer[rate.Limiter]
	reserve   atomic.Pointer[rate.Limiter]
	quick     atomic.Bool
}

func newScraper(server Server, address *url.URL, log *slog.Logger) *scraper {
	s := &scraper{
		source:  server.sourceAt(address),
		reader:  newReader(server.ID, address, log),
		changed: make(chan struct{}, 1),
		hurried: make(chan struct{}, 1),
		asked:   make(chan struct{}),
	}
	s.server.Store(&server)
	s.allowance.Store(NewAllowance(server.Config.interval()))
	s.reserve.Store(NewAllowance(server.Config.interval()))
	return s
}

// update brings the next scrape forward if its result could differ.
func (s *scraper) update(server Server) {
	old := s.server.Swap(&server)
	if old.readsLike(server) {
		return
	}
	s.allowance.Store(NewAllowance(server.Config.interval()))
	s.reserve.Store(NewAllowance(server.Config.interval()))
	signal(s.changed)
}

func (s *scraper) readWithin(limit time.Duration) {
	s.limit.Store(int64(limit))
	signal(s.hurried)
}

func (s *scraper) readNow(allowance *rate.Limiter) {
	if !s.quick.Load() || s.limit.Load() > 0 {
		return
	}
	if allowance.Allow() {
		signal(s.asked) // lost if the server is being read
	}
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (s *scraper) run(ctx context.Context, stagger time.Duration, deliver func(Reading)) {
	var began time.Time
	due, shift := firstScrape(s.server.Load(), stagger)
	timer := time.NewTimer(time.Until(due))
	defer timer.Stop()
	for s.reader.hasPage() {
		wait := time.Until(due)
		if limit := time.Duration(s.limit.Load()); limit > 0 {
			wait = min(wait, limit-time.Since(began))
		}
		timer.Reset(wait)
		select {
		case <-ctx.Done():
			return
		case <-s.hurried:
			continue
		case <-s.changed:
			due, shift = firstScrape(s.server.Load(), maxStagger)
			continue
		case <-s.asked:
		case <-timer.C:
		}
		began = time.Now()
		s.scrape(ctx, deliver)
		due = began.Add(s.reader.interval(s.server.Load()) - shift)
		shift = 0
	}
}

// firstScrape is at once for a target without discovery. A replica's comes within stagger, and its second comes
// early by shift, so that replicas use the whole interval.
func firstScrape(server *Server, stagger time.Duration) (due time.Time, shift time.Duration) {
	if server.Replica == "" {
		return time.Now(), 0
	}
	interval := server.Config.interval()
	return time.Now().Add(rand.N(min(interval, stagger))), rand.N(interval)
}

func (s *scraper) scrape(ctx context.Context, deliver func(Reading)) {
	const slow = 500 * time.Millisecond
	began := time.Now()
	reading, ended := s.reader.read(ctx, s.server.Load())
	if !ended {
		return
	}
	reading.Source = s.source
	s.quick.Store(reading.Status == Up && time.Since(began) < slow)
	// Whoever set a limit still waits for news of the server.
	if reading.Status != Void {
		s.limit.Store(0)
	}
	deliver(reading)
}
