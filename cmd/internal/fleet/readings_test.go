package fleet

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/loadgen"
)

const (
	awake  = "vllm:num_requests_running 1\n"
	asleep = awake + `vllm:engine_sleep_state{sleep_state="awake"} 0` + "\n"
)

// fakePage serves metrics without a network.
type fakePage struct {
	text    atomic.Pointer[string]
	scrapes atomic.Int64
}

func (p *fakePage) RoundTrip(*http.Request) (*http.Response, error) {
	p.scrapes.Add(1)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(*p.text.Load()))}, nil
}

func servedTarget(name, text string) (*target, *fakePage) {
	page := new(fakePage)
	page.text.Store(&text)
	t := &target{client: &http.Client{Transport: page}}
	t.SetDefaults()
	t.Name = name
	t.URL = "http://127.0.0.1:1"
	t.succeed(nil)
	return t, page
}

// idleFleet has an engine that sends nothing.
func idleFleet(t *testing.T, shard loadgen.Shard, log io.Writer) *Fleet {
	engine := loadgen.New(loadgen.Options{})
	f := New(engine, shard, slog.New(slog.NewTextHandler(log, nil)), func(int) {})
	t.Cleanup(func() {
		f.Close()
		engine.Shutdown(t.Context())
	})
	return f
}

func (f *Fleet) reload(targets Prepared) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.targets = targets
	f.syncServers()
}

func TestAServerThatHoldsTrafficBackIsReadSoonerEvenWhenHidden(t *testing.T) {
	for _, ranks := range []string{"", "auto"} {
		synctest.Test(t, func(t *testing.T) {
			shard := loadgen.Shard{Count: 2}
			if shard.Owns("t", "") {
				shard.Index = 1
			}
			f := idleFleet(t, shard, io.Discard)
			served, page := servedTarget("t", asleep)
			served.Ranks = ranks
			f.reload(Prepared{"t": served})
			time.Sleep(3 * heldInterval)
			synctest.Wait()
			if scrapes := page.scrapes.Load(); scrapes != 4 {
				t.Errorf("%d scrapes while it slept, want 4", scrapes)
			}
			page.text.Store(new(awake))
			time.Sleep(heldInterval + served.ServerMetrics.Interval)
			synctest.Wait()
			if scrapes := page.scrapes.Load(); scrapes != 6 {
				t.Errorf("%d scrapes after it woke, want 6", scrapes)
			}
			if series := testutil.CollectAndCount(f.Servers); series != 0 {
				t.Errorf("%d series of another shard's server", series)
			}
		})
	}
}

func TestAnOverdueRequestHasItsServerReadOnceAndAFloodOfThemSeldom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := idleFleet(t, loadgen.Shard{}, io.Discard)
		served, page := servedTarget("t", awake)
		f.reload(Prepared{"t": served})
		scrapesIn := func(times int, step func()) int64 {
			synctest.Wait()
			before := page.scrapes.Load()
			for range times {
				time.Sleep(100 * time.Millisecond)
				step()
				synctest.Wait()
			}
			return page.scrapes.Load() - before
		}
		scrapesIn(20, func() { f.Servers.AskLoad("t", "") }) // Replies use up their own allowance.
		sent := time.Now()
		if scrapes := scrapesIn(38, func() { f.ReadOverdue("t", "", sent) }); scrapes != 1 {
			t.Errorf("%d scrapes in one wait", scrapes)
		}
		if scrapes := scrapesIn(600, func() { f.ReadOverdue("t", "", time.Now()) }); scrapes > 16 {
			t.Errorf("%d scrapes in a minute", scrapes)
		}
	})
}

func TestAMixedPageLeavesBackoffBlind(t *testing.T) {
	got := ForEngine(scrape.State{Read: true, Dynamo: true, Mixed: true})
	if sight := got.Sight(); !got.Dynamo || sight.Reason != loadgen.BlindMixedMetrics || sight.Explain() == "" {
		t.Errorf("got %+v, and %+v", got, sight)
	}
}

// stuckLog blocks whoever logs, until it is closed.
type stuckLog chan struct{}

func (l stuckLog) Write(line []byte) (int, error) {
	<-l
	return len(line), nil
}

// If a recorder took one of the reload's locks, this test would hang.
func TestRecordersGoOnWhileAReloadIsHeldUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := make(stuckLog)
		defer close(log)
		f := idleFleet(t, loadgen.Shard{}, log)
		served, page := servedTarget("t", awake)
		f.reload(Prepared{"t": served})
		traffic := collector.New(collector.HistogramConfig{Classic: true})
		traffic.MeasureWork(f.Servers)
		recorder := traffic.Open(loadgen.Flow{Target: "t", Streamed: true})

		// The pool logs a bad URL in the middle of its loop over the fleet.
		broken, _ := servedTarget("broken", awake)
		broken.ServerMetrics.URL = "no URL"
		go f.reload(Prepared{"t": served, "broken": broken})
		synctest.Wait()
		if f.mu.TryLock() {
			f.mu.Unlock()
			t.Fatal("the reload is not held up")
		}

		result := &loadgen.Result{Outcome: loadgen.Success, Start: time.Now()}
		recorder.Sent(0)
		send := &loadgen.Send{Start: result.Start}
		recorder.Output(loadgen.Output{Of: send, First: true})
		for range 16 {
			recorder.Output(loadgen.Output{Of: send, Gap: 10 * time.Millisecond})
		}
		recorder.Done(result, nil)
		recorder.Ended()
		synctest.Wait()
		if scrapes := page.scrapes.Load(); scrapes != 2 {
			t.Errorf("%d scrapes, want the first and one halfway through the reply", scrapes)
		}
		if _, loads := f.Servers.RecentLoads("t", ""); len(loads) == 0 {
			t.Error("a request's evidence would lack the server's load")
		}
	})
}
