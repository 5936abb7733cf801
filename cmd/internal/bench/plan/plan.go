// Package plan describes a bounded run. It is the bench section of a config, which the daemon ignores.
package plan

import (
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/llmload/llmload/internal/settings"
)

// MaxStages bounds the stages of a run, each of which is kept for the report.
const MaxStages = 200

// Config says what a run sends, and what it writes.
type Config struct {
	// Targets and Profiles choose from the config's. The default is all, less the Accuracy profiles.
	Targets  []string `yaml:"targets,omitempty"`
	Profiles []string `yaml:"profiles,omitempty"`
	// ShareLoad divides each stage among the targets, replicas and profiles, rather than giving each all of it.
	ShareLoad bool `yaml:"share_load,omitempty"`

	// Stages run in order. With none, and no Sweep or FindCapacity, each profile runs its own load.
	Stages       []Stage `yaml:"stages,omitempty"`
	Sweep        *Sweep  `yaml:"sweep,omitempty"`
	FindCapacity *Search `yaml:"find_capacity,omitempty"`
	// Requests and Duration end each stage that sets neither itself, whichever comes first.
	Requests int           `yaml:"requests,omitempty"`
	Duration time.Duration `yaml:"duration,omitempty"`
	// TimeLimit ends the whole run, and fails it.
	TimeLimit time.Duration `yaml:"time_limit,omitempty"`
	// Pause is the rest between two stages.
	Pause time.Duration `yaml:"pause,omitempty"`
	// Warmup and Cooldown are sent before and after each stage, on top of it, and left out of the figures.
	Warmup   Span `yaml:"warmup,omitempty"`
	Cooldown Span `yaml:"cooldown,omitempty"`
	// Seed fixes the arrival times. The default is the profile's, or else a random one.
	Seed uint64 `yaml:"seed,omitempty"`

	Accuracy []Accuracy `yaml:"accuracy,omitempty"`
	// Mode is Performance, AccuracyOnly or "both", which is the default.
	Mode string `yaml:"mode,omitempty"`

	// Strict also fails an SLO that was met on too few samples.
	Strict bool `yaml:"strict,omitempty"`
	// HourlyPrice is what the servers under test cost for an hour.
	HourlyPrice float64 `yaml:"hourly_price,omitempty"`
	Report      Report  `yaml:"report,omitempty"`
}

// The modes.
const (
	Performance  = "perf"
	AccuracyOnly = "acc"
	bothModes    = "both"
)

// Accuracy names a profile whose dataset is sent once through after the stages, at the profile's
// own load, and judged by its checks. It is left out of the latency figures.
type Accuracy struct {
	Profile string `yaml:"profile"`
	// Requests is the number to send. The default is one for each row.
	Requests int `yaml:"requests,omitempty"`
	// Repeats sends each row so many times, where Requests is not set.
	Repeats int `yaml:"repeats,omitempty"`
	// Min is the least share of the requests that must pass each check.
	Min float64 `yaml:"min,omitempty"`
}

func (a Accuracy) validate() error {
	if !(a.Min >= 0 && a.Min <= 1) {
		return settings.Errorf("min", "%v is not from 0 to 1; write 80%% as 0.8", a.Min)
	}
	return first(notNegative("requests", a.Requests), notNegative("repeats", a.Repeats))
}

// Report says what is written beside summary.json, the stages' files and report.html, and where.
type Report struct {
	Dir string `yaml:"dir,omitempty"`
	// PerRequest writes requests.jsonl. CSV writes requests.csv and stages.csv.
	PerRequest bool `yaml:"per_request,omitempty"`
	CSV        bool `yaml:"csv,omitempty"`
	// Sample is the share of successful requests that those files keep. The default is all.
	Sample float64 `yaml:"sample,omitempty"`
	// Upload lists s3:// and gs:// destinations.
	Upload []string `yaml:"upload,omitempty"`
}

// SetDefaults gives every key its default.
func (c *Config) SetDefaults() { *c = Config{} }

// SetDirectory makes relative paths start at dir.
func (c *Config) SetDirectory(dir string) {
	if c.Report.Dir != "" && !filepath.IsAbs(c.Report.Dir) {
		c.Report.Dir = filepath.Join(dir, c.Report.Dir)
	}
}

// IsAccuracy says whether the named profile is sent for its accuracy.
func (c Config) IsAccuracy(profile string) bool {
	return slices.ContainsFunc(c.Accuracy, func(a Accuracy) bool { return a.Profile == profile })
}

// Measures says whether the named profile is sent in the stages.
func (c Config) Measures(profile string) bool {
	if len(c.Profiles) == 0 {
		return c.Mode != AccuracyOnly && !c.IsAccuracy(profile)
	}
	return c.Mode != AccuracyOnly && slices.Contains(c.Profiles, profile)
}

// Validate reports the first fault in c.
func (c Config) Validate() error {
	switch {
	case c.Sweep != nil && c.FindCapacity != nil:
		return settings.Errorf("sweep", "choose one of sweep and find_capacity")
	case len(c.Stages) > 0 && (c.Sweep != nil || c.FindCapacity != nil):
		return settings.Errorf("stages", "a sweep or a capacity search chooses its own stages; remove these")
	case len(c.Stages) > MaxStages:
		return settings.Errorf("stages", "%d stages are more than the limit of %d", len(c.Stages), MaxStages)
	case c.Mode != "" && c.Mode != Performance && c.Mode != AccuracyOnly && c.Mode != bothModes:
		return settings.Errorf("mode", "unknown mode %q; use perf, acc or both", c.Mode)
	case c.Mode == AccuracyOnly && len(c.Accuracy) == 0:
		return settings.Errorf("mode", "mode acc needs an accuracy dataset")
	case !(c.Report.Sample >= 0 && c.Report.Sample <= 1):
		fault := settings.Errorf("sample", "%v is not from 0 to 1; write 10%% as 0.1", c.Report.Sample)
		return settings.Under("report", fault)
	}
	faults := []error{
		notNegative("requests", c.Requests), notNegative("duration", c.Duration),
		notNegative("pause", c.Pause), notNegative("time_limit", c.TimeLimit),
		notNegative("hourly_price", c.HourlyPrice),
		settings.Under("warmup", c.Warmup.validate()), settings.Under("cooldown", c.Cooldown.validate()),
	}
	for i, stage := range c.Stages {
		faults = append(faults, settings.UnderItem("stages", i, stage.validate()))
	}
	for i, accuracy := range c.Accuracy {
		faults = append(faults, settings.UnderItem("accuracy", i, accuracy.validate()))
	}
	if c.Sweep != nil {
		faults = append(faults, settings.Under("sweep", c.Sweep.validate()))
	}
	if c.FindCapacity != nil {
		faults = append(faults, settings.Under("find_capacity", c.FindCapacity.validate()))
	}
	return first(faults...)
}

func notNegative[T int | float64 | time.Duration](key string, value T) error {
	if value < 0 || math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
		return settings.Errorf(key, "%v is not a finite value of 0 or more", value)
	}
	return nil
}

func first(faults ...error) error {
	for _, fault := range faults {
		if fault != nil {
			return fault
		}
	}
	return nil
}
