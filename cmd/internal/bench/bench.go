// Package bench makes a bounded run of a config's profiles: fixed stages, a sweep or a search for capacity.
package bench

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/loadgen"
)

// Options are what a run needs beside its config.
type Options struct {
	Version, UserAgent string
	Log                *slog.Logger
	// Progress is redrawn if it is a terminal, and gets plain lines otherwise.
	Progress io.Writer
	// Observer is also told of every request. It may be nil.
	Observer loadgen.Observer
	// ShowBodies is that of loadgen.Options.
	ShowBodies bool
	// Dial replaces TCP for the requests.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Bench is a run that has been checked. End it with Close.
type Bench struct {
	options   Options
	config    *config.Config
	plan      plan.Config
	engine    *loadgen.Engine
	prepared  *loadgen.Plan
	targets   []*config.Target
	responses *report.ResponseLog
	// shared says that a stage's load is that of all pairs together.
	shared   bool
	seed     uint64
	workload string

	pairs          []pair
	stages, passes []stage
}

// Prepare checks the run that the complete config c describes, and loads its datasets. It sends nothing to the targets.
func Prepare(ctx context.Context, c *config.Config, options Options) (*Bench, error) {
	sending := loadgen.Options{UserAgent: options.UserAgent, ShowBodies: options.ShowBodies, Dial: options.Dial}
	if c.Bench != nil && len(c.Bench.Accuracy) > 0 && c.Bench.Mode != plan.Performance {
		sending.EvidenceBytes = 1 << 20
	}
	engine := loadgen.New(sending)
	prepared, err := engine.Prepare(ctx, c.Engine())
	var b *Bench
	if err = c.Locate(err); err == nil {
		b, err = newBench(c, prepared)
	}
	if err != nil {
		engine.Shutdown(ctx)
		return nil, err
	}
	b.options, b.engine, b.responses = options, engine, new(report.ResponseLog)
	return b, nil
}

// Outline checks the run that c describes, and says in a line each what it would send.
func Outline(c *config.Config, prepared *loadgen.Plan) (lines []string, err error) {
	b, err := newBench(c, prepared)
	if err != nil {
		return nil, err
	}
	if kind := b.kind(); kind != report.KindStages {
		lines = append(lines, fmt.Sprintf("%s: stages that it chooses as it goes", kind))
	}
	for i, stage := range b.stages {
		lines = append(lines, fmt.Sprintf("stage %d: %s", i, stage))
	}
	for _, pass := range b.passes {
		lines = append(lines, fmt.Sprintf("accuracy of %s: %s", pass.offers[0].profile.Name, pass))
	}
	return lines, nil
}

func newBench(c *config.Config, prepared *loadgen.Plan) (b *Bench, err error) {
	b = &Bench{config: c, plan: *cmp.Or(c.Bench, new(plan.Config)), prepared: prepared}
	b.shared = b.plan.ShareLoad || b.kind() != report.KindStages
	if b.targets, err = chosen("target", c.Targets, b.plan.Targets, targetName); err != nil {
		return nil, err
	}
	// Each target stands for its replicas here, so that a fault in the plan shows before discovery.
	var endpoints []endpoint
	for _, target := range b.targets {
		endpoints = append(endpoints, endpoint{target: target})
	}
	return b, b.arrange(endpoints)
}

// arrange makes every stage that is known in advance.
func (b *Bench) arrange(endpoints []endpoint) (err error) {
	if b.pairs, err = b.choosePairs(endpoints); err != nil {
		return err
	}
	if b.plan.Mode != plan.Performance {
		if b.passes, err = b.accuracyPasses(endpoints); err != nil {
			return err
		}
	}
	b.seed = b.plan.Seed
	for _, pair := range b.pairs {
		b.seed = cmp.Or(b.seed, pair.profile.Load.Seed)
	}
	b.seed, b.workload = cmp.Or(b.seed, 1+uint64(rand.Uint32())), b.describeWorkload()
	needsPairs := b.kind() != report.KindStages || len(b.plan.Stages) > 0 && b.plan.Mode == plan.Performance
	switch {
	case len(b.pairs) == 0 && (len(b.passes) == 0 || needsPairs):
		return errors.New("there is nothing to measure: " +
			"no chosen profile, other than an accuracy one, sends to a chosen target")
	case len(b.pairs) == 0:
		return b.checkLoads(b.passes)
	case b.kind() != report.KindStages:
		return b.checkSearch()
	}
	if b.stages, err = b.fixedStages(); err != nil {
		return err
	}
	return b.checkLoads(slices.Concat(b.stages, b.passes))
}

func (b *Bench) checkSearch() error {
	first := b.pairs[0]
	differs := func(p pair) bool { return p.target != first.target || p.profile != first.profile }
	switch {
	case !b.plan.ShareLoad && slices.ContainsFunc(b.pairs, differs):
		return errors.New("a sweep or a capacity search measures one profile on one target; " +
			"choose them with --profile and --target, or give --share-load")
	case b.plan.FindCapacity == nil:
		highest := plan.Stage{Concurrency: b.plan.Sweep.MaxConcurrency, Requests: b.plan.Sweep.MaxConcurrency}
		return b.checkLoads(append(b.passes, b.stageAt(highest)))
	case len(b.config.SLOs) == 0:
		return errors.New("a capacity search needs an SLO to meet; give --slo, or add slos to the config")
	}
	return b.checkLoads(append(b.passes, b.stageAt(plan.Stage{Rate: b.plan.FindCapacity.MaxRate})))
}

func (b *Bench) checkLoads(stages []stage) error {
	for _, stage := range stages {
		for _, o := range stage.offers {
			if err := o.load.Validate(); err != nil {
				return fmt.Errorf("the load %s: %w", stage.load, err)
			}
			if limit := o.load.MaxInFlight; limit > 0 && limit < o.load.Concurrency {
				return fmt.Errorf("profile %q has a max_in_flight of %d, so it cannot offer a concurrency of %d; "+
					"raise that limit or remove it",
					o.profile.Name, limit, o.load.Concurrency)
			}
		}
	}
	return nil
}

func (b *Bench) kind() report.Kind {
	switch {
	case b.plan.Mode == plan.AccuracyOnly:
	case b.plan.Sweep != nil:
		return report.KindSweep
	case b.plan.FindCapacity != nil:
		return report.KindSearch
	}
	return report.KindStages
}

// describeWorkload hashes what shapes the requests, and nothing that differs between two machines or servers.
func (b *Bench) describeWorkload() string {
	hash := sha256.New()
	for _, pairs := range byProfile(b.pairs) {
		profile := *pairs[0].profile
		profile.Dataset.Path = ""
		// The engine has already encoded each of these.
		_ = json.NewEncoder(hash).Encode([]any{
			profile.Dataset, b.prepared.Dataset(profile.Name).Digest(), profile.Load.Burstiness, profile.Load.Speed,
			profile.Request.Stream, profile.Request.IgnoreEOS, profile.Request.ExtraBody,
		})
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// Close ends the engine and its connections.
func (b *Bench) Close() { b.engine.Shutdown(context.Background()) }
