package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// Plan is all that a run sends.
type Plan struct {
	// Warnings list what is amiss but does not stop the run.
	Warnings  []string
	workloads []workload
}

// workload is one profile's traffic to one model. Each has measures of its own.
type workload struct {
	name    string
	profile loadconfig.Profile
	// prepared has both targets, with that model alone.
	prepared *loadgen.Plan
	streamed bool
	// timed is false if its replies are too short and too unlike to show a pace. Only long waits count then.
	timed  bool
	checks []datasets.CheckConfig
}

// Prepare needs a config whose two targets are Baseline and Candidate, and differ only in name and URL.
func Prepare(ctx context.Context, engine *loadgen.Engine, config loadconfig.Config) (*Plan, error) {
	models, err := modelsOf(ctx, engine, config)
	if err != nil {
		return nil, err
	}
	plan := new(Plan)
	for _, model := range models {
		prepared, err := engine.Prepare(ctx, withOnlyModel(config, model))
		if err != nil {
			return nil, err
		}
		plan.Warnings = append(plan.Warnings, prepared.Warnings()...)
		for _, w := range workloadsOf(prepared, config) {
			if len(models) > 1 {
				w.name += " on " + model
			}
			plan.workloads = append(plan.workloads, w)
		}
	}
	slices.Sort(plan.Warnings)
	plan.Warnings = slices.Compact(plan.Warnings)
	return plan, nil
}

// ErrNoModels is the error for a baseline that does not give the list which models: all needs.
var ErrNoModels = errors.New("the baseline gives no model to compare")

// modelsOf takes all models from the baseline, so that a candidate which has lost one fails.
func modelsOf(ctx context.Context, engine *loadgen.Engine, config loadconfig.Config) ([]string, error) {
	switch pattern := config.Targets[0]; {
	case len(pattern.Models) == 0:
		return []string{pattern.Model}, nil
	case !pattern.Models.All():
		return slices.Sorted(maps.Keys(pattern.Models)), nil
	}
	prepared, err := engine.Prepare(ctx, config)
	if err != nil {
		return nil, err
	}
	listed, err := engine.ListModels(ctx, prepared, Baseline, loadgen.Replica{})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoModels, err)
	}
	return listed.Batch, nil
}

// withOnlyModel is needed since the engine, left to choose, starts every batch with the same model.
func withOnlyModel(config loadconfig.Config, model string) loadconfig.Config {
	config.Targets = slices.Clone(config.Targets)
	for i := range config.Targets {
		config.Targets[i].Model, config.Targets[i].Models, config.Targets[i].ModelRegex = model, nil, ""
	}
	return config
}

// workloadsOf times a probe only if there is nothing better to time.
func workloadsOf(prepared *loadgen.Plan, config loadconfig.Config) (workloads []workload) {
	onlyProbes := !slices.ContainsFunc(config.Profiles, func(p loadconfig.Profile) bool { return !p.Dataset.IsProbe() })
	for _, profile := range config.Profiles {
		checks := profile.Checks
		if len(checks) == 0 {
			checks = prepared.Dataset(profile.Name).DefaultChecks()
		}
		workloads = append(workloads, workload{
			name:     profile.Name,
			profile:  profile,
			prepared: prepared,
			streamed: profile.Request.Stream && config.Targets[0].API != "embeddings",
			timed:    !profile.Dataset.IsProbe() || onlyProbes,
			checks:   checks,
		})
	}
	return workloads
}
