package scrape

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/internal/weburl"
)

const (
	defaultInterval = 15 * time.Second
	minInterval     = 50 * time.Millisecond
	minTimeout      = time.Second
	maxTimeout      = 10 * time.Second
)

// Config is a target's server_metrics block.
type Config struct {
	// Enabled is auto, true or false. Under auto nothing is exported until an engine's metrics are found.
	Enabled     string        `yaml:"enabled,omitempty"`
	URL         string        `yaml:"url,omitempty"`
	Interval    time.Duration `yaml:"interval,omitempty"`
	Passthrough bool          `yaml:"passthrough,omitempty"`
	// Buckets keeps the histogram buckets of discovered replicas. Other targets always keep theirs.
	Buckets bool `yaml:"buckets,omitempty"`
}

// SetDefaults gives each key its default.
func (c *Config) SetDefaults() {
	*c = Config{Enabled: "auto", Interval: defaultInterval}
}

// Validate reports the first fault.
func (c Config) Validate() error {
	if !slices.Contains([]string{"auto", "true", "false"}, strings.ToLower(c.Enabled)) {
		return settings.Errorf("enabled", "%q is not auto, true or false", c.Enabled)
	}
	if c.Interval < minInterval {
		return settings.Errorf("interval", "%s is below the least, %s", c.Interval, minInterval)
	}
	if c.URL == "" {
		return nil
	}
	_, err := c.address()
	return settings.Under("url", err)
}

// Disabled reports whether the server is never scraped.
func (c Config) Disabled() bool { return strings.EqualFold(c.Enabled, "false") }

// IsAskedFor reports whether the config says that there is a page, and does not leave that to be found out.
func (c Config) IsAskedFor() bool { return c.required() || c.URL != "" && !c.Disabled() }

func (c Config) required() bool { return strings.EqualFold(c.Enabled, "true") }

func (c Config) interval() time.Duration { return cmp.Or(c.Interval, defaultInterval) }

func (c Config) timeout() time.Duration { return min(max(c.interval(), minTimeout), maxTimeout) }

func (c Config) address() (*url.URL, error) { return weburl.Parse(c.URL) }
