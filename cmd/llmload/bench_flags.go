package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/bench/translate"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/settings"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// benchFlags describe a run with --url, or change the one that a config file describes.
type benchFlags struct {
	target                       targetFlags
	rates, concurrencies         *[]string
	allAtOnce, sweep, search     *bool
	requests, steps              *int
	duration                     *time.Duration
	warmup, cooldown, arrivals   *string
	promptTokens, outputTokens   *string
	datasets, slos               *[]string
	mlperf, minAccuracy          *string
	requestsGiven, durationGiven bool
	// These are made by the flags that were given.
	planEdits    []func(*plan.Config)
	requestEdits []func(*loadconfig.Request)
	sampling     []func(map[string]any)
}

// override makes a flag that, if it is given, replaces the field that at points to.
func override[C, T any](
	edits *[]func(*C), flag *kingpin.FlagClause, parse func(*kingpin.FlagClause) *T, at func(*C) *T,
) {
	given := false
	value := parse(flag.IsSetByUser(&given))
	*edits = append(*edits, func(c *C) {
		if given {
			*at(c) = *value
		}
	})
}

func addBenchFlags(clause *kingpin.CmdClause) *benchFlags {
	f := &benchFlags{target: addTargetFlags(clause)}
	f.rates = clause.Flag("rate", "Requests a second. A list, such as 5,10,20, makes a stage of each.").
		PlaceHolder("RATE").Strings()
	f.arrivals = clause.Flag("arrivals", "How requests at a rate are spaced: poisson (the default) or constant.").
		Enum(loadconfig.LoadPoisson, loadconfig.LoadConstant)
	f.concurrencies = clause.Flag("concurrency",
		"Requests to keep in flight: 1 is one at a time. A list makes a stage of each.").
		PlaceHolder("N").Strings()
	f.allAtOnce = clause.Flag("all-at-once", "Send all the requests together, for offline throughput.").Bool()
	f.sweep = clause.Flag("sweep", "Run from one at a time to saturation.").Bool()
	f.steps = clause.Flag("sweep.steps", "Rates in a sweep; 8 by default.").PlaceHolder("N").Int()
	f.search = clause.Flag("find-capacity", "Search for the highest rate that meets each SLO, starting at --rate.").
		Bool()
	f.duration = clause.Flag("duration", "How long each stage sends; 1m by default, or 30s in a sweep.").
		IsSetByUser(&f.durationGiven).PlaceHolder("TIME").Duration()
	f.requests = clause.Flag("requests", "How many requests each stage sends.").
		IsSetByUser(&f.requestsGiven).PlaceHolder("N").Int()
	f.warmup = clause.Flag("warmup", "A count or a time to send before each stage, and leave out of the figures.").
		PlaceHolder("N|TIME").String()
	f.cooldown = clause.Flag("cooldown", "The same, after each stage.").PlaceHolder("N|TIME").String()
	f.slos = clause.Flag("slo", "An SLO to judge by: a preset, a name in the config, "+
		"or limits such as ttft=500ms,tpot=50ms,objective=0.99. May be repeated.").Strings()
	f.mlperf = clause.Flag("mlperf",
		"Run Offline, Server and Interactive with MLPerf's limits for a model, such as llama2-70b.").
		PlaceHolder("MODEL").String()
	f.minAccuracy = clause.Flag("min-accuracy", "Exit 3 if a smaller share of an accuracy dataset's answers is right.").
		PlaceHolder("SHARE").String()
	f.addTraffic(clause)
	f.addOverrides(clause)
	return f
}

