package config

import (
	"cmp"
	"time"

	"github.com/llmload/llmload/internal/settings"
)

// The periods that a budget is given in.
const (
	Day   = 24 * time.Hour
	Month = 30 * Day
)

// Budget caps what all of a target's profiles, models and replicas use together. A cap of zero is unset.
type Budget struct {
	TokensPerHour float64 `yaml:"tokens_per_hour,omitempty"`
	CostPerDay    float64 `yaml:"cost_per_day,omitempty"`
	CostPerMonth  float64 `yaml:"cost_per_month,omitempty"`
}

// DailyCost is what the tighter of the caps on cost allows in a day, or zero if neither is set.
func (b Budget) DailyCost() float64 {
	ofMonth := b.CostPerMonth / float64(Month/Day)
	return min(cmp.Or(b.CostPerDay, ofMonth), cmp.Or(ofMonth, b.CostPerDay))
}

func (b Budget) validate(t Target) error {
	err := cmp.Or(
		notNegative("tokens_per_hour", b.TokensPerHour),
		notNegative("cost_per_day", b.CostPerDay),
		notNegative("cost_per_month", b.CostPerMonth),
	)
	if err != nil || b.DailyCost() == 0 {
		return err
	}
	key := "cost_per_day"
	if b.CostPerDay == 0 {
		key = "cost_per_month"
	}
	// A model with no price would be spent on without limit.
	for _, model := range t.NamedModels() {
		switch _, priced := t.Prices.Of(model); {
		case priced:
		case len(t.Prices.Models) == 0:
			return settings.Errorf(key, "a cap on cost needs the target's prices")
		case model == "":
			return settings.Errorf(key, "the server may list a model that has no price; "+
				"set prices.prompt and prices.output for those")
		default:
			return settings.Errorf(key, "a cap on cost needs a price for model %q", model)
		}
	}
	return nil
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
