// Package discovery finds a target's replicas, with Prometheus's own mechanisms and config keys.
package discovery

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"time"

	"github.com/prometheus/common/model"
	sd "github.com/prometheus/prometheus/discovery"
	"github.com/prometheus/prometheus/discovery/dns"
	"github.com/prometheus/prometheus/discovery/file"
	"github.com/prometheus/prometheus/discovery/http"
	"github.com/prometheus/prometheus/model/relabel"

	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/internal/weburl"
)

const (
	// defaultRefresh replaces Prometheus's 30 s to 5 min, in which a departed replica would raise alerts.
	defaultRefresh = model.Duration(5 * time.Second)
	minRefresh     = model.Duration(50 * time.Millisecond)
)

// Config is a target's discovery block. Two validated configs can be compared with reflect.DeepEqual.
type Config struct {
	Files      []*fileConfig       `yaml:"file_sd_configs,omitempty"`
	DNS        []*dnsConfig        `yaml:"dns_sd_configs,omitempty"`
	HTTP       []*httpConfig       `yaml:"http_sd_configs,omitempty"`
	Kubernetes []*kubernetesConfig `yaml:"kubernetes_sd_configs,omitempty"`
	Relabel    []*relabel.Config   `yaml:"relabel_configs,omitempty"`
}

// mechanism is one item of a list such as file_sd_configs.
type mechanism interface {
	validate() error
	prometheus() sd.Config
}

type (
	fileConfig file.SDConfig
	dnsConfig  dns.SDConfig
	httpConfig http.SDConfig
)

func (c *fileConfig) prometheus() sd.Config { return (*file.SDConfig)(c) }
func (c *dnsConfig) prometheus() sd.Config  { return (*dns.SDConfig)(c) }
func (c *httpConfig) prometheus() sd.Config { return (*http.SDConfig)(c) }

func (c *fileConfig) UnmarshalYAML(unmarshal func(any) error) error {
	return decodeMechanism(unmarshal, c, &c.RefreshInterval)
}

func (c *dnsConfig) UnmarshalYAML(unmarshal func(any) error) error {
	return decodeMechanism(unmarshal, c, &c.RefreshInterval)
}

func (c *httpConfig) UnmarshalYAML(unmarshal func(any) error) error {
	err := decodeMechanism(unmarshal, c, &c.RefreshInterval)
	// This error comes first, since Prometheus's quotes the URL. With no URL, another fault may be the cause.
	if _, invalid := weburl.Parse(c.URL); invalid != nil && c.URL != "" {
		return fmt.Errorf("url: %w", invalid)
	}
	var unparsed *url.Error
	if errors.As(err, &unparsed) {
		return errors.New("url: remove the spaces around it")
	}
	return err
}

func decodeMechanism(unmarshal func(any) error, into mechanism, refresh *model.Duration) error {
	if err := unmarshal(into.prometheus()); err != nil {
		return err
	}
	var keys map[string]any
	if err := unmarshal(&keys); err != nil {
		return err
	}
	if keys["refresh_interval"] == nil {
		*refresh = defaultRefresh
	}
	return nil
}

func (c *fileConfig) validate() error {
	for i, pattern := range c.Files {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return settings.UnderItem("files", i, err)
		}
	}
	return validateRefresh(c.RefreshInterval)
}

func (c *dnsConfig) validate() error  { return validateRefresh(c.RefreshInterval) }
func (c *httpConfig) validate() error { return validateRefresh(c.RefreshInterval) }

func validateRefresh(interval model.Duration) error {
	if interval < minRefresh {
		return settings.Errorf("refresh_interval", "%s is below the least, %s", interval, minRefresh)
	}
	return nil
}

var errEmptyItem = errors.New("the item is empty")

// Validate reports the first fault. It reads no file and needs no cluster.
func (c *Config) Validate() error {
	if len(c.Files)+len(c.DNS)+len(c.HTTP)+len(c.Kubernetes) == 0 {
		return errors.New("one of file_sd_configs, dns_sd_configs, http_sd_configs and kubernetes_sd_configs " +
			"is required")
	}
	if err := c.each(mechanism.validate); err != nil {
		return err
	}
	for i, rule := range c.Relabel {
		err := errEmptyItem
		if rule != nil {
			err = rule.Validate(model.UTF8Validation)
		}
		if err != nil {
			return settings.UnderItem("relabel_configs", i, err)
		}
	}
	return nil
}

// SetDirectory makes relative paths start at dir.
func (c *Config) SetDirectory(dir string) {
	// Validate reports an empty item, which is the only error here.
	_ = c.each(func(m mechanism) error {
		if paths, ok := m.prometheus().(interface{ SetDirectory(dir string) }); ok {
			paths.SetDirectory(dir)
		}
		return nil
	})
}

// each stops at the first error, and places it under its item.
func (c *Config) each(visit func(mechanism) error) error {
	if err := eachOf("file_sd_configs", c.Files, visit); err != nil {
		return err
	}
	if err := eachOf("dns_sd_configs", c.DNS, visit); err != nil {
		return err
	}
	if err := eachOf("http_sd_configs", c.HTTP, visit); err != nil {
		return err
	}
	return eachOf("kubernetes_sd_configs", c.Kubernetes, visit)
}

func eachOf[M interface {
	comparable
	mechanism
}](key string, items []M, visit func(mechanism) error) error {
	for i, item := range items {
		var empty M
		if item == empty {
			return settings.UnderItem(key, i, errEmptyItem)
		}
		if err := visit(item); err != nil {
			return settings.UnderItem(key, i, err)
		}
	}
	return nil
}
