package bench

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/fleet"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/loadgen"
)

const (
	serverPrefix = "llmload_server_"
	// Each server is scraped once a second, unless that would be more than scrapesPerSecond in all.
	scrapesPerSecond = 20
)

// serverWatch reads the servers' own metrics at both ends of each stage, and has them scraped in between.
type serverWatch struct {
	servers []*watchedServer
	engine  *loadgen.Engine
	note    func(string)
}

type watchedServer struct {
	scrape.Server
	stage, run readings
	// fault is the latest failed scrape.
	fault error
}

// newServerWatch keeps those that have metrics. Most hosted APIs have none, and should not be asked every second.
func newServerWatch(ctx context.Context, pairs []pair, engine *loadgen.Engine, note func(string)) *serverWatch {
	w, seen := &serverWatch{engine: engine, note: note}, map[endpoint]bool{}
	for _, p := range pairs {
		if !seen[p.endpoint] && !p.target.ServerMetrics.Disabled() {
			seen[p.endpoint] = true
			client, _ := loadgen.HTTPClient(p.target.Target) // The engine has made one like it.
			w.servers = append(w.servers, &watchedServer{Server: fleet.Server(p.target, p.replica, client)})
		}
	}
	w.readIdle(ctx)
	w.servers = slices.DeleteFunc(w.servers, func(s *watchedServer) bool {
		if s.fault != nil && (s.Yields || strings.EqualFold(s.Config.Enabled, "true")) {
			note(fmt.Sprintf("the metrics of target %q were not read: %v", s.Target, s.fault))
		}
		return s.fault != nil
	})
	return w
}

func (w *serverWatch) readIdle(ctx context.Context) {
	var all sync.WaitGroup
	for _, s := range w.servers {
		all.Go(func() {
			snapshot, err := scrape.Once(ctx, s.Server)
			s.take(snapshot, err, false)
		})
	}
	all.Wait()
}

func (s *watchedServer) take(snapshot scrape.Snapshot, err error, underLoad bool) {
	if err != nil {
		s.fault = err
	} else {
		s.stage.add(snapshot.At, snapshot.Values, underLoad)
	}
}

// watch returns once the stage may start. Call end when its requests are done.
func (w *serverWatch) watch(ctx context.Context) (end func() []report.Server) {
	spaced := max(time.Second, time.Duration(len(w.servers))*time.Second/scrapesPerSecond)
	var wanted []scrape.Server
	byID := make(map[scrape.ID]*watchedServer)
	for _, s := range w.servers {
		s.stage, s.fault = readings{}, nil
		byID[s.ID] = s
		server := s.Server
		server.Config.Interval = min(server.Config.Interval, spaced)
		wanted = append(wanted, server)
	}
	w.readIdle(ctx)
	var pool *scrape.Pool
	pool = scrape.NewPool(slog.New(slog.DiscardHandler), func(reading scrape.Reading) {
		s := byID[reading.Server.ID]
		// The pool's first scrape may come before the load has.
		underLoad := s.stage.scrapes > 1
		s.take(reading.Snapshot(), reading.Err, underLoad)
		fleet.Report(reading, w.engine, pool)
	})
	pool.Sync(wanted)
	return func() []report.Server {
		pool.Close()
		w.readIdle(context.WithoutCancel(ctx))
		return w.endStage()
	}
}

func (w *serverWatch) endStage() (stage []report.Server) {
	for _, server := range w.servers {
		server.run.merge(&server.stage)
		if server.fault != nil {
			w.note(fmt.Sprintf("a scrape of the metrics of target %q failed: %v", server.Target, server.fault))
		}
		if server.stage.wentBack {
			w.note(fmt.Sprintf("the counters of target %q went back, so they are left out: "+
				"it restarted, or its URL is a load balancer's", server.Target))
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
	endsWith := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return slices.ContainsFunc([]string{"_total", "_sum", "_count"}, endsWith)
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

func (r *readings) figures(server scrape.Server) report.Server {
	figures := report.Server{
		Target: server.Target, Replica: server.Replica, Seconds: r.elapsed.Seconds(), Scrapes: r.scrapes,
		Counters:   map[string]float64{},
		Gauges:     map[string]report.ServerGauge{},
		Histograms: map[string]report.ServerHistogram{},
	}
	for name, gauge := range r.gauges {
		figures.Gauges[strings.TrimPrefix(name, serverPrefix)] = report.ServerGauge{
			Mean: gauge.sum / gauge.count,
			Max:  gauge.max,
		}
	}
	if r.wentBack {
		return figures
	}
	for name, gained := range r.gained {
		short := strings.TrimPrefix(name, serverPrefix)
		if histogram, isCount := strings.CutSuffix(short, "_count"); isCount && gained >= 1 {
			sum := r.gained[serverPrefix+histogram+"_sum"]
			figures.Histograms[histogram] = report.ServerHistogram{Count: gained, Mean: sum / gained}
		} else if strings.HasSuffix(short, "_total") {
			figures.Counters[short] = gained
		}
	}
	return figures
}
