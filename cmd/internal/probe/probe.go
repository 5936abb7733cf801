// Package probe sends one request, and explains what came of it.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/fleet"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
)

// Finding is what one request and one scrape showed. Its String is the explanation.
type Finding struct {
	loadgen.Result
	evidence loadgen.Evidence
	flow     loadgen.Flow
	target   config.Target

	server    collector.Snapshot
	serverErr error
}

// Run sends target, at address unless that is empty, one request of the named profile, or else of the first that it gets.
func Run(ctx context.Context, loaded *config.Config, target config.Target, profile, address, userAgent string) (*Finding, error) {
	finding := &Finding{target: target}
	engine := loadgen.New(loadgen.Options{UserAgent: userAgent, Inspect: finding.inspect})
	defer engine.Shutdown(ctx)
	plan, err := engine.Prepare(ctx, loaded.Engine())
	if err != nil {
		return nil, loaded.Locate(err)
	}
	forecasts := plan.Forecasts()
	first := slices.IndexFunc(forecasts, func(f loadgen.Forecast) bool {
		return f.Target == target.Name && (profile == "" || f.Profile == profile)
	})
	if first < 0 && profile != "" {
		return nil, fmt.Errorf("no profile named %q sends to target %q", profile, target.Name)
	} else if first < 0 {
		return nil, fmt.Errorf("no profile sends to target %q", target.Name)
	}
	err = engine.Run(ctx, plan, loadgen.Batch{
		Target: target.Name, Profile: forecasts[first].Profile, Replica: loadgen.Replica{Name: address, Address: address},
		Load: loadgen.Load{Concurrency: 1}, Requests: 1,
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
	f.server, f.serverErr = collector.ScrapeOnce(ctx, fleet.Server(&f.target, loadgen.Replica{Name: address, Address: address}, client, nil))
}

func (f *Finding) inspect(flow loadgen.Flow, result *loadgen.Result, evidence func() loadgen.Evidence) {
	f.Result, f.flow, f.evidence = *result, flow, evidence()
}
