package loadgen

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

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
	specs    []*spec
	warnings []string
}

type target struct {
	Target
	client *transport.Client
	specs  map[string]*spec
}

type profile struct {
	Profile
	stamp   string
	dataset *datasets.Dataset
	checks  []*datasets.Check
	trace   trace
	// extra is the text of its extra_body.
	extra secret.Body
	// meanPrompt and meanOutput are a request's expected tokens.
	meanPrompt, meanOutput float64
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

// Prepare validates config and loads its files. It sends nothing, and disturbs nothing that runs.
func (e *Engine) Prepare(ctx context.Context, config Config) (*Plan, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	e.mu.Lock()
	running, made := e.plan, encoders{}
	if len(running.targets) == 0 {
		running = e.batchPlan
	}
	e.mu.Unlock()
	plan := &Plan{targets: make(map[string]*target), profiles: make(map[string]*profile), datasets: make(map[string]*datasets.Dataset)}
	for i, wanted := range config.Profiles {
		if err := plan.addProfile(ctx, wanted, running); err != nil {
			return nil, settings.UnderItem("profiles", i, err)
		}
	}
	for i, wanted := range config.Targets {
		added, err := plan.addTarget(wanted, running, e.options.Dial)
		if err != nil {
			return nil, settings.UnderItem("targets", i, settings.Under("http", err))
		}
		for j, of := range config.Profiles {
			if !of.sendsTo(wanted) {
				continue
			}
			spec, err := newSpec(added, plan.profiles[of.Name], config.SLOs, e.options.UserAgent, made)
			if err != nil {
				return nil, settings.UnderItem("profiles", j, err)
			}
			added.specs[of.Name] = spec
			plan.specs = append(plan.specs, spec)
		}
		if len(added.specs) == 0 {
			plan.warnf("target %q: no profile sends to it", wanted.Name)
		}
	}
	return plan, nil
}

func (p *Plan) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *Plan) addTarget(wanted Target, running *Plan, dial transport.Dial) (*target, error) {
	added := &target{Target: wanted, specs: make(map[string]*spec)}
	p.targets[wanted.Name] = added
	if _, err := wanted.key(wanted.BaseURL("")).Read(); err != nil {
		p.warnf("target %q: nothing can be sent for now: %v", wanted.Name, err)
	}
	if old := running.targets[wanted.Name]; old != nil && reflect.DeepEqual(old.HTTP, wanted.HTTP) && old.hasCredentials() == wanted.hasCredentials() {
		added.client = old.client
		return added, nil
	}
	var err error
	added.client, err = wanted.newClient(dial)
	return added, err
}

func (p *Plan) addProfile(ctx context.Context, wanted Profile, running *Plan) error {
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
	if old := running.profiles[wanted.Name]; old != nil && old.stamp == added.stamp && reflect.DeepEqual(old.Profile, wanted) {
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
func (p *Plan) addDataset(ctx context.Context, config datasets.Config, running *Plan) (*datasets.Dataset, error) {
	described, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	key := string(described) + filestamp.Of(config.Files()...)
	if p.datasets[key] == nil {
		p.datasets[key] = running.datasets[key]
	}
	if p.datasets[key] == nil {
		p.datasets[key], err = datasets.Load(ctx, config)
	}
	return p.datasets[key], err
}

// trace is empty for any other load.
type trace struct {
	rows     []datasets.TraceRow
	times    []time.Duration
	digest   uint64
	warnings []string
}

func loadTrace(ctx context.Context, load Load, dataset *datasets.Dataset) (t trace, err error) {
	if load.Kind() != LoadTrace {
		return t, nil
	}
	if dataset.Len() > 0 || len(dataset.DefaultChecks()) > 0 || dataset.NeedsReplies() {
		return t, settings.Errorf("path", "a trace sets the length of each prompt, so it needs a synthetic dataset of one turn")
	}
	if t.rows, t.warnings, err = datasets.LoadTraceIn(ctx, load.Path, map[string]time.Duration{"s": time.Second, "ms": time.Millisecond}[load.TimeUnit]); err != nil {
		return t, settings.Under("path", err)
	}
	digest := xxhash.New()
	for _, row := range t.rows {
		t.times = append(t.times, row.At)
		fmt.Fprintf(digest, "{%v %d %d %v}\n", row.At, row.PromptTokens, row.OutputTokens, row.Blocks)
	}
	t.digest = digest.Sum64()
	if mean, _ := newSchedule(load, t, wholeShard, 0, 0).pacer.Rates(); mean > maxRate {
		return t, settings.Errorf("speed", "the trace would send %.0f requests a second, and the limit is %d", mean, maxRate)
	}
	return t, nil
}

func (p *profile) loadChecks() error {
	configs := p.Checks
	if len(configs) == 0 {
		configs = p.dataset.DefaultChecks()
	}
	for i, config := range configs {
		check, err := datasets.NewCheck(config)
		switch {
		case err != nil:
		case !fitsLabel(check.Name()):
			err = validateName(check.Name())
		case slices.Contains(p.checkNames(), check.Name()):
			err = settings.Errorf("name", "%q is used twice; give each check a name of its own", check.Name())
		case config.Method == datasets.TypeFingerprint && !p.isFingerprint():
			err = settings.Errorf("method", "fingerprint needs a dataset of that type")
		case config.Method == "tool_call" && !p.dataset.HasTools() && p.Request.ExtraBody["tools"] == nil:
			err = settings.Errorf("method", "tool_call needs tools: in the dataset's rows, or in request.extra_body")
		case check.NeedsExpected() && !p.dataset.HasExpected():
			err = settings.Errorf("method", "%s needs expected answers, and the dataset has none; set expected here, or columns.expected there", config.Method)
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
