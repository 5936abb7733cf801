package loadgen

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/llmload/llmload/loadgen/config"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/filestamp"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen/internal/transport"
)

// Plan is a Config with all done that can fail. It shares with the running Plan whatever has not
// changed, which is how Commit tells what to leave alone.
type Plan struct {
	targets  map[string]*target
	profiles map[string]*profile
	datasets map[string]*datasets.Dataset
	// embedding has the variant of each profile that embedding models may get.
	embedding map[*profile]*profile
	recipes   []*recipe
	warnings  []string
}

type profile struct {
	config.Profile
	stamp   string
	dataset *datasets.Dataset
	checks  []*datasets.Check
	trace   trace
	// extra is the text of its extra_body.
	extra secret.Body
	// meanPrompt and meanOutput are a request's expected tokens.
	meanPrompt, meanOutput float64
	// slowed has its variant for each number of adapters. Engine.mu guards it.
	slowed map[int]*profile
}

// Dataset returns the named profile's dataset, or nil if there is no such profile.
func (p *Plan) Dataset(profile string) *datasets.Dataset {
	if found := p.profiles[profile]; found != nil {
		return found.dataset
	}
	return nil
}

// Warnings lists what is amiss but does not stop the traffic.
func (p *Plan) Warnings() []string { return slices.Clone(p.warnings) }

// Prepare validates a config and loads its files. It sends nothing, and disturbs nothing that runs.
func (e *Engine) Prepare(ctx context.Context, wanted config.Config) (*Plan, error) {
	if err := wanted.Validate(); err != nil {
		return nil, err
	}
	e.mu.Lock()
	running, made := e.plan, encoders{}
	if len(running.targets) == 0 {
		running = e.batchPlan
	}
	e.mu.Unlock()
	plan := &Plan{
		targets:   make(map[string]*target),
		profiles:  make(map[string]*profile),
		datasets:  make(map[string]*datasets.Dataset),
		embedding: make(map[*profile]*profile),
	}
	for i, profile := range wanted.Profiles {
		if err := plan.addProfile(ctx, profile, running); err != nil {
			return nil, settings.UnderItem("profiles", i, err)
		}
	}
	for i, target := range wanted.Targets {
		added, err := plan.addTarget(target, running, e.options.Dial)
		if err != nil {
			return nil, settings.UnderItem("targets", i, settings.Under("http", err))
		}
		for j, of := range wanted.Profiles {
			if !of.SendsTo(target) {
				continue
			}
			recipe, err := newRecipe(added, plan.profiles[of.Name], wanted.SLOs, &e.options, made)
			if err != nil {
				return nil, settings.UnderItem("profiles", j, err)
			}
			added.recipes[of.Name] = recipe
			plan.recipes = append(plan.recipes, recipe)
		}
		if err := plan.addCatalogue(ctx, added, wanted.SLOs, running, &e.options, made); err != nil {
			return nil, settings.UnderItem("targets", i, err)
		}
		if len(added.recipes) == 0 {
			plan.warnf("target %q: no profile sends to it", target.Name)
		}
	}
	return plan, nil
}

func (p *Plan) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *Plan) addTarget(wanted config.Target, running *Plan, dial transport.Dial) (*target, error) {
	added := &target{Target: wanted, recipes: make(map[string]*recipe)}
	p.targets[wanted.Name] = added
	if _, err := keyOf(&wanted, wanted.BaseURL("")).Read(); err != nil {
		p.warnf("target %q: nothing can be sent for now: %v", wanted.Name, err)
	}
	old := running.targets[wanted.Name]
	if old != nil && reflect.DeepEqual(old.HTTP, wanted.HTTP) &&
		hasCredentials(&old.Target) == hasCredentials(&wanted) {
		added.client = old.client
		return added, nil
	}
	var err error
	added.client, err = newClient(&wanted, dial)
	return added, err
}

func (p *Plan) addProfile(ctx context.Context, wanted config.Profile, running *Plan) error {
	added := &profile{Profile: wanted, stamp: filestamp.Of(wanted.Files()...)}
	added.extra = secret.ReadBody(wanted.Request.ExtraBody)
	secret.Remember(added.extra.Secrets...)
	var err error
	if added.dataset, err = p.addDataset(ctx, wanted.Dataset, running); err != nil {
		return settings.Under("dataset", err)
	}
	for _, warning := range added.dataset.Warnings() {
		p.warnf("profile %q: %s", wanted.Name, warning)
	}
	old := running.profiles[wanted.Name]
	if old != nil && old.stamp == added.stamp && reflect.DeepEqual(old.Profile, wanted) {
		p.profiles[wanted.Name] = old
		return nil
	}
	if added.trace, err = loadTrace(ctx, wanted.Load, added.dataset); err != nil {
		return settings.Under("load", err)
	}
	for _, warning := range added.trace.warnings {
		p.warnf("profile %q: %s: %s", wanted.Name, wanted.Load.Path, warning)
	}
	added.summarise()
	p.profiles[wanted.Name] = added
	return added.loadChecks()
}

func (p *profile) summarise() {
	if p.trace.rows == nil {
		p.meanPrompt, p.meanOutput = p.dataset.MeanTokens()
	}
	for _, row := range p.trace.rows {
		p.meanPrompt += float64(row.PromptTokens) / float64(len(p.trace.rows))
		p.meanOutput += float64(row.OutputTokens) / float64(len(p.trace.rows))
	}
}

// addDataset loads a dataset once, however many profiles and reloads ask for it.
func (p *Plan) addDataset(ctx context.Context, wanted datasets.Config, running *Plan) (*datasets.Dataset, error) {
	described, err := json.Marshal(wanted)
	if err != nil {
		return nil, err
	}
	key := string(described) + filestamp.Of(wanted.Files()...)
	if p.datasets[key] == nil {
		p.datasets[key] = running.datasets[key]
	}
	if p.datasets[key] == nil {
		p.datasets[key], err = datasets.Load(ctx, wanted)
	}
	return p.datasets[key], err
}

func (p *profile) loadChecks() error {
	configs := p.Checks
	if len(configs) == 0 {
		configs = p.dataset.DefaultChecks()
	}
	for i, wanted := range configs {
		check, err := datasets.NewCheck(wanted)
		switch {
		case err != nil:
		case !config.FitsLabel(check.Name()):
			err = config.ValidateName(check.Name())
		case slices.Contains(p.checkNames(), check.Name()):
			err = settings.Errorf("name", "%q is used twice; give each check a name of its own", check.Name())
		case wanted.Method == datasets.TypeFingerprint && !p.isFingerprint():
			err = settings.Errorf("method", "fingerprint needs a dataset of that type")
		case wanted.Method == datasets.MethodPrefixCache && !p.Dataset.IsSession():
			err = settings.Errorf("method", "prefix_cache needs a dataset of type session")
		case wanted.Method == "tool_call" && !p.dataset.HasTools() && p.Request.ExtraBody["tools"] == nil:
			err = settings.Errorf("method", "tool_call needs tools: in the dataset's rows, or in request.extra_body")
		case check.NeedsExpected() && !p.dataset.HasExpected():
			err = settings.Errorf("method", "%s needs expected answers, and the dataset has none; "+
				"set expected here, or columns.expected there", wanted.Method)
		}
		if err != nil {
			return settings.UnderItem("checks", i, err)
		}
		p.checks = append(p.checks, check)
	}
	return nil
}

func (p *profile) checkNames() []string {
	var names []string
	for _, check := range p.checks {
		names = append(names, check.Name())
	}
	return names
}
