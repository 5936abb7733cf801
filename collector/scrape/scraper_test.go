package scrape_test

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/collector/scrape"
)

const (
	queueOfThree = "tgi_queue_size 3\n"
	serverIsUp   = `llmload_server_up{target="t"} 1`
	serverIsDown = `llmload_server_up{target="t"} 0`
)

// rig is a pool whose readings go to a collector.
type rig struct {
	latest atomic.Pointer[scrape.Reading]
	*collector.Servers
	pool *scrape.Pool
}

func (r *rig) Sync(wanted []scrape.Server) {
	r.Servers.Sync(wanted)
	r.pool.Sync(wanted)
}

// startServers returns after the first scrapes of targets without discovery.
func startServers(t *testing.T, wanted ...scrape.Server) (*rig, *fixture.Log) {
	log, r := &fixture.Log{}, &rig{}
	r.pool = scrape.NewPool(log.Logger(), func(reading scrape.Reading) {
		r.latest.Store(&reading)
		r.Keep(reading)
	})
	r.Servers = collector.NewServers(r.pool.ReadNow)
	t.Cleanup(r.pool.Close)
	r.Sync(wanted)
	synctest.Wait()
	return r, log
}

func TestAFailedScrapeLeavesNothingStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fixture.Engine{}
		servers, log := startServers(t, engine.Server("t"))
		for _, fault := range []func(){
			func() { engine.Status = http.StatusServiceUnavailable },
			func() { engine.Page = "{ not metrics" },
			func() { engine.Err = errors.New("refused") },
			func() { engine.Hung = true },
		} {
			engine.Serve(queueOfThree)
			fixture.Elapse(2 * scrape.DefaultInterval)
			fixture.WantLines(
				t,
				fixture.ExposedText(t, servers),
				serverIsUp,
				`llmload_server_requests_waiting{target="t"} 3`,
			)
			engine.Change(fault)
			fixture.Elapse(2 * scrape.DefaultInterval)
			fixture.WantLines(t, fixture.ExposedText(t, servers), serverIsDown, "!requests_waiting")
		}
		if lines := strings.Count(log.String(), "Cannot scrape"); lines != 1 {
			t.Errorf("%d lines for a server that flaps:\n%s", lines, log)
		}
	})
}

func TestAServerIsNotBlamedForOurOwnTrouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fixture.Engine{Page: queueOfThree}
		servers, _ := startServers(t, engine.Server("t"))
		lookup := &net.DNSError{Err: "socket: " + syscall.EMFILE.Error()}
		for _, short := range []error{syscall.EMFILE, syscall.EADDRNOTAVAIL, lookup} {
			engine.Change(func() { engine.Err = fmt.Errorf("dial: %w", short) })
			fixture.Elapse(scrape.DefaultInterval)
			fixture.WantLines(t, fixture.ExposedText(t, servers), "!llmload_server")
			engine.Serve(queueOfThree)
			fixture.Elapse(scrape.DefaultInterval)
			fixture.WantLines(t, fixture.ExposedText(t, servers), serverIsUp)
		}
		engine.Change(func() { engine.Hung, engine.Frozen = true, time.Second })
		fixture.Elapse(2 * scrape.DefaultInterval)
		fixture.WantLines(t, fixture.ExposedText(t, servers), "!llmload_server")
	})
}

func TestEnabled(t *testing.T) {
	for enabled, want := range map[string]struct{ without, with string }{
		"auto":  {"!llmload_server", serverIsUp},
		"True":  {serverIsDown, serverIsUp},
		"false": {"!llmload_server", "!llmload_server"},
	} {
		synctest.Test(t, func(t *testing.T) {
			engine := &fixture.Engine{Status: http.StatusNotFound}
			server := engine.Server("t")
			server.Config.Enabled = enabled
			servers, _ := startServers(t, server)
			fixture.Elapse(time.Hour)
			fixture.WantLines(t, fixture.ExposedText(t, servers), want.without)
			engine.Serve(queueOfThree)
			fixture.Elapse(time.Minute)
			fixture.WantLines(t, fixture.ExposedText(t, servers), want.with)
		})
	}
}

func TestSyncDisturbsOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fixture.Engine{Page: queueOfThree}
		kept, removed := engine.Server("t"), (&fixture.Engine{Page: queueOfThree}).Server("removed")
		servers, _ := startServers(t, kept, removed)
		kept.Labels = map[string]string{"zone": "eu"}
		servers.Sync([]scrape.Server{kept})
		fixture.Elapse(time.Second)
		fixture.WantLines(t, fixture.ExposedText(t, servers), `llmload_server_up{target="t",zone="eu"} 1`, "!removed")
		if engine.Count() != 1 {
			t.Errorf("%d scrapes, want 1", engine.Count())
		}
		kept.Config.Passthrough = true
		servers.Sync([]scrape.Server{kept})
		synctest.Wait()
		fixture.WantLines(t, fixture.ExposedText(t, servers), `tgi_queue_size{target="t",zone="eu"} 3`)
	})
}

func TestReplicasAreSpreadOverTheInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fixture.Engine{Page: queueOfThree}
		replicas := make([]scrape.Server, 300)
		for i := range replicas {
			replicas[i] = engine.Server("t")
			replicas[i].Replica = strconv.Itoa(i)
		}
		servers, _ := startServers(t, replicas...)
		fixture.Elapse(scrape.MaxStagger)
		if up := strings.Count(fixture.ExposedText(t, servers), "llmload_server_up{"); up != len(replicas) {
			t.Errorf("%d replicas were scraped at first", up)
		}
		fixture.Elapse(time.Minute)
		for range 15 {
			before := engine.Count()
			fixture.Elapse(time.Second)
			if scrapes := engine.Count() - before; scrapes > 60 {
				t.Errorf("%d scrapes in one second, want about 20", scrapes)
			}
		}
	})
}

func TestAHiddenServerIsReadAndNotExported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := (&fixture.Engine{Page: fixture.EnginePage(t, "sglang")}).Server("t")
		server.Hidden = true
		servers, _ := startServers(t, server)
		latest := servers.latest.Load()
		if latest.State.Waiting != 6 || latest.State.KVCacheUsage != 0.75 {
			t.Errorf("got %+v", latest.State)
		}
		fixture.WantLines(t, fixture.ExposedText(t, servers), "!llmload_server")
	})
}

func TestALimitHoldsUntilThereIsNewsOfTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 4 * time.Second
		engine := &fixture.Engine{Page: queueOfThree}
		server := engine.Server("t")
		servers, _ := startServers(t, server)
		after := func(wait time.Duration, want int) {
			t.Helper()
			fixture.Elapse(wait)
			if engine.Count() != want {
				t.Fatalf("%d scrapes, want %d", engine.Count(), want)
			}
		}
		after(time.Second, 1)
		servers.pool.ReadWithin(server.ID, limit)
		servers.pool.ReadNow(server.ID)
		after(limit-time.Second-1, 1)
		after(1, 2)
		after(scrape.DefaultInterval-1, 2)
		after(1, 3)

		// A timeout of 10 s that is noticed late is no news, so the next scrape follows at once.
		engine.Change(func() { engine.Hung, engine.Frozen = true, time.Second })
		servers.pool.ReadWithin(server.ID, limit)
		after(limit, 4)
		engine.Serve(queueOfThree)
		after(11*time.Second, 5)
	})
}

func TestAReadingFromAReplacedPageIsIgnored(t *testing.T) {
	server := (&fixture.Engine{}).Server("t")
	late := scrape.Reading{Server: &server, Status: scrape.Down}
	late.Source, _ = server.Source()
	servers := collector.NewServers(func(scrape.ID) {})
	servers.Sync([]scrape.Server{server})
	servers.Keep(late)
	fixture.WantLines(t, fixture.ExposedText(t, servers), serverIsDown)
	moved := server
	moved.Config.URL = "http://127.0.0.1:2/metrics"
	servers.Sync([]scrape.Server{moved})
	servers.Keep(late)
	fixture.WantLines(t, fixture.ExposedText(t, servers), "!llmload_server")
}

func TestNoMetricsAndThenNoQueueAreBothLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fixture.Engine{Status: http.StatusNotFound}
		server := engine.Server("t")
		server.Yields = true
		_, log := startServers(t, server)
		fixture.Elapse(time.Minute)
		engine.Serve("vllm:num_requests_running 1\n")
		fixture.Elapse(time.Minute)
		for _, warning := range []string{"backoff has nothing to go by", "have no queue"} {
			if strings.Count(log.String(), warning) != 1 {
				t.Errorf("want %q once in:\n%s", warning, log)
			}
		}
	})
}

func TestExtraScrapesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fixture.Engine{}
		engine.Serve("vllm:num_requests_running 5\nvllm:kv_cache_usage_perc 0.25\n")
		server := engine.Server("t")
		server.Config.Interval = 15 * time.Second
		servers, _ := startServers(t, server)
		for range 1500 {
			fixture.Elapse(100 * time.Millisecond)
			servers.AskLoad("t", "")
		}
		if scrapes := engine.Count(); scrapes < 25 || scrapes > 35 {
			t.Errorf("%d scrapes in ten intervals, want three in each and a few to spare", scrapes)
		}
		if load := servers.LoadNear("t", "", time.Now()); load == nil || load.Running != 5 ||
			load.KVCacheUsage != 0.25 ||
			time.Since(load.At) > 5*time.Second {
			t.Errorf("got %+v", load)
		}
		if load := servers.LoadNear("other", "", time.Now()); load != nil {
			t.Errorf("a server with no metrics has %+v", load)
		}
	})
}

func TestMixedReplicasAreWithheld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fixture.Engine{Page: queueOfThree}
		server := engine.Server("t")
		server.Config.Passthrough = true
		servers, log := startServers(t, server)
		for i := range 4 {
			engine.Serve(fmt.Sprintf("process_start_time_seconds %d\n%s", i%2, queueOfThree))
			fixture.Elapse(scrape.DefaultInterval)
		}
		fixture.WantLines(
			t,
			fixture.ExposedText(t, servers),
			serverIsUp,
			`llmload_server_mixed_replicas{target="t"} 1`,
			"!requests_waiting",
			"!tgi_",
		)
		if strings.Count(log.String(), "different replicas") != 1 {
			t.Errorf("the log is:\n%s", log)
		}
		fixture.Elapse(scrape.MixedWindow * scrape.DefaultInterval)
		fixture.WantLines(
			t,
			fixture.ExposedText(t, servers),
			`llmload_server_mixed_replicas{target="t"} 0`,
			`llmload_server_requests_waiting{target="t"} 3`,
		)
	})
}

func TestPressureIsThatOfTheFullestEngine(t *testing.T) {
	for page, want := range map[string]float64{
		"vllm:num_requests_waiting{engine=\"0\"} 2\nvllm:num_requests_waiting{engine=\"1\"} 3\n":                 3,
		"sglang:num_queue_reqs{dp_rank=\"0\"} 5\nsglang:num_queue_reqs{dp_rank=\"1\"} 3\n":                       5,
		"nv_inference_pending_request_count{model=\"a\"} 4\nnv_inference_pending_request_count{model=\"b\"} 3\n": 7,
		"trtllm_num_requests_waiting 9\n":                    9,
		"num_requests_waiting 6\ngpu_cache_usage_perc 0.5\n": 6,
		"vllm:num_requests_running{server=\"a\"} 900\n":      0,
	} {
		synctest.Test(t, func(t *testing.T) {
			server := (&fixture.Engine{Page: page}).Server("t")
			server.Yields = true
			servers, log := startServers(t, server)
			fixture.Elapse(2 * scrape.DefaultInterval)
			latest := servers.latest.Load()
			waiting, warnings := latest.State.Waiting, strings.Count(log.String(), "backoff")
			if waiting != want || (warnings == 1) != (want == 0) {
				t.Errorf("%s: a queue of %v, and the log:\n%s", page, waiting, log)
			}
		})
	}
}

func TestAPageThatReadingEmptiesIsReadOnce(t *testing.T) {
	for next, scrapes := range map[string]int{"[]": 2, "trtllm_num_requests_waiting 9\n": 5} {
		synctest.Test(t, func(t *testing.T) {
			engine := &fixture.Engine{Page: `[{"iter":1}]`}
			startServers(t, engine.Server("t"))
			engine.Serve(next)
			fixture.Elapse(4 * scrape.DefaultInterval)
			if engine.Count() != scrapes || engine.Path != "/prometheus/metrics" {
				t.Errorf("%d scrapes, the last of %s", engine.Count(), engine.Path)
			}
		})
	}
}
