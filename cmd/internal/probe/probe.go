// Package probe sends a request, explains what came of it, and finds what a canary could watch there.
package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/fleet"
	"github.com/llmload/llmload/cmd/internal/observe"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

const (
	// maxTries is more than it takes to find what a server refuses.
	maxTries = 24
	// sleepCheckTimeout keeps a server that hangs from holding up the request.
	sleepCheckTimeout = time.Second
	shownBytes        = 8 << 10
)

// Finding is what a request and a scrape showed. Its String is the explanation.
type Finding struct {
	reply
	target config.Target

	server    scrape.Snapshot
	serverErr error
	survey    []surveyed
	models    loadgen.ModelList
}

// reply is the end of a profile's last request, and what the server refused on the way to it.
type reply struct {
	loadgen.Result
	evidence loadgen.Evidence
	flow     loadgen.Flow
	refused  []string
}

// prober sends single requests to one server.
type prober struct {
	engine  *loadgen.Engine
	target  string
	replica loadgen.Replica
	dynamo  bool
	latest  reply
}

// Run sends target, at address unless that is empty, a request of the named profile, or else of the first that it gets.
func Run(
	ctx context.Context, loaded *config.Config, target config.Target, profile, address string, options loadgen.Options,
) (*Finding, error) {
	p := &prober{target: target.Name, replica: loadgen.Replica{Name: address, Address: address}}
	options.EvidenceBytes = shownBytes
	p.engine = loadgen.New(options)
	defer p.engine.Shutdown(ctx)
	plan, err := p.engine.Prepare(ctx, loaded.Engine())
	if err != nil {
		return nil, loaded.Locate(err)
	}
	profiles := slices.DeleteFunc(slices.Clone(loaded.Profiles), func(one loadconfig.Profile) bool {
		return one.Targets != nil && !slices.Contains(one.Targets, target.Name)
	})
	first := slices.IndexFunc(profiles, func(one loadconfig.Profile) bool { return profile == "" || one.Name == profile })
	if first < 0 && profile != "" {
		return nil, fmt.Errorf("no profile named %q sends to target %q", profile, target.Name)
	} else if first < 0 {
		return nil, fmt.Errorf("no profile sends to target %q", target.Name)
	}

	finding := &Finding{target: target}
	brief, cancel := context.WithTimeout(ctx, sleepCheckTimeout)
	defer cancel()
	finding.scrape(brief, p.replica)
	if finding.server.State.Asleep {
		return nil, errors.New("the server's metrics say that it is asleep, and a request could crash it; wake it first")
	}
	p.dynamo = finding.server.State.Dynamo
	if finding.reply, err = p.ask(ctx, plan, profiles[first].Name); err != nil {
		return nil, err
	}
	if target.Models.All() && finding.flow.Model != "" {
		finding.models, _ = p.engine.ListModels(ctx, plan, p.target, p.replica) // the request has fetched the list
	}
	// Idle replicas can look alike until one of them has served a request.
	mayBeMixed := finding.Outcome == loadgen.Success && finding.serverErr == nil && !finding.server.State.Mixed
	if mayBeMixed || finding.Status != 0 && errors.Is(finding.serverErr, context.DeadlineExceeded) {
		finding.scrape(ctx, p.replica)
	}
	if finding.Outcome == loadgen.Success {
		finding.survey = p.survey(ctx, finding, profiles[first], profiles)
	}
	return finding, nil
}

// ask sends one request, and more while llmload is finding out what the server takes.
func (p *prober) ask(ctx context.Context, plan *loadgen.Plan, profile string) (last reply, _ error) {
	var served *reply
	for range maxTries {
		p.latest = reply{}
		err := p.engine.Run(ctx, plan, loadgen.Batch{
			Target:   p.target,
			Profile:  profile,
			Replica:  p.replica,
			Dynamo:   p.dynamo,
			Load:     loadconfig.Load{Concurrency: 1},
			Requests: 1,
			Observer: observe.Results(p.keep),
		})
		if err != nil {
			return last, err
		}
		if p.latest.Outcome == "" {
			break
		}
		refused := last.refused
		if last = p.latest; last.Refused != "" && !slices.Contains(refused, last.Refused) {
			refused = append(refused, last.Refused)
		}
		if last.refused = refused; last.Outcome == loadgen.Success {
			served = new(last)
		}
		if !last.Unsettled {
			break
		}
	}
	if last.Outcome == "" {
		return last, errors.New("stopped before the request was sent")
	}
	if last.Refused != "" && served != nil { // the rest would have had nothing to ask
		served.refused, last = last.refused, *served
	}
	return last, nil
}

func (p *prober) keep(flow loadgen.Flow, result *loadgen.Result, evidence func() loadgen.Evidence) {
	p.latest = reply{Result: *result, flow: flow, evidence: evidence()}
}

func (f *Finding) scrape(ctx context.Context, replica loadgen.Replica) {
	client, err := loadgen.HTTPClient(f.target.Target)
	if err != nil {
		f.serverErr = err
		return
	}
	defer client.CloseIdleConnections()
	f.server, f.serverErr = scrape.OnceChecked(ctx, fleet.Server(&f.target, replica, client))
}
