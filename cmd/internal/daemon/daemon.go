// Package daemon wires the engine to its config, its metrics and its pages.
package daemon

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/common/version"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/daemon/evidence"
	"github.com/llmload/llmload/cmd/internal/daemon/status"
	"github.com/llmload/llmload/cmd/internal/fleet"
	"github.com/llmload/llmload/cmd/internal/observe"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen"
)

// Options are a daemon's settings that no reload changes.
type Options struct {
	// File is watched and reloaded. Without one, Config runs for good.
	File   string
	Config *config.Config
	Shard  loadgen.Shard
	Log    *slog.Logger
	// Lifecycle enables the routes that reload, pause and resume.
	Lifecycle bool
	// ShowBodies is that of loadgen.Options.
	ShowBodies bool
	// Pushed says that metrics also leave as text, which has no native histograms.
	Pushed bool
	// Faults is nil but in the demo.
	Faults status.Faults
}

// Daemon keeps a config's traffic running.
type Daemon struct {
	options  Options
	log      *slog.Logger
	engine   *loadgen.Engine
	traffic  *collector.Traffic
	fleet    *fleet.Fleet
	page     *status.Page
	evidence *evidence.Store
	gatherer collector.Gatherer
	ready    atomic.Bool
	spare    spareThread

	reloads     chan chan<- error
	stopReloads context.CancelFunc
	reloading   sync.WaitGroup

	mu        sync.Mutex
	loadedAt  time.Time
	reloadErr error
}

// UserAgent names this build to servers.
func UserAgent() string { return "llmload/" + version.Version }

// New returns a daemon that can serve its routes, and sends nothing until Start. End it with Shutdown.
func New(options Options) *Daemon {
	d := &Daemon{
		options: options, log: options.Log, traffic: collector.New(collector.HistogramConfig{}),
		reloads: make(chan chan<- error), stopReloads: func() {},
	}
	recentLoads := func(target, replica string) []collector.Load {
		_, loads := d.fleet.Servers.RecentLoads(target, replica)
		return loads
	}
	d.page = status.New(status.Options{
		Version: version.Version,
		State:   d.state,
		Loads:   recentLoads,
		Faults:  options.Faults,
	})
	d.evidence = evidence.New(recentLoads)
	d.engine = loadgen.New(loadgen.Options{
		UserAgent:     UserAgent(),
		Shard:         options.Shard,
		EvidenceBytes: evidence.TextBytes,
		ShowBodies:    options.ShowBodies,
		Log:           d.log,
		Overdue:       func(target, replica string, sent time.Time) { d.fleet.ReadOverdue(target, replica, sent) },
		// A request is kept before anything links to it.
		Observer: observe.All{
			observe.Ends{Observer: d.evidence},
			observe.Firsts{Observer: d.page},
			observe.Ends{Observer: newFailureLog(d.log)},
			observe.Ends{Observer: newBaselineLog(d.log)},
			d.traffic,
		},
	})
	d.fleet = fleet.New(d.engine, options.Shard, d.log, func(flows int) {
		d.spare.setFlows(flows)
		setHeapRoom(flows)
	})
	d.traffic.MeasureWork(d.fleet.Servers)
	process := prometheus.NewRegistry()
	process.MustRegister(
		stateCollector{d}, versioncollector.NewCollector("llmload"),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	d.gatherer = collector.Gatherer{Traffic: d.traffic, Servers: d.fleet.Servers, Others: process}
	return d
}

// Gatherer has all that /metrics shows.
func (d *Daemon) Gatherer() prometheus.Gatherer { return d.gatherer }

// Start loads the config and starts its traffic. Reloads go on until ctx ends, or until Shutdown.
func (d *Daemon) Start(ctx context.Context) error {
	var watcher *config.Watcher
	first := config.Version{Config: d.options.Config}
	if d.options.File != "" {
		watcher, first = config.NewWatcher(d.options.File)
	}
	if err := d.load(ctx, first); err != nil {
		return err
	}
	if watcher != nil {
		ctx, d.stopReloads = context.WithCancel(ctx)
		d.reloading.Go(func() { d.follow(ctx, watcher) })
	}
	d.ready.Store(true)
	return nil
}

// Reload reads the config file again, and returns once that has succeeded or failed.
func (d *Daemon) Reload(ctx context.Context) error {
	if d.options.File == "" {
		return errors.New("there is no config file to reload")
	}
	result := make(chan error, 1)
	select {
	case d.reloads <- result:
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Shutdown stops sending, and lets the requests in flight finish until ctx ends. The last figures
// can still be gathered afterwards.
func (d *Daemon) Shutdown(ctx context.Context) {
	d.ready.Store(false)
	d.stopReloads()
	d.reloading.Wait()
	d.engine.Shutdown(ctx)
	d.fleet.Close()
}

func (d *Daemon) state() status.State {
	d.mu.Lock()
	defer d.mu.Unlock()
	state := status.State{
		ConfigFile: d.options.File,
		LoadedAt:   d.loadedAt,
		Paused:     d.engine.Paused(),
		Targets:    make(map[string]status.Target),
	}
	if d.reloadErr != nil {
		state.ReloadError = secret.Scrub(d.reloadErr.Error())
	}
	for _, t := range d.fleet.Targets() {
		state.Targets[t.Name] = status.Target{
			Replicas:       len(t.Replicas),
			DiscoveryError: t.DiscoveryError,
			ScaleToZero:    t.ScaleToZero,
			Backends:       t.Backends,
			Unprobed:       t.Unprobed,
			PausedUntil:    d.engine.PausedUntil(t.Name),
		}
	}
	return state
}
