package collector

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/internal/throttle"
	"github.com/llmload/llmload/loadgen"
)

const (
	queueOfThree = "tgi_queue_size 3\n"
	serverIsUp   = `llmload_server_up{target="t"} 1`
	serverIsDown = `llmload_server_up{target="t"} 0`
)

func TestAFailedScrapeLeavesNothingStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{}
		servers, log := startServers(t, engine.server("t"))
		for _, fault := range []func(){
			func() { engine.status = http.StatusServiceUnavailable },
			func() { engine.page = "{ not metrics" },
			func() { engine.err = errors.New("refused") },
			func() { engine.hung = true },
		} {
			engine.serve(queueOfThree)
			elapse(2 * defaultScrapeInterval)
			wantLines(t, exposedText(t, servers), serverIsUp, `llmload_server_requests_waiting{target="t"} 3`)
			engine.change(fault)
			elapse(2 * defaultScrapeInterval)
			wantLines(t, exposedText(t, servers), serverIsDown, "!requests_waiting")
		}
		if lines := strings.Count(log.String(), "Cannot scrape"); lines != 1 {
			t.Errorf("%d lines for a server that flaps:\n%s", lines, log)
		}
	})
}

func TestAServerIsNotBlamedForOurOwnTrouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{page: queueOfThree}
		servers, _ := startServers(t, engine.server("t"))
		for _, short := range []error{syscall.EMFILE, syscall.EADDRNOTAVAIL, &net.DNSError{Err: "socket: " + syscall.EMFILE.Error()}} {
			engine.change(func() { engine.err = fmt.Errorf("dial: %w", short) })
			elapse(defaultScrapeInterval)
			wantLines(t, exposedText(t, servers), "!llmload_server")
			engine.serve(queueOfThree)
			elapse(defaultScrapeInterval)
			wantLines(t, exposedText(t, servers), serverIsUp)
		}
		engine.change(func() { engine.hung, engine.frozen = true, time.Second })
		elapse(2 * defaultScrapeInterval)
		wantLines(t, exposedText(t, servers), "!llmload_server")
	})
}

func TestEnabled(t *testing.T) {
	for enabled, want := range map[string][2]string{
		"auto":  {"!llmload_server", serverIsUp},
		"True":  {serverIsDown, serverIsUp},
		"false": {"!llmload_server", "!llmload_server"},
	} {
		synctest.Test(t, func(t *testing.T) {
			engine := &fakeEngine{status: http.StatusNotFound}
			server := engine.server("t")
			server.Config.Enabled = enabled
			servers, _ := startServers(t, server)
			elapse(time.Hour)
			wantLines(t, exposedText(t, servers), want[0])
			engine.serve(queueOfThree)
			elapse(time.Minute)
			wantLines(t, exposedText(t, servers), want[1])
		})
	}
}

func TestSyncDisturbsOnlyWhatChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{page: queueOfThree}
		kept, removed := engine.server("t"), (&fakeEngine{page: queueOfThree}).server("removed")
		servers, _ := startServers(t, kept, removed)
		kept.Labels = map[string]string{"zone": "eu"}
		servers.Sync([]Server{kept})
		elapse(time.Second)
		wantLines(t, exposedText(t, servers), `llmload_server_up{target="t",zone="eu"} 1`, "!removed")
		if engine.count() != 1 {
			t.Errorf("%d scrapes, want 1", engine.count())
		}
		kept.Config.Passthrough = true
		servers.Sync([]Server{kept})
		synctest.Wait()
		wantLines(t, exposedText(t, servers), `tgi_queue_size{target="t",zone="eu"} 3`)
	})
}

func TestReplicasAreSpreadOverTheInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{page: queueOfThree}
		replicas := make([]Server, 300)
		for i := range replicas {
			replicas[i] = engine.server("t")
			replicas[i].Replica = strconv.Itoa(i)
		}
		servers, _ := startServers(t, replicas...)
		elapse(maxStagger)
		if up := strings.Count(exposedText(t, servers), "llmload_server_up{"); up != len(replicas) {
			t.Errorf("%d replicas were scraped at first", up)
		}
		elapse(time.Minute)
		for range 15 {
			before := engine.count()
			elapse(time.Second)
			if scrapes := engine.count() - before; scrapes > 60 {
				t.Errorf("%d scrapes in one second, want about 20", scrapes)
			}
		}
	})
}

func TestPressureQuickensScrapesEvenWhenHidden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{page: enginePage(t, "sglang")}
		var told atomic.Value
		server := engine.server("t")
		server.Hidden = true
		server.Report = func(reading loadgen.Reading) bool {
			told.Store([2]float64{reading.Waiting, reading.KVCacheUsage})
			return reading.Waiting > 5
		}
		servers, _ := startServers(t, server)
		elapse(3 * pressedInterval)
		if told.Load() != [2]float64{6, 0.75} || engine.count() != 4 {
			t.Errorf("told %v in %d scrapes, want [6 0.75] in 4", told.Load(), engine.count())
		}
		engine.serve(queueOfThree)
		elapse(pressedInterval + defaultScrapeInterval)
		if engine.count() != 6 {
			t.Errorf("%d scrapes after the queue went, want 6", engine.count())
		}
		wantLines(t, exposedText(t, servers), "!llmload_server")
	})
}

