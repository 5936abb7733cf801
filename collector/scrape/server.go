package scrape

import (
	"cmp"
	"net"
	"net/http"
	"net/url"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/origin"
)

// ID names a server. Replica is empty without discovery.
type ID struct{ Target, Replica string }

// Server is one target, or one replica of it, whose metrics are wanted.
type Server struct {
	ID
	// Address is empty without discovery.
	Address string
	// Labels are for whoever exports its series.
	Labels map[string]string
	Config Config
	// Base is the URL beside the API, with the replica's address in it.
	Base *url.URL
	// ConfiguredBase is Base before discovery. If Config.URL has the same port, it follows each
	// replica's port; any other port in it is a separate metrics port, and is kept.
	ConfiguredBase *url.URL
	// Client has the target's credentials and TLS settings. It is used only for Base's origin.
	Client *http.Client
	// Hidden means that another shard exports this server's metrics, so only its State and Loads are wanted.
	Hidden bool
	// Yields says that backoff depends on its readings.
	Yields bool
	// Ranked says that each of its data-parallel ranks is probed apart.
	Ranked bool
	// Sleeps says that its fleet scales to zero, so that a gateway's count of requests is wanted.
	Sleeps bool
}

// Source is a server and the address of its page. Readings from different Sources have no history in common.
type Source struct {
	id      ID
	address string // may hold a secret
}

// Source returns false for a server that is never scraped.
func (s Server) Source() (source Source, scraped bool) {
	address, err := s.metricsURL()
	if err != nil || s.Config.Disabled() {
		return Source{}, false
	}
	return s.sourceAt(address), true
}

func (s Server) sourceAt(address *url.URL) Source { return Source{id: s.ID, address: address.String()} }

// beside is the address of a page beside the API.
func (s Server) beside(page string) *url.URL {
	base := *s.Base
	base.Path = cmp.Or(base.Path, "/")
	return base.JoinPath(page)
}

func (s Server) metricsURL() (*url.URL, error) {
	if s.Config.URL == "" {
		return s.beside("metrics"), nil
	}
	page, err := s.Config.address()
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

// KeepsBuckets reports whether its readings have histograms' buckets.
func (s Server) KeepsBuckets() bool { return !s.Hidden && (s.Replica == "" || s.Config.Buckets) }

func (s Server) pageOptions() enginepage.Options {
	return enginepage.Options{
		Buckets:     s.KeepsBuckets(),
		Requests:    s.Sleeps,
		Passthrough: !s.Hidden && s.Config.Passthrough,
	}
}

// readsLike reports whether one page gives the same reading under the settings of both.
func (s Server) readsLike(other Server) bool {
	return s.Config == other.Config &&
		s.Client == other.Client &&
		s.Hidden == other.Hidden &&
		s.Yields == other.Yields &&
		s.Sleeps == other.Sleeps &&
		s.Ranked == other.Ranked
}
