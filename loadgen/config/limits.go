package config

import (
	"cmp"
	"time"

	"github.com/llmload/llmload/internal/settings"
)

// Budget caps what all of a target's profiles and replicas use together. A cap of zero is unset.
type Budget struct {
	TokensPerHour float64 `yaml:"tokens_per_hour,omitempty"`
	CostPerDay    float64 `yaml:"cost_per_day,omitempty"`
}

func (b Budget) validate(prices Prices) error {
	if b.CostPerDay > 0 && prices == (Prices{}) {
		return settings.Errorf("cost_per_day", "a cap on cost needs the target's prices")
	}
	return cmp.Or(notNegative("tokens_per_hour", b.TokensPerHour), notNegative("cost_per_day", b.CostPerDay))
}

// Prices are for a million tokens, in any one currency.
type Prices struct {
	Prompt float64 `yaml:"prompt"`
	Output float64 `yaml:"output"`
}

func (p Prices) validate() error {
	return cmp.Or(notNegative("prompt", p.Prompt), notNegative("output", p.Output))
}

// Backoff makes a target's load yield while a server says that it is full.
type Backoff struct {
	MaxWaiting      float64       `yaml:"max_waiting"`
	MaxKVCacheUsage float64       `yaml:"max_kv_cache_usage"`
	Heartbeat       time.Duration `yaml:"heartbeat"`
}

// DefaultHeartbeat also serves a budget, on a target with no Backoff.
const DefaultHeartbeat = 30 * time.Second

// SetDefaults gives every key its default.
func (b *Backoff) SetDefaults() {
	*b = Backoff{MaxWaiting: 8, MaxKVCacheUsage: 0.95, Heartbeat: DefaultHeartbeat}
}

func (b *Backoff) validate() error {
	if b == nil {
		return nil
	}
	return cmp.Or(
		notNegative("max_waiting", b.MaxWaiting),
		positive("max_kv_cache_usage", b.MaxKVCacheUsage),
		within("max_kv_cache_usage", b.MaxKVCacheUsage, 0, 1),
		positive("heartbeat", b.Heartbeat),
	)
}
