package plan

import (
	"fmt"
	"strconv"
	"time"

	"github.com/llmload/llmload/internal/settings"
)

// Stage is one level of load. It sets one of Rate, Concurrency and AllAtOnce.
type Stage struct {
	// Rate is in requests a second. They arrive as the profile's load.type says, or else as poisson.
	Rate        float64 `yaml:"rate,omitempty"`
	Concurrency int     `yaml:"concurrency,omitempty"`
	// AllAtOnce sends all of Requests together: by default, one for each row of the dataset.
	AllAtOnce bool `yaml:"all_at_once,omitempty"`
	// OnePass gives a stage with no Requests one for each row of the dataset, if that has rows.
	OnePass bool `yaml:"one_pass,omitempty"`
	// WholePasses raises Requests to a multiple of the number of rows.
	WholePasses bool `yaml:"whole_passes,omitempty"`
	// Requests and Duration end the stage, whichever comes first.
	Requests int           `yaml:"requests,omitempty"`
	Duration time.Duration `yaml:"duration,omitempty"`
}

func (s Stage) validate() error {
	if err := first(notNegative("rate", s.Rate), notNegative("concurrency", s.Concurrency),
		notNegative("requests", s.Requests), notNegative("duration", s.Duration)); err != nil {
		return err
	}
	loads := 0
	for _, set := range []bool{s.Rate > 0, s.Concurrency > 0, s.AllAtOnce} {
		if set {
			loads++
		}
	}
	if loads != 1 {
		return settings.Errorf("rate", "a stage needs exactly one of rate, concurrency and all_at_once")
	}
	return nil
}

// Span is a stretch of a stage, by count or by time. It may be written as 100 or as 30s.
type Span struct {
	Requests int           `yaml:"requests,omitempty"`
	Duration time.Duration `yaml:"duration,omitempty"`
}

// SetScalar reads a count or a time.
func (s *Span) SetScalar(text string) error {
	if count, err := strconv.Atoi(text); err == nil && count >= 0 {
		*s = Span{Requests: count}
		return nil
	}
	if duration, err := time.ParseDuration(text); err == nil && duration >= 0 {
		*s = Span{Duration: duration}
		return nil
	}
	return fmt.Errorf("%q is neither a count of requests, such as 100, nor a time, such as 30s", text)
}

func (s Span) validate() error {
	if s.Requests != 0 && s.Duration != 0 {
		return settings.Errorf("requests", "set requests or duration, not both")
	}
	return first(notNegative("requests", s.Requests), notNegative("duration", s.Duration))
}

// Sweep runs one request at a time, raises the concurrency until throughput stops growing, and then
// runs Steps rates between the two throughputs.
type Sweep struct {
	Steps int `yaml:"steps"`
	// Spacing is Linear or Geometric.
	Spacing        string `yaml:"spacing"`
	MaxConcurrency int    `yaml:"max_concurrency"`
}

// The spacings.
const (
	Linear    = "linear"
	Geometric = "geometric"
)

const maxSweepSteps = 100

// SetDefaults gives every key its default.
func (s *Sweep) SetDefaults() { *s = Sweep{Steps: 8, Spacing: Linear, MaxConcurrency: 1024} }

func (s Sweep) validate() error {
	switch {
	case s.Steps < 1 || s.Steps > maxSweepSteps:
		return settings.Errorf("steps", "%d is not from 1 to %d", s.Steps, maxSweepSteps)
	case s.Spacing != Linear && s.Spacing != Geometric:
		return settings.Errorf("spacing", "unknown spacing %q; use linear or geometric", s.Spacing)
	case s.MaxConcurrency < 2:
		return settings.Errorf("max_concurrency", "%d is below 2", s.MaxConcurrency)
	}
	return nil
}

// Search looks for the highest rate that meets each SLO.
type Search struct {
	// StartRate is the first rate to try. The default is the profile's, or else 1.
	StartRate float64 `yaml:"start_rate,omitempty"`
	MaxRate   float64 `yaml:"max_rate"`
	// Precision ends the search once a rate that misses is within this share of one that meets.
	Precision float64 `yaml:"precision"`
	// Offline is how many requests to send all at once first, for MLPerf's scenario of that name.
	Offline int `yaml:"offline,omitempty"`
}

// SetDefaults gives every key its default.
func (s *Search) SetDefaults() { *s = Search{MaxRate: 10000, Precision: 0.03} }

func (s Search) validate() error {
	switch {
	case !(s.Precision >= 0.001 && s.Precision <= 1):
		return settings.Errorf("precision", "%v is not from 0.001 to 1; write 3%% as 0.03", s.Precision)
	case s.MaxRate <= 0 || s.MaxRate < s.StartRate:
		return settings.Errorf("max_rate", "%v must be above 0, and no less than start_rate", s.MaxRate)
	}
	return first(
		notNegative("offline", s.Offline),
		notNegative("start_rate", s.StartRate),
		notNegative("max_rate", s.MaxRate),
	)
}
