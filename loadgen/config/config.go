// Package config says what traffic an engine sends: its types, their defaults and their validation.
package config

import (
	"cmp"
	"errors"
	"slices"

	"github.com/llmload/llmload/internal/settings"
)

// Config is all the traffic that an Engine sends.
type Config struct {
	Targets  []Target
	Profiles []Profile
	SLOs     []SLO
}

// Validate reports the first fault in c that can be found without reading a file.
func (c Config) Validate() error {
	if len(c.Targets) == 0 {
		return settings.Errorf("targets", "at least one target is required")
	}
	targets, err := validateList("targets", c.Targets, func(t Target) string { return t.Name })
	if err != nil {
		return err
	}
	slos, err := validateList("slos", c.SLOs, func(s SLO) string { return s.Name })
	if err != nil {
		return err
	}
	if _, err := validateList("profiles", c.Profiles, func(p Profile) string { return p.Name }); err != nil {
		return err
	}
	if err := c.validateSize(targets); err != nil {
		return err
	}
	for i, profile := range c.Profiles {
		if err := profile.validateReferences(targets, slos); err != nil {
			return settings.UnderItem("profiles", i, err)
		}
	}
	return nil
}

// maxFlows bounds what a small file can multiply out to. A flow is about 200 series.
const maxFlows = 50_000

func (c Config) validateSize(targets map[string]Target) error {
	const judgesToAFlow = 8
	size, everywhere := 0, 0
	for _, target := range c.Targets {
		everywhere += max(1, len(target.Models))
	}
	for _, profile := range c.Profiles {
		flows, slos := 0, len(profile.SLOs)
		for _, name := range profile.Targets {
			flows += max(1, len(targets[name].Models))
		}
		if profile.SLOs == nil {
			slos = len(c.SLOs)
		}
		size += cmp.Or(flows, everywhere) * (1 + (slos+len(profile.Checks))/judgesToAFlow)
	}
	if size > maxFlows {
		return settings.Errorf("profiles", "profiles times targets times models come to %d, "+
			"counting every %d SLOs and checks as one more, and the limit is %d; "+
			"give profiles their own targets, or split the config", size, judgesToAFlow, maxFlows)
	}
	return nil
}

type validator interface{ Validate() error }

// validateList validates each item, and returns the items by their names, which must differ.
func validateList[T validator](key string, items []T, nameOf func(T) string) (map[string]T, error) {
	byName := make(map[string]T, len(items))
	for i, item := range items {
		if err := item.Validate(); err != nil {
			return nil, settings.UnderItem(key, i, err)
		}
		name := nameOf(item)
		if _, taken := byName[name]; taken {
			err := settings.Errorf("name", "%q is used twice; names must be unique", name)
			return nil, settings.UnderItem(key, i, err)
		}
		byName[name] = item
	}
	return byName, nil
}

func (p Profile) validateReferences(targets map[string]Target, slos map[string]SLO) error {
	if p.Targets != nil && len(p.Targets) == 0 {
		return settings.Under("targets", errors.New("the list is empty; leave it out to send to all targets"))
	}
	for _, name := range p.Targets {
		if _, known := targets[name]; !known {
			return settings.Errorf("targets", "there is no target named %q", name)
		}
	}
	for _, name := range p.SLOs {
		slo, known := slos[name]
		if !known {
			return settings.Errorf("slos", "there is no SLO named %q", name)
		}
		for _, target := range targets {
			if p.SendsTo(target) && !p.canMeasure(slo, target) {
				return settings.Errorf("slos", "SLO %q limits TTFT or TPOT, which need streamed replies, "+
					"and those of target %q are not streamed", name, target.Name)
			}
		}
	}
	return nil
}

// SendsTo reports whether target is one of the profile's.
func (p Profile) SendsTo(target Target) bool {
	return p.Targets == nil || slices.Contains(p.Targets, target.Name)
}

// StreamsFrom reports whether the profile asks a valid target for streams.
func (p Profile) StreamsFrom(target Target) bool {
	return p.Request.Stream && target.Dialect().CanStream()
}

func (p Profile) canMeasure(slo SLO, target Target) bool {
	slo = slo.Resolved()
	return p.StreamsFrom(target) || slo.TTFT == 0 && slo.TPOT == 0
}

// SLOsFor returns, resolved, those of all that judge the profile's traffic to target.
func (p Profile) SLOsFor(target Target, all []SLO) []SLO {
	var judging []SLO
	for _, slo := range all {
		named := slices.Contains(p.SLOs, slo.Name) || p.SLOs == nil && !p.Dataset.IsProbe()
		if named && p.canMeasure(slo, target) {
			judging = append(judging, slo.Resolved())
		}
	}
	return judging
}
