package config

import (
	"github.com/llmload/llmload/datasets"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// LightRate is the requests a second of a canary that has no profile.
const LightRate = 0.1

// DefaultToCanary gives a config that came with no profile the traffic that is safe to leave running: light, and
// yielding to a queue. It reports whether it did. Bounded runs keep the default profile, since they are there to load.
func (c *Config) DefaultToCanary() bool {
	if !c.hadNoProfile {
		return false
	}
	light := &c.Profiles[0]
	light.Load.Rate = LightRate
	light.Dataset.PromptTokens = datasets.Length{Distribution: "normal", Mean: 200, StdDev: 20, Min: 64, Max: 512}
	light.Dataset.OutputTokens = datasets.Length{Mean: 48}
	for i := range c.Targets {
		if target := &c.Targets[i]; target.Backoff == nil && !target.ServerMetrics.Disabled() {
			target.Backoff = new(loadconfig.Backoff)
			target.Backoff.SetDefaults()
		}
	}
	return true
}
