package config

import (
	"cmp"
	"maps"
	"slices"

	"github.com/llmload/llmload/internal/settings"
)

// Price is for a million tokens, in any one currency.
type Price struct {
	Prompt float64 `yaml:"prompt"`
	Output float64 `yaml:"output"`
}

func (p Price) validate() error {
	return cmp.Or(notNegative("prompt", p.Prompt), notNegative("output", p.Output))
}

// Prices are a target's. Prompt and Output are for the models that have no Price of their own.
type Prices struct {
	Prompt float64          `yaml:"prompt"`
	Output float64          `yaml:"output"`
	Models map[string]Price `yaml:"models,omitempty"`
}

// Of returns a model's price, and whether it has one. Its own may be zero.
func (p Prices) Of(model string) (price Price, priced bool) {
	if own, listed := p.Models[model]; listed {
		return own, true
	}
	price = Price{Prompt: p.Prompt, Output: p.Output}
	return price, price != Price{}
}

func (p Prices) validate(t Target) error {
	named := t.NamedModels()
	for _, model := range slices.Sorted(maps.Keys(p.Models)) {
		err := p.Models[model].validate()
		switch {
		case model == "":
			return settings.Errorf("models", "a price needs the name of its model")
		case named[0] != "" && !slices.Contains(named, model):
			return settings.Under("models", settings.Errorf(model, "the target has no such model"))
		case err != nil:
			return settings.Under("models", settings.Under(model, err))
		}
	}
	return Price{Prompt: p.Prompt, Output: p.Output}.validate()
}

// NamedModels returns the models that the config names, in order, or one empty name if the server is to list them.
func (t Target) NamedModels() []string {
	if len(t.Models) == 0 || t.Models.All() {
		return []string{t.Model}
	}
	return slices.Sorted(maps.Keys(t.Models))
}