// addTraffic has the flags that say what each request is.
func (f *benchFlags) addTraffic(clause *kingpin.CmdClause) {
	type flag = kingpin.FlagClause
	request := &f.requestEdits
	f.datasets = clause.Flag("dataset", "A file of prompts or the name of a public dataset, "+
		"as [perf:|acc:]PATH[,KEY=VALUE...]. May be repeated. By default prompts are synthetic.").
		PlaceHolder("PATH").Strings()
	f.promptTokens = clause.Flag("prompt-tokens", "Length of a synthetic prompt; 256 by default.").
		PlaceHolder("N").String()
	f.outputTokens = clause.Flag("output-tokens", "Cap on a reply; 64 by default, or 1024 for accuracy.").
		PlaceHolder("N").String()
	stream := clause.Flag("stream", "Ask for streamed replies, as by default. --no-stream asks for one body.")
	override(request, stream, (*flag).Bool, func(r *loadconfig.Request) *bool { return &r.Stream })
	ignoreEOS := clause.Flag("ignore-eos", "Ask the engine to generate up to the cap.")
	override(request, ignoreEOS, (*flag).Bool, func(r *loadconfig.Request) *bool { return &r.IgnoreEOS })
	timeout := clause.Flag("timeout", "How long a request may take; 2m by default.").PlaceHolder("TIME")
	override(request, timeout, (*flag).Duration, func(r *loadconfig.Request) *time.Duration { return &r.Timeout })
	firstToken := clause.Flag("first-token-timeout", "How long the first output may take; 1m by default.").
		PlaceHolder("TIME")
	override(request, firstToken, (*flag).Duration, func(r *loadconfig.Request) *time.Duration {
		return &r.FirstTokenTimeout
	})
	for _, key := range []string{"temperature", "top_p", "top_k", "repetition_penalty"} {
		given := false
		help := "Sampling: the request's " + key + ". By default the server chooses."
		value := clause.Flag(strings.ReplaceAll(key, "_", "-"), help).IsSetByUser(&given).PlaceHolder("N").Float64()
		f.sampling = append(f.sampling, func(into map[string]any) {
			if given {
				into[key] = *value
			}
		})
	}
}

func (f *benchFlags) addOverrides(clause *kingpin.CmdClause) {
	type flag = kingpin.FlagClause
	run := &f.planEdits
	pause := clause.Flag("pause", "Rest between stages.").PlaceHolder("TIME")
	override(run, pause, (*flag).Duration, func(p *plan.Config) *time.Duration { return &p.Pause })
	timeLimit := clause.Flag("time-limit", "End the whole run after this long, and fail it.").PlaceHolder("TIME")
	override(run, timeLimit, (*flag).Duration, func(p *plan.Config) *time.Duration { return &p.TimeLimit })
	targets := clause.Flag("target", "A target of the config to send to; all by default. May be repeated.").
		PlaceHolder("NAME")
	override(run, targets, (*flag).Strings, func(p *plan.Config) *[]string { return &p.Targets })
	profiles := clause.Flag("profile", "A profile of the config to send; all by default. May be repeated.").
		PlaceHolder("NAME")
	override(run, profiles, (*flag).Strings, func(p *plan.Config) *[]string { return &p.Profiles })
	shareLoad := clause.Flag("share-load",
		"Divide the load among the targets, replicas and profiles, rather than give each all of it.")
	override(run, shareLoad, (*flag).Bool, func(p *plan.Config) *bool { return &p.ShareLoad })
	mode := clause.Flag("mode", "Which datasets to send: perf, acc or both (the default).")
	override(run, mode, (*flag).String, func(p *plan.Config) *string { return &p.Mode })
	seed := clause.Flag("seed", "Seed of the arrival times; random by default.").PlaceHolder("N")
	override(run, seed, (*flag).Uint64, func(p *plan.Config) *uint64 { return &p.Seed })
	strict := clause.Flag("strict", "Also exit 3 if an SLO was met on too few samples.")
	override(run, strict, (*flag).Bool, func(p *plan.Config) *bool { return &p.Strict })
	price := clause.Flag("hourly-price",
		"What the servers cost for an hour, to work out the cost of a million tokens.").
		PlaceHolder("PRICE")
	override(run, price, (*flag).Float64, func(p *plan.Config) *float64 { return &p.HourlyPrice })
	dir := clause.Flag("report.dir", "Folder for the report; a new llmload-report-TIME by default.").PlaceHolder("DIR")
	override(run, dir, (*flag).String, func(p *plan.Config) *string { return &p.Report.Dir })
	perRequest := clause.Flag("report.per-request", "Also write requests.jsonl.")
	override(run, perRequest, (*flag).Bool, func(p *plan.Config) *bool { return &p.Report.PerRequest })
	csv := clause.Flag("report.csv", "Also write requests.csv and stages.csv.")
	override(run, csv, (*flag).Bool, func(p *plan.Config) *bool { return &p.Report.CSV })
	sample := clause.Flag("report.sample",
		"Share of the successful requests to keep in those files; all by default.").
		PlaceHolder("SHARE")
	override(run, sample, (*flag).Float64, func(p *plan.Config) *float64 { return &p.Report.Sample })
	uploads := clause.Flag("report.upload",
		"Also upload the report to s3://BUCKET/PREFIX or gs://BUCKET/PREFIX. May be repeated.").
		PlaceHolder("URL")
	override(run, uploads, (*flag).Strings, func(p *plan.Config) *[]string { return &p.Report.Upload })
}

