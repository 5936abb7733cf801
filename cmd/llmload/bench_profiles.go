package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/bench/translate"
	"github.com/llmload/llmload/cmd/internal/config"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// accuracyConcurrency is the load of an accuracy dataset that a flag adds.
const accuracyConcurrency = 8

// setDatasets makes a profile of each --dataset, after the pattern of the config's first. Performance
// datasets replace the config's, and share the load. Accuracy datasets replace its accuracy ones.
func (f *benchFlags) setDatasets(loaded *config.Config, out console) error {
	if len(*f.datasets) == 0 {
		return nil
	}
	run := loaded.Bench
	isMeasured := func(p loadconfig.Profile) bool { return run.Measures(p.Name) }
	pattern := loaded.Profiles[max(0, slices.IndexFunc(loaded.Profiles, isMeasured))]
	var performance, accuracy []loadconfig.Profile
	var passes []plan.Accuracy
	for i, flag := range *f.datasets {
		dataset, err := translate.ParseDataset(flag)
		if err != nil {
			return err
		}
		warn(out, dataset.Warnings)
		profile := pattern
		profile.Name, profile.Dataset, profile.Checks = cmp.Or(dataset.Name, "dataset"), dataset.Config, dataset.Checks
		profile.Dataset.OutputTokens = cmp.Or(profile.Dataset.OutputTokens, pattern.Dataset.OutputTokens)
		sameName := func(p loadconfig.Profile) bool { return p.Name == profile.Name }
		if slices.ContainsFunc(slices.Concat(loaded.Profiles, performance, accuracy), sameName) {
			profile.Name += "-" + strconv.Itoa(i+1)
		}
		if !dataset.Accuracy {
			performance = append(performance, profile)
			continue
		}
		profile.Load, profile.SLOs = loadconfig.Load{Concurrency: accuracyConcurrency}, nil
		accuracy = append(accuracy, profile)
		passes = append(passes, plan.Accuracy{Profile: profile.Name, Repeats: dataset.Repeats})
	}
	// With --url, accuracy datasets alone are the whole run, and the flags' load is theirs.
	accuracyAlone := len(performance) == 0 && *f.target.file == ""
	loaded.Profiles = slices.DeleteFunc(loaded.Profiles, func(p loadconfig.Profile) bool {
		if run.IsAccuracy(p.Name) {
			return len(accuracy) > 0
		}
		return len(performance) > 0 || accuracyAlone
	})
	if accuracyAlone {
		if err := giveLoad(run, accuracy, passes); err != nil {
			return err
		}
	}
	if len(performance) > 0 {
		run.Profiles, run.ShareLoad = nil, run.ShareLoad || len(performance) > 1
	}
	if len(accuracy) > 0 {
		run.Accuracy = passes
	}
	loaded.Profiles = slices.Concat(loaded.Profiles, performance, accuracy)
	return nil
}

func giveLoad(run *plan.Config, accuracy []loadconfig.Profile, passes []plan.Accuracy) error {
	allAtOnce := len(run.Stages) == 1 && run.Stages[0].AllAtOnce
	if len(run.Stages) > 1 || allAtOnce || run.Duration > 0 || run.Sweep != nil || run.FindCapacity != nil {
		return errors.New("an accuracy dataset is sent once through, at one --rate or --concurrency; " +
			"add a perf: dataset for any other load, or for --duration")
	}
	for i := range accuracy {
		for _, stage := range run.Stages {
			accuracy[i].Load = loadconfig.Load{Rate: stage.Rate, Concurrency: stage.Concurrency}
		}
		passes[i].Requests = cmp.Or(run.Requests, passes[i].Requests)
	}
	run.Stages = nil
	return nil
}

func (f *benchFlags) editProfiles(loaded *config.Config) error {
	for i := range loaded.Profiles {
		profile := &loaded.Profiles[i]
		measured := loaded.Bench.Measures(profile.Name)
		if !measured && !loaded.Bench.IsAccuracy(profile.Name) {
			continue
		}
		for _, edit := range f.requestEdits {
			edit(&profile.Request)
		}
		f.setSampling(&profile.Request, loaded.Targets[0].API)
		// A short cap is right for timing, and would cut off the answers that accuracy is judged by.
		if measured || len(loaded.Profiles) == len(loaded.Bench.Accuracy) {
			if err := setScalar("output-tokens", *f.outputTokens, &profile.Dataset.OutputTokens); err != nil {
				return err
			}
		}
		if !measured {
			continue
		}
		if err := setScalar("prompt-tokens", *f.promptTokens, &profile.Dataset.PromptTokens); err != nil {
			return err
		}
		if *f.arrivals != "" {
			own := profile.Load.AsRate()
			profile.Load = loadconfig.Load{
				Type:        *f.arrivals,
				Rate:        cmp.Or(own.Rate, 1),
				Stages:      own.Stages,
				MaxInFlight: own.MaxInFlight,
				Seed:        own.Seed,
			}
		}
	}
	return nil
}

