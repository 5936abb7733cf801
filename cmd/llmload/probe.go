package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/cmd/internal/daemon"
	"github.com/llmload/llmload/cmd/internal/probe"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

func probeCommand(app *kingpin.Application) command {
	clause := app.Command("probe", "Send a request, explain what came of it, and say what a canary can watch there. "+
		"Exits 1 if it fails, and 3 if its answer fails a check.")
	target := addTargetFlags(clause)
	name := clause.Flag("target", "Which target of --config.file to probe. By default, the first.").
		PlaceHolder("NAME").String()
	profileName := clause.Flag("profile", "Which profile of --config.file to send. By default, the target's first.").
		PlaceHolder("NAME").String()
	replica := clause.Flag("replica", "Address to probe in place of the URL's host, as discovery would give it.").
		PlaceHolder("HOST:PORT").String()
	showBodies := addShowBodiesFlag(clause)
	var profile loadconfig.Profile
	profile.SetDefaults()
	clause.Flag("stream", "With --url, ask for a streamed reply. --no-stream asks for one body.").
		Default("true").BoolVar(&profile.Request.Stream)
	clause.Flag("timeout", "With --url, how long to wait for the whole reply.").
		Default("1m").DurationVar(&profile.Request.Timeout)
	return command{clause, func(ctx context.Context, out console) error {
		loaded, chosen, err := target.loadOne(profile, *name, *replica)
		if err != nil {
			return err
		}
		loaded.DefaultToCanary()
		options := loadgen.Options{UserAgent: daemon.UserAgent(), ShowBodies: *showBodies}
		finding, err := probe.Run(ctx, loaded, chosen, *profileName, *replica, options)
		if err != nil {
			return err
		}
		fmt.Fprint(out.stdout, finding)
		if finding.Outcome != loadgen.Success {
			return errors.New("the probe failed")
		}
		if failed := slices.Contains(finding.Checks, datasets.Fail); failed {
			return exitError{exitMissed, errors.New("the answer failed a check")}
		}
		return nil
	}}
}
