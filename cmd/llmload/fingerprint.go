package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/daemon"
	"github.com/llmload/llmload/cmd/internal/observe"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

func fingerprintCommand(app *kingpin.Application) command {
	clause := app.Command("fingerprint",
		"Print a reference file of the model that a server has now, for a dataset of type fingerprint.")
	flags := addTargetFlags(clause)
	name := clause.Flag("target", "Which target of --config.file to ask. By default, the first.").
		PlaceHolder("NAME").String()
	replica := clause.Flag("replica", "Address to ask in place of the URL's host, as discovery would give it.").
		PlaceHolder("HOST:PORT").String()
	return command{clause, func(ctx context.Context, out console) error {
		var profile loadconfig.Profile
		profile.SetDefaults()
		profile.Dataset.Type = datasets.TypeFingerprint
		loaded, target, err := flags.loadOne(profile, *name, *replica)
		if err != nil {
			return err
		}
		// A config's own profile may shape the request, and so the fingerprint.
		for _, own := range slices.Backward(loaded.Profiles) {
			sendsToTarget := own.Targets == nil || slices.Contains(own.Targets, target.Name)
			if own.Dataset.Type == datasets.TypeFingerprint && sendsToTarget {
				profile.Request, profile.Dataset.OutputTokens = own.Request, own.Dataset.OutputTokens
			}
		}
		text, err := takeFingerprint(ctx, target, profile, *replica)
		if err == nil {
			_, err = out.stdout.Write(text)
		}
		return err
	}}
}

func takeFingerprint(
	ctx context.Context, target config.Target, profile loadconfig.Profile, address string,
) ([]byte, error) {
	if len(target.Models) > 1 || target.Models.All() {
		return nil, usageErrorf("target %q has several models, and a fingerprint is of one; "+
			"use --url and --model", target.Name)
	}
	seen := &fingerprintWatch{stop: make(chan struct{})}
	engine := loadgen.New(loadgen.Options{UserAgent: daemon.UserAgent()})
	defer engine.Shutdown(ctx)
	plan, err := engine.Prepare(ctx, loadconfig.Config{
		Targets:  []loadconfig.Target{target.Target},
		Profiles: []loadconfig.Profile{profile},
	})
	if err != nil {
		return nil, err
	}
	source := plan.Dataset(profile.Name).NewSource()
	batch := loadgen.Batch{
		Target:  target.Name,
		Profile: profile.Name,
		Replica: loadgen.Replica{Name: address, Address: address},
		// A few at a time share batches, which shows their noise.
		Load:     loadconfig.Load{Concurrency: 4},
		Requests: datasets.FingerprintRequests,
		Source:   source,
		Stop:     seen.stop,
		Observer: observe.Results(seen.note),
	}
	// The first batch may lose some requests to finding out what the server takes.
	for batches := 1; ; batches++ {
		if err := cmp.Or(engine.Run(ctx, plan, batch), seen.fault, ctx.Err()); err != nil {
			return nil, fmt.Errorf("taking the fingerprint: %w", err)
		}
		if text, err := source.Fingerprint(seen.model, target.API); err == nil || batches == 2 {
			return text, err
		}
	}
}

// fingerprintWatch closes stop at the first fault.
type fingerprintWatch struct {
	mu    sync.Mutex
	model string
	fault error
	stop  chan struct{}
}

func (w *fingerprintWatch) note(flow loadgen.Flow, result *loadgen.Result, _ func() loadgen.Evidence) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fault != nil {
		return
	}
	if w.model = flow.Model; result.Outcome != loadgen.Success && result.Refused == "" {
		w.fault = errors.New(result.Message)
	}
	for _, sight := range flow.Sights() {
		if sight.What == loadgen.SubjectFingerprint && sight.Reason != "" {
			w.fault = errors.New(sight.Explain())
		}
	}
	if w.fault != nil {
		close(w.stop)
	}
}