func TestMixedReplicasAreToldFromRestarts(t *testing.T) {
	// Each scrape is start time:tokens, or x for a failure.
	for scrapes, want := range map[string]bool{
		"1:10 1:20 2:0 2:5 2:9":              false,
		":10 :20 :0 :5 :30 :2":               false,
		"1:9 x 2:5 x 3:4 x 4:3 x 5:2":        false,
		"1:10 2:10 1:10":                     true,
		"1:10 x 2:10 x 1:10":                 true,
		"1:10 2:20 3:30 4:40":                true,
		":900 :10 :901 :11 :902 :12":         true,
		":900 :900 :10 :901 :11 :12 :902 :9": true,
	} {
		var history continuity
		for scrape := range strings.FieldsSeq(scrapes) {
			if started, count, ok := strings.Cut(scrape, ":"); ok {
				tokens, _ := strconv.ParseFloat(count, 64)
				history.observe(started, tokens)
			} else {
				history.interrupt()
			}
		}
		if history.mixed != want {
			t.Errorf("%s: mixed is %t", scrapes, history.mixed)
		}
	}
}

func TestMixedReplicasAreWithheld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{page: queueOfThree}
		server := engine.server("t")
		server.Config.Passthrough = true
		servers, log := startServers(t, server)
		for i := range 4 {
			engine.serve(fmt.Sprintf("process_start_time_seconds %d\n%s", i%2, queueOfThree))
			elapse(defaultScrapeInterval)
		}
		wantLines(t, exposedText(t, servers), serverIsUp, `llmload_server_mixed_replicas{target="t"} 1`, "!requests_waiting", "!tgi_")
		if strings.Count(log.String(), "different replicas") != 1 {
			t.Errorf("the log is:\n%s", log)
		}
		elapse(mixedWindow * defaultScrapeInterval)
		wantLines(t, exposedText(t, servers), `llmload_server_mixed_replicas{target="t"} 0`, `llmload_server_requests_waiting{target="t"} 3`)
	})
}

func liveHeap() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc)
}

// BenchmarkServerFleet is one round of scrapes of 1,000 replicas with a 60 KB vLLM page each, and
// one collection of them, without the network.
func BenchmarkServerFleet(b *testing.B) {
	page := enginePage(b, "vllm-0.10.2")
	page = (page + strings.ReplaceAll(page, "vllm:", "vllm:more_"))[:60_000]
	server := (&fakeEngine{page: page[:strings.LastIndexByte(page, '\n')]}).server("t")
	before := liveHeap()
	servers := &Servers{scrapers: make(map[serverKey]*scraper)}
	for i := range 1000 {
		replica, one := server, &scraper{page: server.Base, failures: throttle.Every(failureReminder), log: (&lockedLog{}).logger()}
		replica.Replica = strconv.Itoa(i)
		one.server.Store(&replica)
		servers.scrapers[serverKey{"t", replica.Replica}] = one
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(servers)
	b.ReportAllocs()
	for b.Loop() {
		for _, one := range servers.scrapers {
			one.scrape(b.Context())
		}
		if families, err := registry.Gather(); err != nil || len(families) < 10 {
			b.Fatal(len(families), err)
		}
	}
	b.ReportMetric((liveHeap()-before)/(1<<20), "MiB-kept")
	runtime.KeepAlive(servers)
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
			server, got := (&fakeEngine{page: page}).server("t"), make(chan float64, 10)
			server.Yields, server.Report = true, func(reading loadgen.Reading) bool { got <- reading.Waiting; return false }
			_, log := startServers(t, server)
			elapse(2 * defaultScrapeInterval)
			if waiting, warnings := <-got, strings.Count(log.String(), "backoff"); waiting != want || (warnings == 1) != (want == 0) {
				t.Errorf("%s: a queue of %v, and the log:\n%s", page, waiting, log)
			}
		})
	}
}

func TestSleepAndOddNumbersAreRead(t *testing.T) {
	const queue = "vllm:num_requests_waiting 3\n"
	awake := func(engine, value string) string {
		return `vllm:engine_sleep_state{engine="` + engine + `",sleep_state="awake"} ` + value + "\n"
	}
	for page, asleep := range map[string]bool{
		awake("0", "0.0"): true, awake("0", "0") + awake("1", "0"): true, awake("0", "0") + awake("1", "1"): false,
		awake("0", "1.0"): false, awake("0", "-nan"): false, `vllm:engine_sleep_state{sleep_state="discard_all"} 0` + "\n": false,
		"vllm:num_requests_running -nan(ind)\n": false, `vllm:kv_cache_usage_perc{a="} 1"} None 12` + "\n": false,
	} {
		got, err := ScrapeOnce(t.Context(), (&fakeEngine{page: page + queue}).server("t"))
		if want := (loadgen.Reading{Read: true, Asleep: asleep, HasQueue: true, Waiting: 3}); got.Reading != want {
			t.Errorf("%s: got %+v, %v", page, got.Reading, err)
		}
	}
}

func TestAPageThatReadingEmptiesIsReadOnce(t *testing.T) {
	for next, scrapes := range map[string]int{"[]": 2, "trtllm_num_requests_waiting 9\n": 5} {
		synctest.Test(t, func(t *testing.T) {
			engine := &fakeEngine{page: `[{"iter":1}]`}
			startServers(t, engine.server("t"))
			engine.serve(next)
			elapse(4 * defaultScrapeInterval)
			if engine.count() != scrapes || engine.path != "/prometheus/metrics" {
				t.Errorf("%d scrapes, the last of %s", engine.count(), engine.path)
			}
		})
	}
}
