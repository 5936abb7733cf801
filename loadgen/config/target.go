package config

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"golang.org/x/net/http/httpguts"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/internal/weburl"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// Target is an endpoint to send to.
type Target struct {
	Name           string            `yaml:"name"`
	URL            string            `yaml:"url"`
	API            string            `yaml:"api"`
	Model          string            `yaml:"model,omitempty"`
	Models         Models            `yaml:"models,omitempty"`
	ModelRegex     string            `yaml:"model_regex,omitempty"`
	APIKey         config.Secret     `yaml:"api_key,omitempty"`
	APIKeyFile     string            `yaml:"api_key_file,omitempty"`
	APIKeyHeader   string            `yaml:"api_key_header,omitempty"`
	MaxTokensField string            `yaml:"max_tokens_field"`
	Labels         map[string]string `yaml:"labels,omitempty"`
	HTTP           HTTP              `yaml:"http,omitempty"`
	Budget         Budget            `yaml:"budget,omitempty"`
	Prices         Prices            `yaml:"prices,omitempty"`
	Warmup         time.Duration     `yaml:"warmup,omitempty"`
	Backoff        *Backoff          `yaml:"backoff,omitempty"`
	// BackendHeader is the reply header that names the backend, for a gateway that llmload does not know.
	BackendHeader string `yaml:"backend_header,omitempty"`
	// Baseline is any text. A change to it accepts the target as it is now: its speed and its fingerprint are
	// learnt afresh.
	Baseline string `yaml:"baseline,omitempty"`
	// ScaleToZero says that having no replica is normal, and that llmload must not be what keeps one.
	ScaleToZero bool `yaml:"scale_to_zero,omitempty"`
	// ViaGateway says that requests pass a router, where an autoscaler would count them.
	ViaGateway bool `yaml:"-"`
	// Discovered sends to the replicas given to Engine.SetReplicas, not to the host of URL.
	Discovered bool `yaml:"-"`
	// Ranked pins the requests of a replica named NAME#RANK to that data-parallel rank of its server.
	Ranked bool `yaml:"-"`
	// Scraped says that Engine.ReportServer will be told of its replicas.
	Scraped bool `yaml:"-"`
}

// SetDefaults gives every key its default.
func (t *Target) SetDefaults() { *t = Target{API: "chat"} }

// SetDirectory makes relative paths start at dir.
func (t *Target) SetDirectory(dir string) {
	t.APIKeyFile = config.JoinDir(dir, t.APIKeyFile)
	(*config.HTTPClientConfig)(&t.HTTP).SetDirectory(dir)
}

// Validate reports the first fault in t.
func (t Target) Validate() error {
	_, urlErr := parseURL(t.URL)
	client, _, hostErr := t.HTTP.WithoutHost()
	return cmp.Or(
		ValidateName(t.Name),
		settings.Under("url", urlErr),
		oneOf("api", t.API, wire.Names()...),
		oneOf("max_tokens_field", cmp.Or(t.MaxTokensField, "max_tokens"), "max_tokens", "max_completion_tokens"),
		t.validateModels(),
		t.validateKey(),
		t.validateBackendHeader(),
		settings.Under("labels", validateLabels(t.Labels)),
		settings.Under("http", cmp.Or(hostErr, client.Validate())),
		settings.Under("prices", t.Prices.validate(t)),
		settings.Under("budget", t.Budget.validate(t)),
		notNegative("warmup", t.Warmup),
		settings.Under("backoff", t.Backoff.validate()),
	)
}

func (t Target) validateModels() error {
	if t.Model != "" && len(t.Models) > 0 {
		return settings.Errorf("models", "set model or models, not both")
	}
	_, urlErr := parseURL(t.URL)
	if t.API == "triton" && urlErr == nil && (len(t.Models) > 0 || t.Endpoints("").Deployment == "") {
		return settings.Errorf("model", "Triton has one model in each URL; set model, such as ensemble")
	}
	if !FitsLabel(t.Model) {
		return settings.Errorf("model", "a model's name must be one line of at most %d bytes", maxNameBytes)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Models)) {
		if name == "" || !FitsLabel(name) {
			return settings.Errorf("models", "a model's name must be one line of 1 to %d bytes", maxNameBytes)
		}
		if weight := t.Models[name]; !(weight > 0 && weight <= 1e9) {
			err := settings.Errorf(name, "the weight %v is not above 0 and at most 1e9", weight)
			return settings.Under("models", err)
		}
	}
	if urlErr != nil || t.Dialect() == nil {
		return nil
	}
	return t.validateCatalogue()
}

func (t Target) validateBackendHeader() error {
	switch {
	case t.BackendHeader == "":
	case !httpguts.ValidHeaderFieldName(t.BackendHeader):
		return settings.Errorf("backend_header", "want only the name of a header, such as X-Served-By")
	case secret.IsHeader(t.BackendHeader):
		return settings.Errorf("backend_header", "a header of this name may hold a secret, so it can't be a label")
	case t.Discovered:
		return settings.Errorf("backend_header", "discovery names this target's replicas already; remove one of them")
	}
	return nil
}

func (t Target) validateKey() error {
	switch {
	case t.APIKey != "" && t.APIKeyFile != "":
		return settings.Errorf("api_key_file", "set api_key or api_key_file, not both")
	case !httpguts.ValidHeaderFieldValue(strings.TrimSpace(string(t.APIKey))):
		return settings.Errorf("api_key", "the key holds a line break or another control character")
	case t.APIKeyHeader != "" && !httpguts.ValidHeaderFieldName(t.APIKeyHeader):
		return settings.Errorf("api_key_header", "want only the name of a header, such as api-key")
	case t.HTTP.Authorizes() && (t.APIKey != "" || t.APIKeyFile != "") && t.APIKeyHeader == "":
		return settings.Errorf("http",
			"this sets the Authorization header, as the API key may; remove one, or set api_key_header")
	}
	return nil
}

// parseURL reads a URL as people type it. Its errors never quote the text, which may hold a password.
func parseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, errors.New("a URL is required, such as http://localhost:8000")
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	return weburl.Parse(text)
}

// Dialect is that of a valid target.
func (t Target) Dialect() *wire.Dialect {
	dialect, _ := wire.Lookup(t.API)
	return dialect
}

// Endpoints returns a valid target's URLs, at address unless that is empty.
func (t Target) Endpoints(address string) wire.Endpoints {
	typed, _ := parseURL(t.URL)
	if _, _, err := net.SplitHostPort(address); err != nil && address != "" && typed.Port() != "" {
		address = net.JoinHostPort(strings.Trim(address, "[]"), typed.Port())
	}
	typed.Host = cmp.Or(address, typed.Host)
	return t.Dialect().ResolveFor(typed, t.Model)
}

// ListsModel reports whether the model is to be taken from the server's list.
func (t Target) ListsModel() bool { return t.Model == "" && len(t.Models) == 0 }

// BaseURL returns the URL beside a valid target's API, at address unless that is empty.
func (t Target) BaseURL(address string) *url.URL { return t.Endpoints(address).Base }

// SafeURL returns a valid target's URL as it was given, less anything that may be a secret.
func (t Target) SafeURL() string {
	typed, _ := parseURL(t.URL)
	return secret.SafeURL(typed.String())
}
