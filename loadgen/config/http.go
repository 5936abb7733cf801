package config

import (
	"cmp"
	"maps"
	"net/url"
	"strings"

	"github.com/prometheus/common/config"
	"golang.org/x/net/http/httpguts"

	"github.com/llmload/llmload/internal/settings"
)

// HTTP has the keys of Prometheus's HTTP client, but HTTP/2 and redirects are off unless asked for:
// behind a TCP load balancer, HTTP/2 would pin every request to one backend.
type HTTP config.HTTPClientConfig

// Authorizes reports whether it sets the Authorization header.
func (h HTTP) Authorizes() bool {
	return h.Authorization != nil || h.BasicAuth != nil || h.OAuth2 != nil ||
		h.BearerToken != "" || h.BearerTokenFile != ""
}

// WithoutHost takes out a Host header, which Prometheus's client refuses, and expects a certificate for that name.
func (h HTTP) WithoutHost() (_ config.HTTPClientConfig, host string, _ error) {
	if h.HTTPHeaders == nil {
		return config.HTTPClientConfig(h), "", nil
	}
	h.HTTPHeaders = &config.Headers{Headers: maps.Clone(h.HTTPHeaders.Headers)}
	for name, header := range h.HTTPHeaders.Headers {
		if !strings.EqualFold(name, "Host") {
			continue
		}
		if host != "" || !isOneHost(header) {
			err := settings.Errorf("http_headers", "Host takes one name in values, such as llama.example.com")
			return config.HTTPClientConfig{}, "", err
		}
		host = header.Values[0]
		h.TLSConfig.ServerName = cmp.Or(h.TLSConfig.ServerName, (&url.URL{Host: host}).Hostname())
		delete(h.HTTPHeaders.Headers, name)
	}
	return config.HTTPClientConfig(h), host, nil
}

func isOneHost(header config.Header) bool {
	onlyValue := len(header.Values) == 1 && len(header.Secrets)+len(header.Files) == 0
	return onlyValue && header.Values[0] != "" && httpguts.ValidHostHeader(header.Values[0])
}
