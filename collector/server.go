package collector

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/origin"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen"
)

const (
	defaultScrapeInterval = 15 * time.Second
	minScrapeInterval     = 50 * time.Millisecond
	minScrapeTimeout      = time.Second
	maxScrapeTimeout      = 10 * time.Second
)

// ServerConfig is a target's server_metrics block.
type ServerConfig struct {
	// Enabled is auto, true or false. Under auto nothing is exported until an engine's metrics are found.
	Enabled     string        `yaml:"enabled,omitempty"`
	URL         string        `yaml:"url,omitempty"`
	Interval    time.Duration `yaml:"interval,omitempty"`
	Passthrough bool          `yaml:"passthrough,omitempty"`
	// Buckets keeps the histogram buckets of discovered replicas. Other targets always keep theirs.
	Buckets bool `yaml:"buckets,omitempty"`
}

// SetDefaults gives each key its default.
func (c *ServerConfig) SetDefaults() {
	*c = ServerConfig{Enabled: "auto", Interval: defaultScrapeInterval}
}

// Validate reports the first fault.
func (c ServerConfig) Validate() error {
	if !slices.Contains([]string{"auto", "true", "false"}, strings.ToLower(c.Enabled)) {
		return settings.Errorf("enabled", "%q is not auto, true or false", c.Enabled)
	}
	if c.Interval < minScrapeInterval {
		return settings.Errorf("interval", "%s is below the least, %s", c.Interval, minScrapeInterval)
	}
	if c.URL == "" {
		return nil
	}
	_, err := parseHTTPURL(c.URL)
	return settings.Under("url", err)
}

// Disabled reports whether the server is never scraped.
func (c ServerConfig) Disabled() bool { return strings.EqualFold(c.Enabled, "false") }

func (c ServerConfig) required() bool { return strings.EqualFold(c.Enabled, "true") }

func (c ServerConfig) interval() time.Duration { return cmp.Or(c.Interval, defaultScrapeInterval) }

// Server is one target, or one replica of it, whose metrics are wanted.
type Server struct {
	// Replica and Address are empty without discovery.
	Target, Replica, Address string
	Labels                   map[string]string
	Config                   ServerConfig
	// Base is the URL beside the API, with the replica's address in it.
	Base *url.URL
	// ConfiguredBase is Base before discovery. If Config.URL has the same port, it follows each
	// replica's port; any other port in it is a separate metrics port, and is kept.
	ConfiguredBase *url.URL
	// Client has the target's credentials and TLS settings. It is used only for Base's origin.
	Client *http.Client
	// Hidden means that another shard exports this server's metrics: it is scraped only for Report.
	Hidden bool
	// Report, if not nil, is told what each scrape showed. While it returns true, the server is scraped at least
	// every four seconds.
	Report func(loadgen.Reading) (holds bool)
	// Yields says that backoff depends on it.
	Yields bool
	// Ranks, if not nil, is told after each good scrape how many data-parallel ranks there are, or 0 if there is one engine.
	Ranks func(count int)
	// OnScrape, if not nil, is told of each scrape in the background.
	OnScrape func(Snapshot, error)
}

func (s Server) metricsURL() (*url.URL, error) {
	if s.Config.URL == "" {
		base := *s.Base
		base.Path = cmp.Or(base.Path, "/")
		return base.JoinPath("metrics"), nil
	}
	page, err := parseHTTPURL(s.Config.URL)
	if err != nil || s.Address == "" {
		return page, err
	}
	if port := page.Port(); port != "" && (s.ConfiguredBase == nil || port != origin.Port(s.ConfiguredBase)) {
		page.Host = net.JoinHostPort(s.Base.Hostname(), port)
	} else {
		page.Host = s.Base.Host
	}
	return page, nil
}

func (s Server) keepsBuckets() bool { return !s.Hidden && (s.Replica == "" || s.Config.Buckets) }
