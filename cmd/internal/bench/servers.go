package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/llmload/llmload/cmd/internal/report"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
)

const (
	serverPrefix  = "llmload_server_"
	scrapeTimeout = 3 * time.Second
	// Each server is scraped once a second, unless that would be more than scrapesPerSecond in all.
	scrapesPerSecond = 20
)

// serverWatch reads the servers' own metrics at both ends of each stage, and between them.
type serverWatch struct {
	servers []*watchedServer
	engine  *loadgen.Engine
	note    func(string)
}

type watchedServer struct {
	collector.Server
	stage, run readings
	// fault is the latest failed scrape.
	fault error
}

func newServerWatch(lanes []lane, engine *loadgen.Engine, note func(string)) *serverWatch {
	watch, seen := &serverWatch{engine: engine, note: note}, map[endpoint]bool{}
	for _, lane := range lanes {
		target := lane.target
		if seen[lane.endpoint] || target.ServerMetrics.Disabled() {
			continue
		}
		seen[lane.endpoint] = true
		client, err := target.Client()
		if err != nil {
			note(fmt.Sprintf("the metrics of target %q were not read: %v", target.Name, err))
			continue
		}
		watch.servers = append(watch.servers, &watchedServer{Server: collector.Server{
			Target: target.Name, Replica: lane.replica.Name, Address: lane.replica.Address, Config: target.ServerMetrics,
			Base: target.BaseURL(lane.replica.Address), ConfiguredBase: target.BaseURL(""), Client: client,
		}})
	}
	return watch
}

// watch returns once the stage may start. Call end when its requests are done.
func (w *serverWatch) watch(ctx context.Context) (end func() []report.Server) {
	ctx, stop := context.WithCancel(ctx)
	var ready, ended sync.WaitGroup
	for _, server := range w.servers {
		ready.Add(1)
		ended.Go(func() { w.follow(ctx, server, ready.Done) })
	}
	ready.Wait()
	return func() []report.Server {
		stop()
		ended.Wait()
		return w.endStage()
	}
}

func (w *serverWatch) follow(ctx context.Context, server *watchedServer, ready func()) {
	server.stage, server.fault = readings{}, nil
	w.scrape(ctx, server, false)
	ready()
	// Most hosted APIs have no metrics, and should not be asked every second.
	if server.stage.scrapes == 0 && server.run.scrapes == 0 {
		return
	}
	interval := max(time.Second, time.Duration(len(w.servers))*time.Second/scrapesPerSecond)
	for sleep(ctx, min(interval, server.Config.Interval)) {
		w.scrape(ctx, server, true)
	}
	w.scrape(context.WithoutCancel(ctx), server, false)
}

// scrape takes gauges only under load: at a stage's two ends the server is idle.
func (w *serverWatch) scrape(ctx context.Context, server *watchedServer, underLoad bool) {
	limited, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	snapshot, err := collector.ScrapeOnce(limited, server.Server)
	if err != nil {
		if ctx.Err() == nil {
			server.fault = err
		}
		return
	}
	server.stage.add(time.Now(), snapshot.Values, underLoad)
	if underLoad {
		w.engine.ReportPressure(server.Target, server.Replica, snapshot.Values[serverPrefix+"requests_waiting"], snapshot.Values[serverPrefix+"kv_cache_usage_ratio"])
	}
}

func (w *serverWatch) endStage() (stage []report.Server) {
	for _, server := range w.servers {
		server.run.merge(&server.stage)
		if server.fault != nil && (server.run.scrapes > 0 || strings.EqualFold(server.Config.Enabled, "true")) {
			w.note(fmt.Sprintf("a scrape of the metrics of target %q failed: %v", server.Target, server.fault))
		}
		if server.stage.wentBack {
			w.note(fmt.Sprintf("the counters of target %q went back, so they are left out: it restarted, or its URL is a load balancer's", server.Target))
		}
		if server.stage.scrapes > 1 {
			stage = append(stage, server.stage.figures(server.Server))
		}
	}
	return stage
}

func (w *serverWatch) total() (run []report.Server) {
	for _, server := range w.servers {
		if server.run.scrapes > 1 {
			run = append(run, server.run.figures(server.Server))
		}
	}
	return run
}

func (w *serverWatch) close() {
	for _, server := range w.servers {
		server.Client.CloseIdleConnections()
	}
}

// readings adds up one server's scrapes. Its zero value is empty.
type readings struct {
	scrapes  int
	elapsed  time.Duration
	lastAt   time.Time
	last     map[string]float64
	gained   map[string]float64
	gauges   map[string]gauge
	wentBack bool
}

type gauge struct{ sum, max, count float64 }

func (g gauge) plus(other gauge) gauge {
	return gauge{g.sum + other.sum, max(g.max, other.max), g.count + other.count}
}

func isCumulative(name string) bool {
	return slices.ContainsFunc([]string{"_total", "_sum", "_count"}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func (r *readings) add(at time.Time, values map[string]float64, withGauges bool) {
	step := readings{scrapes: 1, gained: map[string]float64{}, gauges: map[string]gauge{}}
	for name, value := range values {
		switch {
		case math.IsNaN(value) || math.Abs(value) > math.MaxInt64:
		case !isCumulative(name) && withGauges:
			step.gauges[name] = gauge{value, value, 1}
		case isCumulative(name) && r.scrapes > 0:
			step.gained[name] = value - r.last[name]
			step.wentBack = step.wentBack || !(value >= r.last[name])
		}
	}
	if r.scrapes > 0 {
		step.elapsed = at.Sub(r.lastAt)
	}
	r.merge(&step)
	r.last, r.lastAt = values, at
}

func (r *readings) merge(other *readings) {
	if r.gained == nil {
		r.gained, r.gauges = map[string]float64{}, map[string]gauge{}
	}
	r.scrapes += other.scrapes
	r.elapsed += other.elapsed
	r.wentBack = r.wentBack || other.wentBack
	for name, gained := range other.gained {
		r.gained[name] += gained
	}
	for name, gauge := range other.gauges {
		r.gauges[name] = r.gauges[name].plus(gauge)
	}
}

func (r *readings) figures(server collector.Server) report.Server {
	figures := report.Server{
		Target: server.Target, Replica: server.Replica, Seconds: r.elapsed.Seconds(), Scrapes: r.scrapes,
		Counters: map[string]float64{}, Gauges: map[string]report.ServerGauge{}, Histograms: map[string]report.ServerHistogram{},
	}
	for name, gauge := range r.gauges {
		figures.Gauges[strings.TrimPrefix(name, serverPrefix)] = report.ServerGauge{Mean: gauge.sum / gauge.count, Max: gauge.max}
	}
	if r.wentBack {
		return figures
	}
	for name, gained := range r.gained {
		short := strings.TrimPrefix(name, serverPrefix)
		if histogram, isCount := strings.CutSuffix(short, "_count"); isCount && gained >= 1 {
			figures.Histograms[histogram] = report.ServerHistogram{Count: gained, Mean: r.gained[serverPrefix+histogram+"_sum"] / gained}
		} else if strings.HasSuffix(short, "_total") {
			figures.Counters[short] = gained
		}
	}
	return figures
}
