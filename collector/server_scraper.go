package collector

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/shortage"
)

const (
	// pressedInterval bounds the time between scrapes while load is yielding to the server.
	pressedInterval = 4 * time.Second
	// maxStagger bounds the wait for a replica's first scrape.
	maxStagger = 5 * time.Second
	// A timeout that is noticed this late passed while llmload was not running, and says nothing of the server.
	frozenAfter = 500 * time.Millisecond
	// After patientMisses, a server that never had metrics is asked absentSlowdown times less often.
	patientMisses  = 20
	absentSlowdown = 4
)

// scraper keeps the latest reading of one server.
type scraper struct {
	address *url.URL
	log     *slog.Logger
	server  atomic.Pointer[Server]
	reading atomic.Pointer[reading] // nil while there is nothing to export
	changed chan struct{}
	stop    context.CancelFunc

	// Only run's goroutine uses the rest.
	found      bool
	misses     int
	pressed    bool
	continuity continuity
	failures   failureLog
}

// reading is the result of a scrape. page is nil if it failed.
type reading struct {
	page    *enginepage.Page
	buckets bool // whether the page's buckets were kept
	mixed   bool
}

func (s *scraper) run(ctx context.Context) {
	var delay, spread time.Duration
	if server := s.server.Load(); server.Replica != "" {
		// The first scrape comes soon; the second shifts the phase, so that replicas use the whole interval.
		delay = rand.N(min(server.Config.interval(), maxStagger))
		spread = rand.N(server.Config.interval())
	}
	timer := time.NewTimer(delay)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
			if server := s.server.Load(); server.Replica != "" {
				timer.Reset(rand.N(min(server.Config.interval(), maxStagger)))
				spread = rand.N(server.Config.interval())
				continue
			}
		case <-timer.C:
		}
		began := time.Now()
		s.scrape(ctx)
		timer.Reset(s.pause() - spread - time.Since(began))
		spread = 0
	}
}

func (s *scraper) pause() time.Duration {
	server := s.server.Load()
	switch interval := server.Config.interval(); {
	case s.pressed:
		return min(interval, pressedInterval)
	case s.misses > patientMisses && !s.found && !server.Config.required() && server.Pressure == nil:
		return interval * absentSlowdown
	default:
		return interval
	}
}

func (s *scraper) scrape(ctx context.Context) {
	server := s.server.Load()
	limited, cancel := context.WithTimeout(ctx, min(server.Config.interval(), maxScrapeTimeout))
	defer cancel()
	page, err := server.fetch(limited, s.address, enginepage.Options{
		Buckets:     server.keepsBuckets(),
		Passthrough: !server.Hidden && server.Config.Passthrough,
	})
	switch deadline, _ := limited.Deadline(); {
	case ctx.Err() != nil:
	case err != nil && time.Since(deadline) > frozenAfter:
		s.reading.Store(nil)
	case err != nil:
		s.fail(server, err)
	default:
		s.succeed(server, page)
	}
}

func (s *scraper) succeed(server *Server, page *enginepage.Page) {
	if !s.found {
		s.log.Debug("Found server metrics", "engine", page.Engine)
	}
	s.found = true
	s.failures.recovered(s.log, "Scraping server metrics works again")
	wasMixed := s.continuity.mixed
	s.continuity.observe(page.Started, page.Total(catalog.ServerPromptTokens)+page.Total(catalog.ServerOutputTokens))
	switch mixed := s.continuity.mixed; {
	case mixed && !wasMixed:
		s.log.Warn("Scrapes of server metrics land on different replicas, so the metrics are withheld; use discovery, or point server_metrics.url at one replica")
	case wasMixed && !mixed:
		s.log.Info("Scrapes of server metrics land on one replica again")
	}
	s.reading.Store(&reading{page: page, buckets: server.keepsBuckets(), mixed: s.continuity.mixed})
	// Any replica's queue is a fair sample behind a load balancer, and yielding to it does no harm.
	s.pressed = server.Pressure != nil && server.Pressure(page.Total(catalog.ServerWaiting), page.Total(catalog.ServerKVCacheUsage))
}

func (s *scraper) fail(server *Server, err error) {
	s.misses++
	s.pressed = false
	s.continuity.interrupt()
	expected := s.found || server.Config.required()
	if expected && !isOwnFault(err) {
		s.reading.Store(&reading{mixed: s.continuity.mixed})
	} else {
		s.reading.Store(nil)
	}
	switch {
	case expected || server.Config.URL != "":
		s.failures.failed(s.log, "Cannot scrape server metrics", err)
	case server.Pressure != nil:
		s.failures.failed(s.log, "Found no server metrics, so backoff has nothing to go by", err)
	case s.misses == 1:
		s.log.Info("Found no server metrics; will keep looking", "err", err)
	}
}

// isOwnFault reports whether err says nothing about the server: a shortage here, or an unreadable key file.
func isOwnFault(err error) bool {
	_, unreadable := errors.AsType[*fs.PathError](err)
	return unreadable || shortage.Caused(err)
}
