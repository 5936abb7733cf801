package daemon

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen"
)

// attempt is one load of the config, and the requests that wait for it.
type attempt struct {
	cancel context.CancelFunc
	done   chan struct{}
	// unanswered passes to the next attempt when this one is given up. Read it after done.
	unanswered []chan<- error
}

// follow loads each new version. Loads never overlap: a newer version cancels one that is still
// reading its datasets.
func (d *Daemon) follow(ctx context.Context, watcher *config.Watcher) {
	var latest *attempt
	finish := func() []chan<- error {
		if latest == nil {
			return nil
		}
		latest.cancel()
		<-latest.done
		return latest.unanswered
	}
	watcher.Run(ctx, d.reloads, func(version config.Version, request chan<- error) {
		waiting := finish()
		if request != nil {
			waiting = append(waiting, request)
		}
		latest = d.reload(ctx, version, waiting)
	})
	for _, request := range finish() {
		request <- errors.New("llmload is shutting down")
	}
}

func (d *Daemon) reload(ctx context.Context, version config.Version, waiting []chan<- error) *attempt {
	ctx, cancel := context.WithCancel(ctx)
	a := &attempt{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(a.done)
		d.spare.setReloading(true)
		defer d.spare.setReloading(false)
		err := d.load(ctx, version)
		if err != nil && ctx.Err() != nil {
			a.unanswered = waiting
			return
		}
		if err != nil {
			d.log.Error("reload failed; the config from before keeps running", "err", err)
			d.mu.Lock()
			d.reloadErr = err
			d.mu.Unlock()
		}
		for _, request := range waiting {
			request <- err
		}
	}()
	return a
}

// load does all that can fail, and only then changes anything.
func (d *Daemon) load(ctx context.Context, version config.Version) error {
	if version.Err != nil {
		return version.Err
	}
	wanted := version.Config
	if d.options.Pushed && !wanted.Histograms.Classic {
		return wanted.Locate(settings.Under("histograms", settings.Errorf("classic", "--push.url sends text, which has no native histograms; turn this on")))
	}
	plan, err := d.engine.Prepare(ctx, wanted.Engine())
	if err != nil {
		return wanted.Locate(err)
	}
	targets, err := d.fleet.Prepare(wanted.Targets)
	if err != nil {
		return wanted.Locate(err)
	}
	d.traffic.Configure(wanted.Histograms, wanted.SLOs)
	d.fleet.Commit(plan, targets, len(wanted.Profiles))
	d.mu.Lock()
	d.loadedAt, d.reloadErr = time.Now(), nil
	d.mu.Unlock()
	d.logLoad(wanted, plan)
	return nil
}

// maxLoggedLines keeps a config of thousands of targets from flooding the log at each reload.
const maxLoggedLines = 20

func (d *Daemon) logLoad(loaded *config.Config, plan *loadgen.Plan) {
	warnings := plan.Warnings()
	for _, warning := range warnings[:min(len(warnings), maxLoggedLines)] {
		d.log.Warn(warning)
	}
	volumes := loaded.Volumes(plan)
	for _, v := range volumes[:min(len(volumes), maxLoggedLines)] {
		log := d.log.With("target", v.Target, "requests_a_day", int64(math.Round(v.Requests)), "tokens_a_day", int64(math.Round(v.Tokens)))
		if v.Cost > 0 {
			log = log.With("cost_a_day", math.Round(v.Cost*100)/100)
		}
		if remarks := v.Remarks(); remarks != "" {
			log = log.With("note", remarks)
		}
		log.Info("planned traffic")
	}
	d.log.Info("config loaded", "targets", len(loaded.Targets), "profiles", len(loaded.Profiles))
}
