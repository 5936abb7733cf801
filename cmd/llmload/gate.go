package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/daemon"
	"github.com/llmload/llmload/cmd/internal/gate"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// gateSide is one of the two servers.
type gateSide struct{ name, url string }

func gateCommand(app *kingpin.Application) command {
	clause := app.Command("gate", "Send the same prompts to two servers until it can tell. "+
		"Exits 0 if the candidate is shown to be no worse, 3 if it is worse, and 1 if it could not tell.")
	baseline, candidate := gateSide{name: gate.Baseline}, gateSide{name: gate.Candidate}
	var options gate.Options
	clause.Flag("baseline", "URL of the version in service.").Required().PlaceHolder("URL").StringVar(&baseline.url)
	clause.Flag("candidate", "URL of the version to judge.").Required().PlaceHolder("URL").StringVar(&candidate.url)
	margin := clause.Flag("margin", "How much worse the candidate may be.").Default("5%").String()
	clause.Flag("max-duration", "When to give up.").Default("10m").DurationVar(&options.MaxDuration)
	clause.Flag("rate", "Requests a second, to each server.").Default("4").Float64Var(&options.Rate)
	flags := &benchFlags{target: addServerFlags(clause), arrivals: new("")}
	flags.addTraffic(clause)
	showBodies := addShowBodiesFlag(clause)
	return command{clause, func(ctx context.Context, out console) (err error) {
		if options.Margin, err = parseShare(*margin); err != nil || options.Margin == 0 || options.Margin > 0.5 {
			return usageErrorf("--margin: %q is not a share above 0 and up to 50%%, such as 5%% or 0.05", *margin)
		}
		if !(options.Rate >= 0.001 && options.Rate <= 1000) || options.MaxDuration <= 0 {
			return usageErrorf("--rate must be from 0.001 to 1000, and --max-duration above 0")
		}
		loaded, err := gateConfig(flags, []gateSide{baseline, candidate}, out)
		if err != nil {
			return exitError{exitUsage, err}
		}
		engine := loadgen.New(loadgen.Options{UserAgent: daemon.UserAgent(), ShowBodies: *showBodies})
		defer engine.Shutdown(ctx)
		plan, err := gate.Prepare(ctx, engine, loaded.Engine())
		if errors.Is(err, gate.ErrNoModels) {
			return fmt.Errorf("cannot tell: %w", err)
		} else if err != nil {
			return exitError{exitUsage, err}
		}
		warn(out, plan.Warnings)
		judge, err := gate.Run(ctx, engine, plan, options)
		fmt.Fprint(out.stdout, judge)
		switch {
		case ctx.Err() != nil:
			return errors.New("interrupted before it could tell")
		case err != nil:
			return fmt.Errorf("cannot tell: %w", err)
		case judge.Verdict() == gate.Worse:
			return exitError{exitMissed, fmt.Errorf("the candidate is worse in %s", judge.Names(gate.Worse))}
		}
		fmt.Fprintln(out.stdout, "The candidate is no worse.")
		return nil
	}}
}

// gateConfig gives both sides the settings of the first target, and all the profiles that it gets.
func gateConfig(flags *benchFlags, sides []gateSide, out console) (*config.Config, error) {
	for _, side := range sides {
		var alone loadconfig.Target
		alone.SetDefaults()
		alone.Name, alone.URL = side.name, side.url
		if fault, ok := errors.AsType[*settings.Error](alone.Validate()); ok {
			return nil, fmt.Errorf("--%s: %w", alone.Name, fault.Err)
		}
	}
	if *flags.target.file == "" {
		flags.target.urls = &[]string{sides[0].url}
	}
	loaded, err := flags.base(out)
	if err != nil {
		return nil, err
	}
	loaded.Bench = cmp.Or(loaded.Bench, new(plan.Config))
	if err := cmp.Or(flags.setDatasets(loaded, out), flags.editProfiles(loaded)); err != nil {
		return nil, err
	}
	pattern := loaded.Targets[0]
	loaded.Profiles = slices.DeleteFunc(loaded.Profiles, func(p loadconfig.Profile) bool {
		return p.Targets != nil && !slices.Contains(p.Targets, pattern.Name)
	})
	if len(loaded.Profiles) == 0 {
		return nil, fmt.Errorf("no profile sends to the first target, %q, so there is nothing to compare", pattern.Name)
	}
	if pattern.API != "embeddings" {
		addNonsenseChecks(loaded.Profiles)
		if *flags.target.file == "" {
			loaded.Profiles = append(loaded.Profiles, knownAnswers(loaded.Profiles[0]))
		}
	}
	loaded.Targets, loaded.Bench = nil, nil
	pattern.Discovery, pattern.Ranks, pattern.Backends, pattern.ScaleToZero = nil, "", "", false
	for _, side := range sides {
		pattern.Name, pattern.URL = side.name, side.url
		loaded.Targets = append(loaded.Targets, pattern)
	}
	for i := range loaded.Profiles {
		loaded.Profiles[i].Targets = nil
	}
	if err := loaded.Complete(); err != nil {
		return nil, benchFlagError(err)
	}
	return loaded, nil
}

// addNonsenseChecks leaves no reply unread: a candidate that is quick and garbled must not pass.
func addNonsenseChecks(profiles []loadconfig.Profile) {
	for i, profile := range profiles {
		if len(profile.Checks) == 0 && !profile.Dataset.IsProbe() {
			profiles[i].Checks = []datasets.CheckConfig{{Method: "degenerate"}}
		}
	}
}

// knownAnswers asks questions with the settings of another profile.
func knownAnswers(like loadconfig.Profile) loadconfig.Profile {
	answers := like
	answers.Name, answers.Checks, answers.Request.IgnoreEOS = "known answers", nil, false
	answers.Dataset = datasets.Config{
		Type:         datasets.TypeKnownAnswers,
		UniquePrefix: true,
		PromptTokens: datasets.Length{Mean: 256},
	}
	return answers
}
