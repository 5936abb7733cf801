package config

import (
	"cmp"
	"time"

	"github.com/prometheus/common/config"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/settings"
)

// Profile is a kind of traffic. Nil Targets means all, and nil SLOs all that it can measure,
// or none for a probe.
type Profile struct {
	Name    string                 `yaml:"name"`
	Targets []string               `yaml:"targets,omitempty"`
	Load    Load                   `yaml:"load"`
	Dataset datasets.Config        `yaml:"dataset"`
	Request Request                `yaml:"request"`
	Checks  []datasets.CheckConfig `yaml:"checks,omitempty"`
	SLOs    []string               `yaml:"slos,omitempty"`
}

// SetDefaults gives every key its default.
func (p *Profile) SetDefaults() {
	*p = Profile{Name: "default"}
	p.Load.SetDefaults()
	p.Dataset.SetDefaults()
	p.Request.SetDefaults()
}

// SetDirectory makes relative paths start at dir.
func (p *Profile) SetDirectory(dir string) {
	p.Load.Path = config.JoinDir(dir, p.Load.Path)
	p.Dataset.SetDirectory(dir)
	for i := range p.Checks {
		p.Checks[i].SetDirectory(dir)
	}
}

// Files lists the local files that the profile reads.
func (p Profile) Files() []string {
	files := p.Dataset.Files()
	if p.Load.Path != "" {
		files = append(files, p.Load.Path)
	}
	for _, check := range p.Checks {
		files = append(files, check.Files()...)
	}
	return files
}

// Validate reports the first fault in p.
func (p Profile) Validate() error {
	err := cmp.Or(
		ValidateName(p.Name),
		settings.Under("load", p.Load.Validate()),
		settings.Under("dataset", p.Dataset.Validate()),
		settings.Under("request", p.Request.validate()),
	)
	for i, check := range p.Checks {
		err = cmp.Or(err, settings.UnderItem("checks", i, check.Validate()))
	}
	return err
}

// Request is how each request of a profile is made.
type Request struct {
	Stream            bool           `yaml:"stream"`
	IgnoreEOS         bool           `yaml:"ignore_eos,omitempty"`
	Timeout           time.Duration  `yaml:"timeout"`
	FirstTokenTimeout time.Duration  `yaml:"first_token_timeout"`
	StallTimeout      time.Duration  `yaml:"stall_timeout"`
	ExtraBody         map[string]any `yaml:"extra_body,omitempty"`
}

// SetDefaults gives every key its default.
func (r *Request) SetDefaults() {
	*r = Request{
		Stream:            true,
		Timeout:           2 * time.Minute,
		FirstTokenTimeout: time.Minute,
		StallTimeout:      30 * time.Second,
	}
}

func (r Request) validate() error {
	return cmp.Or(
		positive("timeout", r.Timeout),
		positive("first_token_timeout", r.FirstTokenTimeout),
		positive("stall_timeout", r.StallTimeout),
	)
}
