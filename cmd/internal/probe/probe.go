// Package probe sends one request, and explains what came of it.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
)

// Finding is what one request and one scrape showed. Its String is the explanation.
type Finding struct {
	loadgen.Result
	flow   loadgen.Flow
	target config.Target

	server    collector.Snapshot
	serverErr error
}

// Run sends target, at address unless that is empty, one request of the first profile that it gets.
func Run(ctx context.Context, loaded *config.Config, target config.Target, address, userAgent string) (*Finding, error) {
	engine := loadgen.New(loadgen.Options{UserAgent: userAgent})
	defer engine.Shutdown(ctx)
	plan, err := engine.Prepare(ctx, loaded.Engine())
	if err != nil {
		return nil, loaded.Locate(err)
	}
	routes := plan.Forecasts()
	first := slices.IndexFunc(routes, func(route loadgen.Forecast) bool { return route.Target == target.Name })
	if first < 0 {
		return nil, fmt.Errorf("no profile sends to target %q", target.Name)
	}
	finding := &Finding{target: target}
	err = engine.Run(ctx, plan, loadgen.Batch{
		Target: target.Name, Profile: routes[first].Profile, Replica: loadgen.Replica{Name: address, Address: address},
		Load: loadgen.Load{Concurrency: 1}, Requests: 1, Observer: finding,
	})
	if err != nil {
		return nil, err
	}
	if finding.Outcome == "" {
		return nil, errors.New("stopped before the request was sent")
	}
	if finding.Status != 0 {
		finding.scrape(ctx, address)
	}
	return finding, nil
}

func (f *Finding) scrape(ctx context.Context, address string) {
	client, err := f.target.Client()
	if err != nil {
		f.serverErr = err
		return
	}
	defer client.CloseIdleConnections()
	f.server, f.serverErr = collector.ScrapeOnce(ctx, collector.Server{
		Target: f.target.Name, Replica: address, Address: address, Config: f.target.ServerMetrics,
		Base: f.target.BaseURL(address), ConfiguredBase: f.target.BaseURL(""), Client: client,
	})
}

// Open makes a Finding the observer of its request.
func (f *Finding) Open(flow loadgen.Flow) loadgen.Recorder { return recorder{finding: f, flow: flow} }

type recorder struct {
	loadgen.NopRecorder
	finding *Finding
	flow    loadgen.Flow
}

func (r recorder) Done(result *loadgen.Result) { r.finding.Result, r.finding.flow = *result, r.flow }