// setSampling puts the flags' values where the API wants them.
func (f *benchFlags) setSampling(request *loadconfig.Request, api string) {
	given := make(map[string]any)
	for _, edit := range f.sampling {
		edit(given)
	}
	if len(given) == 0 {
		return
	}
	nests := map[string]string{"sglang": "sampling_params", "tgi": "parameters", "ollama": "options"}
	if nest := nests[api]; nest != "" {
		own, _ := request.ExtraBody[nest].(map[string]any)
		given = map[string]any{nest: overlaid(own, given)}
	}
	request.ExtraBody = overlaid(request.ExtraBody, given)
}

func overlaid(under, over map[string]any) map[string]any {
	both := maps.Collect(maps.All(under))
	maps.Copy(both, over)
	return both
}

func (f *benchFlags) setFloor(run *plan.Config) error {
	if *f.minAccuracy == "" {
		return nil
	}
	floor, err := parseShare(*f.minAccuracy)
	if err != nil || len(run.Accuracy) == 0 || run.Mode == plan.Performance {
		return fmt.Errorf("--min-accuracy: %w", cmp.Or(err, errors.New("the run has no accuracy dataset")))
	}
	for i := range run.Accuracy {
		run.Accuracy[i].Min = floor
	}
	return nil
}

// setScenarios adds an offline stage to the search, and the model's limits to the SLOs.
func (f *benchFlags) setScenarios(loaded *config.Config) error {
	const offlineRequests = 1000
	if *f.mlperf == "" || loaded.Bench.FindCapacity == nil {
		return nil
	}
	loaded.Bench.FindCapacity.Offline = cmp.Or(loaded.Bench.Requests, offlineRequests)
	for _, scenario := range []string{"server", "interactive"} {
		slo := "mlperf/" + *f.mlperf + "/" + scenario + ",name=" + scenario
		if _, err := parseSLO(slo, nil); err == nil {
			*f.slos = append(*f.slos, slo)
		} else if scenario == "server" { // every model has this one
			return fmt.Errorf("--mlperf: %w", err)
		}
	}
	return nil
}

// setSLOs makes the flags' SLOs the only ones. Naming them in each profile refuses any that it cannot measure.
func (f *benchFlags) setSLOs(loaded *config.Config) error {
	if len(*f.slos) == 0 {
		return nil
	}
	var slos []loadconfig.SLO
	var names []string
	for _, text := range *f.slos {
		slo, err := parseSLO(text, loaded.SLOs)
		if err != nil {
			return fmt.Errorf("--slo=%s: %w", text, err)
		}
		slos, names = append(slos, slo), append(names, slo.Name)
	}
	loaded.SLOs = slos
	for i, profile := range loaded.Profiles {
		if loaded.Profiles[i].SLOs = nil; loaded.Bench.Measures(profile.Name) {
			loaded.Profiles[i].SLOs = names
		}
	}
	return nil
}

// parseSLO reads the name of a known SLO, or else a preset and keys, either of which may be missing.
func parseSLO(text string, known []loadconfig.SLO) (loadconfig.SLO, error) {
	var slo loadconfig.SLO
	slo.SetDefaults()
	if at := slices.IndexFunc(known, func(s loadconfig.SLO) bool { return s.Name == text }); at >= 0 {
		return known[at], nil
	}
	slo.Name = text
	limits := map[string]*time.Duration{"ttft": &slo.TTFT, "tpot": &slo.TPOT, "e2e": &slo.E2E}
	for i, part := range strings.Split(text, ",") {
		key, value, hasValue := strings.Cut(part, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		var err error
		switch {
		case i == 0 && !hasValue:
			slo.Preset = key
		case key == "name":
			slo.Name = value
		case key == "objective":
			slo.Objective, err = parseShare(value)
		case limits[key] != nil:
			*limits[key], err = time.ParseDuration(value)
		default:
			err = errors.New("unknown key; use ttft, tpot, e2e, objective or name")
		}
		if err != nil {
			return slo, fmt.Errorf("%s: %w", key, err)
		}
	}
	return slo, slo.Validate()
}

// parseShare reads 0.05 or 5%.
func parseShare(text string) (float64, error) {
	number := text
	if percent, isPercent := strings.CutSuffix(text, "%"); isPercent {
		number = strings.TrimSpace(percent) + "e-2"
	}
	share, err := strconv.ParseFloat(number, 64)
	if err != nil || !(share >= 0 && share <= 1) {
		return 0, fmt.Errorf("%q is not a share from 0 to 1, or from 0%% to 100%%", text)
	}
	return share, nil
}
