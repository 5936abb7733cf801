// Package config reads llmload's config file, and watches it for changes.
package config

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/fleet/discovery"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/internal/settings"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// Config is a whole config file.
type Config struct {
	Targets    []Target                  `yaml:"targets"`
	Profiles   []loadconfig.Profile      `yaml:"profiles,omitempty"`
	SLOs       []loadconfig.SLO          `yaml:"slos,omitempty"`
	Histograms collector.HistogramConfig `yaml:"histograms"`
	// Bench is for bounded runs. The daemon ignores it.
	Bench *plan.Config `yaml:"bench,omitempty"`

	document     *settings.Document
	hadNoProfile bool
}

// Target is an endpoint, with how to find its replicas and its metrics.
type Target struct {
	loadconfig.Target `yaml:",inline"`
	ServerMetrics     scrape.Config     `yaml:"server_metrics"`
	Discovery         *discovery.Config `yaml:"discovery,omitempty"`
	// Backends names the target that probes this gateway's servers directly.
	Backends string `yaml:"backends,omitempty"`
	// Ranks is empty, or auto to probe each data-parallel rank as a replica.
	Ranks string `yaml:"ranks,omitempty"`
}

// SetDefaults gives every key its default.
func (c *Config) SetDefaults() {
	*c = Config{}
	c.Histograms.SetDefaults()
}

// SetDefaults gives every key its default.
func (t *Target) SetDefaults() {
	*t = Target{}
	t.Target.SetDefaults()
	t.ServerMetrics.SetDefaults()
}

// Load reads and validates the file at path.
func Load(path string) (*Config, error) {
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Read returns a file's bytes, or enough of them to show that it is too large.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, settings.MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	return data, nil
}

// Parse validates data as the content of the file at path, whose folder relative paths start at.
func Parse(path string, data []byte) (*Config, error) {
	document, err := settings.Parse(path, data)
	if err != nil {
		return nil, err
	}
	keys := document.Keys()
	foreign := slices.Contains(keys, "server") || slices.Contains(keys, "endpoint_config")
	if !slices.Contains(keys, "targets") && foreign {
		return nil, fmt.Errorf("%s looks like another tool's config, which only llmload bench runs; "+
			"convert it with llmload init --from", path)
	}
	config := new(Config)
	if err := document.Decode(config); err != nil {
		return nil, err
	}
	config.document = document
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	config.setDirectory(dir)
	if err := config.Complete(); err != nil {
		return nil, config.Locate(err)
	}
	return config, nil
}

func (c *Config) setDirectory(dir string) {
	for i := range c.Targets {
		c.Targets[i].SetDirectory(dir)
		if found := c.Targets[i].Discovery; found != nil {
			found.SetDirectory(dir)
		}
	}
	for i := range c.Profiles {
		c.Profiles[i].SetDirectory(dir)
	}
	if c.Bench != nil {
		c.Bench.SetDirectory(dir)
	}
}

// Complete adds the default profile if there is none, and reports the first fault that can be found
// without reading a file.
func (c *Config) Complete() error {
	if len(c.Profiles) == 0 {
		c.Profiles, c.hadNoProfile = make([]loadconfig.Profile, 1), true
		c.Profiles[0].SetDefaults()
	}
	err := cmp.Or(c.Engine().Validate(), settings.Under("histograms", c.Histograms.Validate()))
	byName := make(map[string]Target, len(c.Targets))
	for _, target := range c.Targets {
		byName[target.Name] = target
	}
	for i, target := range c.Targets {
		fault := cmp.Or(target.validateServer(), target.validateBackends(byName), target.validateSleep(byName))
		err = cmp.Or(err, settings.UnderItem("targets", i, fault))
	}
	if c.Bench != nil {
		err = cmp.Or(err, settings.Under("bench", c.Bench.Validate()))
	}
	return err
}

func (t Target) validateServer() error {
	if t.Backoff != nil && t.ServerMetrics.Disabled() {
		return settings.Errorf("backoff", "this reads the server's metrics, which server_metrics turns off")
	}
	if t.Ranks != "" && (t.Ranks != "auto" || t.ServerMetrics.Disabled()) {
		return settings.Errorf("ranks", "the only value is auto, and it needs the server's metrics")
	}
	if t.Ranks != "" && !t.Dialect().CanPinRank() {
		return settings.Errorf("ranks", "servers ignore the rank in the %s API; use chat or completions", t.API)
	}
	if t.Discovery != nil {
		if err := t.Discovery.Validate(); err != nil {
			return settings.Under("discovery", err)
		}
	}
	return settings.Under("server_metrics", t.ServerMetrics.Validate())
}

func (t Target) validateBackends(targets map[string]Target) error {
	if t.Backends == "" {
		return nil
	}
	if _, known := targets[t.Backends]; !known {
		return settings.Errorf("backends", "there is no target named %q", t.Backends)
	}
	if _, taken := t.Labels["backends"]; taken {
		return settings.Errorf("backends", "this sets the label backends, as labels does; rename that label")
	}
	// The count ends a loop that lies further on, which its own targets report.
	next := t.Backends
	for steps := 0; next != "" && steps < len(targets); steps++ {
		if next == t.Name {
			return settings.Errorf("backends",
				"this leads back to %q; name the target that probes this gateway's servers directly", t.Name)
		}
		next = targets[next].Backends
	}
	return nil
}

// Engine returns the part of the config that is traffic.
func (c *Config) Engine() loadconfig.Config {
	traffic := loadconfig.Config{Profiles: c.Profiles, SLOs: c.SLOs}
	for _, target := range c.Targets {
		target.Scraped = !target.ServerMetrics.Disabled()
		target.ViaGateway = target.viaGateway()
		target.Ranked = target.Ranks != ""
		target.Discovered = target.Discovery != nil || target.Ranked
		traffic.Targets = append(traffic.Targets, target.Target)
	}
	return traffic
}

// Locate adds the file and the line to a fault in the config, if the config came from a file.
func (c *Config) Locate(err error) error {
	if c.document == nil {
		return err
	}
	return c.document.Locate(err)
}

// files lists the files whose change calls for a reload.
func (c *Config) files() []string {
	var files []string
	for _, profile := range c.Profiles {
		files = append(files, profile.Files()...)
	}
	return files
}