// config returns the complete config of the run, with a Bench section.
func (f *benchFlags) config(out console) (*config.Config, error) {
	loaded, err := f.base(out)
	if err != nil {
		return nil, err
	}
	run := cmp.Or(loaded.Bench, new(plan.Config))
	loaded.Bench, run.ShareLoad = run, run.ShareLoad || len(*f.target.urls) > 1
	*f.search = *f.search || *f.mlperf != ""
	for _, edit := range f.planEdits {
		edit(run)
	}
	if run.Report.Sample > 0 && !run.Report.CSV {
		run.Report.PerRequest = true
	}
	if err := cmp.Or(f.setLoad(run), f.setLengths(run)); err != nil {
		return nil, err
	}
	err = cmp.Or(
		f.setDatasets(loaded, out),
		f.editProfiles(loaded),
		f.setScenarios(loaded),
		f.setSLOs(loaded),
		f.setFloor(run),
	)
	if err != nil {
		return nil, err
	}
	// The file was valid by itself, so any fault now is a flag's.
	if err := loaded.Complete(); err != nil {
		return nil, benchFlagError(err)
	}
	return loaded, nil
}

func (f *benchFlags) base(out console) (*config.Config, error) {
	var profile loadconfig.Profile
	profile.SetDefaults()
	if err := f.target.validate(); err != nil || *f.target.file == "" {
		return f.target.load(profile)
	}
	loaded, _, err := loadAnyConfig(*f.target.file, out)
	return loaded, err
}

// loadAnyConfig reads llmload's config, or another tool's.
func loadAnyConfig(path string, out console) (_ *config.Config, foreign bool, _ error) {
	data, err := config.Read(path)
	if err != nil {
		return nil, false, err
	}
	translated, warnings, recognised, err := translate.Config(path, data)
	if !recognised {
		own, err := config.Parse(path, data)
		return own, false, err
	}
	warn(out, warnings)
	return translated, true, err
}

func warn(out console, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(out.stderr, "warning:", secret.Scrub(warning))
	}
}

func benchFlagError(err error) error {
	fault, ok := errors.AsType[*settings.Error](err)
	if !ok {
		return err
	}
	key := fault.Path[len(fault.Path)-1]
	flagOf := map[string]string{
		"sample":   "report.sample",
		"steps":    "sweep.steps",
		"slos":     "slo",
		"stages":   "rate",
		"max_rate": "rate",
	}
	if flag, renamed := flagOf[key]; renamed {
		return fmt.Errorf("--%s: %w", flag, fault.Err)
	}
	if fault.Path[0] == "bench" || strings.HasSuffix(key, "timeout") || strings.HasSuffix(key, "_tokens") {
		return flagError(err)
	}
	return err
}

