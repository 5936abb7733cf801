package scrape

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net/url"
	"time"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/shortage"
	"github.com/llmload/llmload/internal/throttle"
)

const (
	// A timeout that is noticed this late passed while llmload was not running, and says nothing of the server.
	frozenAfter = 500 * time.Millisecond
	// After patientMisses, a server that never had metrics is asked absentSlowdown times less often.
	patientMisses   = 20
	absentSlowdown  = 4
	failureReminder = 10 * time.Minute
	// A page in doubt is checked by so many more scrapes, within checkTime. That an engine is asleep must be
	// known before the first request leaves, so such a page has less.
	checkScrapes               = 5
	checkTime, checkTimeAsleep = 2 * time.Second, 250 * time.Millisecond
)

// reader makes one server's scrapes, and judges each in the light of those before. It is for one goroutine.
type reader struct {
	address *url.URL
	// page is address, until that turns out to be one that must not be read; nil if there is no other.
	page *url.URL
	log  *slog.Logger

	found      bool
	misses     int
	continuity continuity
	// version is that of the process that started at versioned.
	version, versioned string

	failures        *throttle.Throttle
	warnedOfMetrics bool
	warnedOfQueue   bool
}

func newReader(id ID, address *url.URL, log *slog.Logger) *reader {
	log = log.With("target", id.Target)
	if id.Replica != "" {
		log = log.With("replica", id.Replica)
	}
	return &reader{
		address:  address,
		page:     address,
		log:      log.With("url", secret.SafeURL(address.String())),
		failures: throttle.Every(failureReminder),
	}
}

func (r *reader) hasPage() bool { return r.page != nil }

// interval is the usual time between scrapes.
func (r *reader) interval(server *Server) time.Duration {
	if r.misses > patientMisses && !r.expectsMetrics(server) {
		return server.Config.interval() * absentSlowdown
	}
	return server.Config.interval()
}

func (r *reader) expectsMetrics(server *Server) bool { return r.found || server.Config.required() }

// read makes one scrape. ended is false if ctx cut it short.
func (r *reader) read(ctx context.Context, server *Server) (reading Reading, ended bool) {
	began := time.Now()
	deadline := began.Add(server.Config.timeout())
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	page, err := server.fetch(limited, r.page, server.pageOptions())
	if ctx.Err() != nil {
		return Reading{}, false
	}
	reading = Reading{Server: server, At: time.Now(), Err: err, url: r.page}
	switch {
	case err == nil:
		reading.fill(page, began)
		r.succeed(server, page)
		r.follow(ctx, &reading, began)
		reading.Version = r.versionOf(ctx, &reading)
	case errors.Is(err, enginepage.ErrDrained):
		reading.Status = r.fail(server, err)
		r.leavePage()
	case time.Since(deadline) > frozenAfter:
		reading.Status = Void
	default:
		reading.Status = r.fail(server, err)
	}
	if r.continuity.mixed {
		reading.markMixed()
	}
	return reading, true
}

// follow finds whether the page is still one server's, before anything rests on it.
func (r *reader) follow(ctx context.Context, reading *Reading, began time.Time) {
	wasMixed := r.continuity.mixed
	r.continuity.observe(reading.Page.Started, tokensOn(reading.Page))
	lifted := wasMixed && !r.continuity.mixed
	if reading.Server.Replica == "" && (lifted || r.continuity.inDoubt()) {
		r.check(ctx, reading, began)
	}
	unused := reading.Page.Has(catalog.ServerOutputTokens) && tokensOn(reading.Page) == 0
	reading.State.Tentative = unused && r.continuity.checked && !r.continuity.settled
	switch {
	case r.continuity.mixed && !wasMixed:
		r.log.Warn("Scrapes of server metrics land on different replicas, so the metrics are withheld, and nothing " +
			"is held back by them; use discovery, or point server_metrics.url at one replica")
	case wasMixed && !r.continuity.mixed:
		r.log.Info("Scrapes of server metrics land on one replica again")
	}
}

// check scrapes a few more times at once, and leaves the latest page in reading, which was asked for at began.
func (r *reader) check(ctx context.Context, reading *Reading, began time.Time) {
	first := reading.Page
	if first.Started == "" && !first.Has(catalog.ServerPromptTokens) && !first.Has(catalog.ServerOutputTokens) {
		return // nothing on it could tell two replicas apart
	}
	deadline := time.Now().Add(checkTime)
	if first.Asleep {
		deadline = began.Add(checkTimeAsleep)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for range checkScrapes {
		asked := time.Now()
		page, err := reading.Server.fetch(ctx, r.page, reading.Server.pageOptions())
		if err != nil && first.Asleep {
			return // it is checked again at the next scrape
		} else if err != nil {
			break
		}
		reading.At = time.Now()
		reading.fill(page, asked)
		r.continuity.observeAtOnce(page.Started, tokensOn(page))
		if r.continuity.mixed {
			break
		}
	}
	r.continuity.noteCheck()
}

func tokensOn(page *enginepage.Page) float64 {
	return page.Total(catalog.ServerPromptTokens) + page.Total(catalog.ServerOutputTokens)
}

func (r *reader) succeed(server *Server, page *enginepage.Page) {
	if !r.found {
		r.log.Debug("Found server metrics", "engine", page.Engine)
	}
	r.found = true
	if r.failures.Recovered(0) {
		r.log.Info("Scraping server metrics works again")
	}

	if server.Yields && !page.Has(catalog.ServerWaiting) && !r.warnedOfQueue {
		r.warnedOfQueue = true
		r.log.Warn("The server's metrics have no queue, so backoff cannot see one; " +
			"if this is a router, use discovery to reach its engines")
	}
}

func (r *reader) fail(server *Server, err error) Status {
	r.misses++
	r.continuity.interrupt()
	expected := r.expectsMetrics(server)
	switch {
	case expected || server.Config.URL != "":
		if times, due := r.failures.Due(""); due {
			r.log.Warn("Cannot scrape server metrics", "err", err, "failures", times)
		}
	case server.Yields && !r.warnedOfMetrics:
		r.warnedOfMetrics = true
		r.log.Warn("Found no server metrics, so backoff has nothing to go by", "err", err)
	case r.misses == 1:
		r.log.Info("Found no server metrics; will keep looking", "err", err)
	}
	if expected && !isOwnFault(err) {
		return Down
	}
	return Absent
}

// leavePage turns from trtllm-serve's /metrics, whose figures belong to whoever reads it, to its other page.
func (r *reader) leavePage() {
	if r.page != r.address {
		r.page = nil
		return
	}
	r.page = r.address.JoinPath("../prometheus/metrics")
	r.log.Info("Will not read that page again, and tries the one that TensorRT-LLM has for Prometheus",
		"path", r.page.Path)
}

// isOwnFault reports whether err says nothing about the server: a shortage here, or an unreadable key file.
func isOwnFault(err error) bool {
	_, unreadable := errors.AsType[*fs.PathError](err)
	return unreadable || shortage.Caused(err)
}
