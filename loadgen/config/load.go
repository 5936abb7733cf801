package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmload/llmload/internal/settings"
)

// The types of Load.
const (
	LoadPoisson     = "poisson"
	LoadConstant    = "constant"
	LoadGamma       = "gamma"
	LoadPairs       = "pairs"
	LoadConcurrency = "concurrency"
	LoadTrace       = "trace"
)

// Bounds that keep a slip of the finger from becoming an outage, or a spin.
const (
	maxConcurrency               = 1_000_000
	minBurstiness, maxBurstiness = 0.01, 1000
	minSpeed, maxSpeed           = 0.001, 10_000
	minStage, maxCycle           = time.Millisecond, 10 * 365 * 24 * time.Hour
	minEvery, maxEvery           = time.Millisecond, 365 * 24 * time.Hour
)

// MaxRate bounds a load, in requests a second.
const MaxRate = 100_000

const defaultRate = 1

// Load says when requests are sent. An empty Type follows from the other fields.
type Load struct {
	Type string `yaml:"type,omitempty"`
	// Rate is in requests a second. Stages replace it.
	Rate   float64 `yaml:"rate,omitempty"`
	Stages []Stage `yaml:"stages,omitempty"`
	// Every replaces Rate too: one request in each such period, and a few more to confirm a failure.
	Every time.Duration `yaml:"every,omitempty" json:",omitempty"`
	// Burstiness is the shape of gamma gaps: 1 is Poisson, and less is burstier.
	Burstiness  float64 `yaml:"burstiness,omitempty"`
	Concurrency int     `yaml:"concurrency,omitempty"`
	// Path is a trace, which is replayed at Speed times its own pace.
	Path  string  `yaml:"path,omitempty"`
	Speed float64 `yaml:"speed,omitempty"`
	// TimeUnit is that of a trace's numeric timestamps, s or ms. By default its format decides.
	TimeUnit    string `yaml:"time_unit,omitempty" json:",omitempty"`
	MaxInFlight int    `yaml:"max_in_flight,omitempty"`
	// Seed makes random gaps repeatable, unless it is zero.
	Seed uint64 `yaml:"seed,omitempty"`
}

// Stage holds a rate for Duration. In its first Ramp, it moves there from the rate of the stage
// before, or from zero. A rate of zero is a pause.
type Stage struct {
	Rate     float64       `yaml:"rate"`
	Ramp     time.Duration `yaml:"ramp,omitempty"`
	Duration time.Duration `yaml:"duration"`
}

// SetDefaults gives every key its default.
func (l *Load) SetDefaults() { *l = Load{Rate: defaultRate} }

// Kind returns Type, or the type that the other fields imply.
func (l Load) Kind() string {
	switch {
	case l.Type != "":
		return l.Type
	case l.Concurrency != 0:
		return LoadConcurrency
	case l.Path != "":
		return LoadTrace
	case l.Burstiness != 0:
		return LoadGamma
	case l.Every != 0:
		return LoadConstant
	}
	return LoadPoisson
}

// AsRate returns the same pace with a Rate in place of Every.
func (l Load) AsRate() Load {
	if l.Every > 0 {
		l.Type, l.Rate, l.Every = LoadConstant, 1/l.Every.Seconds(), 0
	}
	return l
}

// Validate reports the first fault in l. A key that the type would ignore is one.
func (l Load) Validate() error {
	kind := l.Kind()
	err := oneOf("type", kind, LoadPoisson, LoadConstant, LoadGamma, LoadPairs, LoadConcurrency, LoadTrace)
	if err != nil {
		return err
	}
	onlyFor := func(key string, set bool, kinds ...string) error {
		if set && !slices.Contains(kinds, kind) {
			return settings.Errorf(key, "this has no meaning for the load type %s", kind)
		}
		return nil
	}
	return cmp.Or(
		onlyFor("rate", l.hasOwnRate(), LoadPoisson, LoadConstant, LoadGamma, LoadPairs),
		onlyFor("stages", len(l.Stages) > 0, LoadPoisson, LoadConstant, LoadGamma),
		onlyFor("every", l.Every != 0, LoadConstant),
		onlyFor("burstiness", l.Burstiness != 0, LoadGamma),
		onlyFor("concurrency", l.Concurrency != 0, LoadConcurrency),
		onlyFor("path", l.Path != "", LoadTrace),
		onlyFor("speed", l.Speed != 0, LoadTrace),
		onlyFor("time_unit", l.TimeUnit != "", LoadTrace),
		oneOf("time_unit", cmp.Or(l.TimeUnit, "s"), "s", "ms"),
		within("burstiness", cmp.Or(l.Burstiness, 1), minBurstiness, maxBurstiness),
		within("speed", cmp.Or(l.Speed, 1), minSpeed, maxSpeed),
		within("max_in_flight", l.MaxInFlight, 0, maxConcurrency),
		l.validatePace(kind),
	)
}

func (l Load) hasOwnRate() bool { return l.Rate != 0 && l.Rate != defaultRate }

func (l Load) validatePace(kind string) error {
	switch {
	case kind == LoadConcurrency:
		return within("concurrency", l.Concurrency, 1, maxConcurrency)
	case kind == LoadTrace && l.Path == "":
		return settings.Errorf("path", "the load type trace needs the path of a trace")
	case kind == LoadTrace:
		return nil
	case l.Every != 0 && (l.hasOwnRate() || len(l.Stages) > 0):
		return settings.Errorf("every", "set only one of every, rate and stages")
	case l.Every != 0:
		return within("every", l.Every, minEvery, maxEvery)
	case len(l.Stages) == 0:
		return cmp.Or(positive("rate", l.Rate), within("rate", l.Rate, 0, MaxRate))
	case l.hasOwnRate():
		return settings.Errorf("stages", "set rate or stages, not both")
	}
	var cycle time.Duration
	for i, stage := range l.Stages {
		err := cmp.Or(
			within("rate", stage.Rate, 0, MaxRate),
			within("duration", stage.Duration, minStage, maxCycle-cycle),
			notNegative("ramp", stage.Ramp),
		)
		if err == nil && stage.Ramp > stage.Duration {
			err = settings.Errorf("ramp",
				"%s is longer than the stage; a ramp is the first part of its duration", stage.Ramp)
		}
		if err != nil {
			return settings.UnderItem("stages", i, err)
		}
		cycle += stage.Duration
	}
	if !slices.ContainsFunc(l.Stages, func(s Stage) bool { return s.Rate > 0 }) {
		return settings.Errorf("stages", "no stage has a rate above zero")
	}
	return nil
}
