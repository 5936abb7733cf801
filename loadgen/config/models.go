package config

import (
	"fmt"
	"regexp"

	"github.com/llmload/llmload/internal/settings"
)

// Models has a weight for each model's name, or else stands for all that the server lists.
type Models map[string]float64

const anyModel = "*"

// AllModels is what a config writes as all.
func AllModels() Models { return Models{anyModel: 1} }

// All reports whether the models are to be taken from the server's list.
func (m Models) All() bool { return len(m) == 1 && m[anyModel] > 0 }

// SetScalar reads the word all.
func (m *Models) SetScalar(text string) error {
	if text != "all" {
		return fmt.Errorf("want all, or a weight for each name, as in {base: 4, my-lora: 1}, not %.100q", text)
	}
	*m = AllModels()
	return nil
}

// MarshalYAML writes what was read.
func (m Models) MarshalYAML() (any, error) {
	if m.All() {
		return "all", nil
	}
	return map[string]float64(m), nil
}

// ModelFilter matches the whole of each name that a valid target's model_regex lets through.
func (t Target) ModelFilter() *regexp.Regexp {
	filter, _ := t.compileModelRegex()
	return filter
}

func (t Target) compileModelRegex() (*regexp.Regexp, error) {
	if t.ModelRegex == "" {
		return regexp.MustCompile(""), nil
	}
	if _, err := regexp.Compile(t.ModelRegex); err != nil { // so that the error quotes what was written
		return nil, err
	}
	return regexp.Compile("^(?:" + t.ModelRegex + ")$")
}

// validateCatalogue needs a valid URL and API.
func (t Target) validateCatalogue() error {
	_, regexErr := t.compileModelRegex()
	switch {
	case !t.Models.All() && t.ModelRegex != "":
		return settings.Errorf("model_regex", "this narrows models: all; set that too, or remove this")
	case !t.Models.All():
		return nil
	case !t.Dialect().CanChooseModel():
		return settings.Errorf("models", "a request in the %s API names no model, so there are none to choose", t.API)
	case t.Endpoints("").Deployment != "":
		return settings.Errorf("models", "the URL names a deployment, which decides the model; remove one of them")
	}
	return settings.Under("model_regex", regexErr)
}
