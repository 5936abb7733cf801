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

	"golang.org/x/time/rate"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/shortage"
	"github.com/llmload/llmload/internal/throttle"
	"github.com/llmload/llmload/loadgen"
)

const (
	// pressedInterval bounds the time between scrapes while load is yielding to the server.
	pressedInterval = 4 * time.Second
	// The first scrapes of replicas are spread over staggerEach for each server, and at most maxStagger.
	staggerEach, maxStagger = 10 * time.Millisecond, 5 * time.Second
	// A timeout that is noticed this late passed while llmload was not running, and says nothing of the server.
	frozenAfter = 500 * time.Millisecond
	// After patientMisses, a server that never had metrics is asked absentSlowdown times less often.
	patientMisses   = 20
	absentSlowdown  = 4
	failureReminder = 10 * time.Minute
)

// scraper keeps the latest reading of one server.
type scraper struct {
	address *url.URL
	log     *slog.Logger
	server  atomic.Pointer[Server]
	reading atomic.Pointer[reading] // nil while there is nothing to export
	changed chan struct{}
	stop    context.CancelFunc
	// asked takes the extra scrapes that allowance lets through.
	asked     chan struct{}
	allowance atomic.Pointer[rate.Limiter]

	// Only run's goroutine uses the rest.
	// page is address, until that turns out to be one that must not be read; nil if there is no other.
	page         *url.URL
	found, blind bool
	misses       int
	pressed      bool
	continuity   continuity
	failures     *throttle.Throttle
}

// reading is the result of a scrape. page is nil if it failed.
type reading struct {
	page    *enginepage.Page
	at      time.Time
	buckets bool // whether the page's buckets were kept
	mixed   bool
	// loads are the latest few, of the server and then of its ranks. spare says that the server can afford an extra scrape.
	loads [][]Load
	spare bool
}

func (s *scraper) run(ctx context.Context, stagger time.Duration) {
	var delay, spread time.Duration
	if server := s.server.Load(); server.Replica != "" {
		// The first scrape comes soon; the second shifts the phase, so that replicas use the whole interval.
		delay = rand.N(min(server.Config.interval(), stagger))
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
		case <-s.asked:
		case <-timer.C:
		}
		began := time.Now()
		if s.scrape(ctx); s.page == nil {
			return
		}
		timer.Reset(s.pause() - spread - time.Since(began))
		spread = 0
	}
}

func (s *scraper) pause() time.Duration {
	server := s.server.Load()
	switch interval := server.Config.interval(); {
	case s.pressed:
		return min(interval, pressedInterval)
	case s.misses > patientMisses && !s.found && !server.Config.required():
		return interval * absentSlowdown
	default:
		return interval
	}
}

func (s *scraper) scrape(ctx context.Context) {
	server, began := s.server.Load(), time.Now()
	limited, cancel := context.WithTimeout(ctx, min(max(server.Config.interval(), minScrapeTimeout), maxScrapeTimeout))
	defer cancel()
	page, err := server.fetch(limited, s.page, enginepage.Options{
		Buckets:     server.keepsBuckets(),
		Passthrough: !server.Hidden && server.Config.Passthrough,
	})
	if server.OnScrape != nil && ctx.Err() == nil {
		server.OnScrape(snapshotOf(page, s.page), err)
	}
	switch deadline, _ := limited.Deadline(); {
	case ctx.Err() != nil:
	case errors.Is(err, enginepage.ErrDrained):
		s.leaveAlone(server, err)
	case err != nil && time.Since(deadline) > frozenAfter:
		s.reading.Store(nil)
	case err != nil:
		s.fail(server, err)
	default:
		s.succeed(server, page, time.Since(began))
	}
}

func (s *scraper) succeed(server *Server, page *enginepage.Page, took time.Duration) {
	if !s.found {
		s.log.Debug("Found server metrics", "engine", page.Engine)
	}
	s.found = true
	if s.failures.Recovered(0) {
		s.log.Info("Scraping server metrics works again")
	}
	wasMixed := s.continuity.mixed
	s.continuity.observe(page.Started, page.Total(catalog.ServerPromptTokens)+page.Total(catalog.ServerOutputTokens))
	switch mixed := s.continuity.mixed; {
	case mixed && !wasMixed:
		s.log.Warn("Scrapes of server metrics land on different replicas, so the metrics are withheld; use discovery, or point server_metrics.url at one replica")
	case wasMixed && !mixed:
		s.log.Info("Scrapes of server metrics land on one replica again")
	}
	var ranks []*enginepage.Page
	if server.Ranks != nil {
		ranks = page.Ranks()
		server.Ranks(len(ranks))
	}
	// Any replica's queue is a fair sample behind a load balancer, and yielding to it does no harm.
	shown := readingOf(page)
	s.pressed = server.Report != nil && server.Report(shown)
	now := time.Now()
	s.reading.Store(&reading{
		page: page, at: now, buckets: server.keepsBuckets(), mixed: s.continuity.mixed,
		loads: s.loadsWith(page, ranks, now.Add(-took/2)), spare: took < slowScrape && !s.pressed,
	})
	if server.Yields && !shown.HasQueue && !s.blind {
		s.blind = true
		s.log.Warn("The server's metrics have no queue, so backoff cannot see one; if this is a router, use discovery to reach its engines")
	}
}

// leaveAlone turns from trtllm-serve's /metrics, whose figures belong to whoever reads it, to its other page.
func (s *scraper) leaveAlone(server *Server, err error) {
	s.fail(server, err)
	if s.page != s.address {
		s.page = nil
		return
	}
	s.page = s.address.JoinPath("../prometheus/metrics")
	s.log.Info("Will not read that page again, and tries the one that TensorRT-LLM has for Prometheus", "path", s.page.Path)
}

func (s *scraper) fail(server *Server, err error) {
	s.misses++
	s.pressed = server.Report != nil && server.Report(loadgen.Reading{})
	s.continuity.interrupt()
	expected := s.found || server.Config.required()
	if expected && !isOwnFault(err) {
		s.reading.Store(&reading{mixed: s.continuity.mixed})
	} else {
		s.reading.Store(nil)
	}
	switch {
	case expected || server.Config.URL != "":
		logFailure(s.failures, s.log, "Cannot scrape server metrics", err)
	case server.Yields && !s.blind:
		s.blind = true
		s.log.Warn("Found no server metrics, so backoff has nothing to go by", "err", err)
	case s.misses == 1:
		s.log.Info("Found no server metrics; will keep looking", "err", err)
	}
}

// isOwnFault reports whether err says nothing about the server: a shortage here, or an unreadable key file.
func isOwnFault(err error) bool {
	_, unreadable := errors.AsType[*fs.PathError](err)
	return unreadable || shortage.Caused(err)
}

func logFailure(sparing *throttle.Throttle, log *slog.Logger, message string, err error) {
	if times, due := sparing.Due(""); due {
		log.Warn(message, "err", err, "failures", times)
	}
}