// positives reads a repeated flag whose values may be lists.
func positives(flag string, values []string, whole bool) (numbers []float64, err error) {
	for _, value := range values {
		for text := range strings.SplitSeq(value, ",") {
			number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			switch {
			case err != nil || !(number > 0) || number > math.MaxInt32:
				return nil, fmt.Errorf("--%s: %q is not a finite number above 0; write a list as 5,10,20", flag, text)
			case whole && number != math.Trunc(number):
				return nil, fmt.Errorf("--%s: %q is not a whole number", flag, text)
			}
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}

func (f *benchFlags) stages() (stages []plan.Stage, err error) {
	rates, err := positives("rate", *f.rates, false)
	if err != nil {
		return nil, err
	}
	concurrencies, err := positives("concurrency", *f.concurrencies, true)
	for _, rate := range rates {
		stages = append(stages, plan.Stage{Rate: rate})
	}
	for _, concurrency := range concurrencies {
		stages = append(stages, plan.Stage{Concurrency: int(concurrency)})
	}
	if *f.allAtOnce {
		stages = append(stages, plan.Stage{AllAtOnce: true})
	}
	return stages, err
}

// setLoad replaces the config's stages, sweep or search with the flags', if they give one.
func (f *benchFlags) setLoad(run *plan.Config) error {
	stages, err := f.stages()
	if err != nil {
		return err
	}
	kinds := 0
	for _, given := range []bool{len(*f.rates) > 0 || *f.search, len(*f.concurrencies) > 0, *f.allAtOnce, *f.sweep} {
		if given {
			kinds++
		}
	}
	switch {
	case kinds > 1:
		return errors.New("give only one of --rate, --concurrency, --all-at-once, --sweep and --find-capacity; " +
			"only the last takes a --rate too")
	case *f.search && len(stages) > 1:
		return errors.New("--find-capacity takes one --rate, the first to try")
	case *f.search:
		run.Stages, run.Sweep, run.FindCapacity = nil, nil, withDefaults(run.FindCapacity)
		if len(stages) == 1 {
			run.FindCapacity.StartRate = stages[0].Rate
		}
	case *f.sweep:
		run.Stages, run.Sweep, run.FindCapacity = nil, withDefaults(run.Sweep), nil
	case len(stages) > 0:
		run.Stages, run.Sweep, run.FindCapacity = stages, nil, nil
	}
	if *f.steps != 0 {
		if run.Sweep == nil {
			return errors.New("--sweep.steps needs --sweep")
		}
		run.Sweep.Steps = *f.steps
	}
	return nil
}

func withDefaults[T any, P interface {
	*T
	SetDefaults()
}](known P) P {
	if known == nil {
		known = new(T)
		known.SetDefaults()
	}
	return known
}

func (f *benchFlags) setLengths(run *plan.Config) error {
	switch {
	case f.requestsGiven && *f.requests <= 0:
		return fmt.Errorf("--requests: %d is not above 0", *f.requests)
	case f.durationGiven && *f.duration <= 0:
		return fmt.Errorf("--duration: %s is not above 0", *f.duration)
	case f.durationGiven && len(run.Stages) == 1 && run.Stages[0].AllAtOnce:
		return errors.New("all at once takes as long as the server does; give --requests, not --duration")
	case f.requestsGiven || f.durationGiven:
		run.Requests, run.Duration = *f.requests, *f.duration
		for i := range run.Stages {
			run.Stages[i].Requests, run.Stages[i].Duration, run.Stages[i].OnePass = 0, 0, false
		}
	}
	return cmp.Or(setScalar("warmup", *f.warmup, &run.Warmup), setScalar("cooldown", *f.cooldown, &run.Cooldown))
}

func setScalar(flag, text string, into interface{ SetScalar(string) error }) error {
	if text == "" {
		return nil
	}
	if err := into.SetScalar(text); err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}
