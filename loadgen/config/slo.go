package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/settings"
)

// SLO is a set of latency limits, and the share of requests that must meet them. A limit of zero is unset.
// With no limit, it is about availability.
type SLO struct {
	Name      string        `yaml:"name"`
	Preset    string        `yaml:"preset,omitempty"`
	TTFT      time.Duration `yaml:"ttft,omitempty"`
	TPOT      time.Duration `yaml:"tpot,omitempty"`
	E2E       time.Duration `yaml:"e2e,omitempty"`
	Objective float64       `yaml:"objective"`
}

// presets holds the MLPerf Inference limits for TTFT and TPOT, in milliseconds.
var presets = map[string]struct{ ttft, tpot int }{
	"mlperf/llama2-70b/server":         {2000, 200},
	"mlperf/llama2-70b/interactive":    {450, 40},
	"mlperf/llama3.1-8b/server":        {2000, 100},
	"mlperf/llama3.1-8b/interactive":   {500, 30},
	"mlperf/llama3.1-405b/server":      {6000, 175},
	"mlperf/llama3.1-405b/interactive": {4500, 80},
	"mlperf/mixtral-8x7b/server":       {2000, 200},
	"mlperf/deepseek-r1/server":        {2000, 80},
	"mlperf/deepseek-r1/interactive":   {1500, 15},
	"mlperf/gpt-oss-120b/server":       {3000, 80},
	"mlperf/gpt-oss-120b/interactive":  {2000, 15},
}

// SetDefaults gives every key its default.
func (s *SLO) SetDefaults() { *s = SLO{Objective: 0.99} }

// Validate reports the first fault in s.
func (s SLO) Validate() error {
	if err := ValidateName(s.Name); err != nil {
		return err
	}
	if _, known := presets[s.Preset]; s.Preset != "" && !known {
		names := strings.Join(slices.Sorted(maps.Keys(presets)), ", ")
		return settings.Errorf("preset", "unknown preset %q; use one of %s", s.Preset, names)
	}
	for key, limit := range map[string]time.Duration{"ttft": s.TTFT, "tpot": s.TPOT, "e2e": s.E2E} {
		if limit < 0 {
			return settings.Errorf(key, "%s is negative", limit)
		}
	}
	if !(s.Objective > 0 && s.Objective < 1) {
		return settings.Errorf("objective", "%v is not above 0 and below 1; write 99%% as 0.99", s.Objective)
	}
	return nil
}

// HasLimits is false for an SLO about availability alone.
func (s SLO) HasLimits() bool { return s.Preset != "" || s.TTFT > 0 || s.TPOT > 0 || s.E2E > 0 }

// Resolved returns s with its preset's limits wherever it sets none itself. A Flow's SLOs are resolved.
func (s SLO) Resolved() SLO {
	preset := presets[s.Preset]
	s.TTFT = cmp.Or(s.TTFT, time.Duration(preset.ttft)*time.Millisecond)
	s.TPOT = cmp.Or(s.TPOT, time.Duration(preset.tpot)*time.Millisecond)
	return s
}
