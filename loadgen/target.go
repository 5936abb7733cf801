package loadgen

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"golang.org/x/net/http/httpguts"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// Target is an endpoint to send to.
type Target struct {
	Name           string             `yaml:"name"`
	URL            string             `yaml:"url"`
	API            string             `yaml:"api"`
	Model          string             `yaml:"model,omitempty"`
	Models         map[string]float64 `yaml:"models,omitempty"`
	APIKey         config.Secret      `yaml:"api_key,omitempty"`
	APIKeyFile     string             `yaml:"api_key_file,omitempty"`
	APIKeyHeader   string             `yaml:"api_key_header,omitempty"`
	MaxTokensField string             `yaml:"max_tokens_field"`
	Labels         map[string]string  `yaml:"labels,omitempty"`
	HTTP           HTTP               `yaml:"http,omitempty"`
	Budget         Budget             `yaml:"budget,omitempty"`
	Prices         Prices             `yaml:"prices,omitempty"`
	Warmup         time.Duration      `yaml:"warmup,omitempty"`
	Backoff        *Backoff           `yaml:"backoff,omitempty"`
	// Baseline is any text. A change to it accepts the target as it is now: its speed and its fingerprint are learnt afresh.
	Baseline string `yaml:"baseline,omitempty"`
	// Discovered sends to the replicas given to Engine.SetReplicas, not to the host of URL.
	Discovered bool `yaml:"-"`
	// Ranked pins the requests of a replica named NAME#RANK to that data-parallel rank of its server.
	Ranked bool `yaml:"-"`
	// Scraped says that Engine.ReportServer will be told of its replicas.
	Scraped bool `yaml:"-"`
}

// HTTP has the keys of Prometheus's HTTP client, but HTTP/2 and redirects are off unless asked for:
// behind a TCP load balancer, HTTP/2 would pin every request to one backend.
type HTTP config.HTTPClientConfig

// Replica is one address of a discovered target. The zero Replica is a target's own URL.
type Replica struct {
	Name, Address string
}

// cutRank splits the name of a replica into its server's and its rank, if it has one.
func (t *Target) cutRank(name string) (server, rank string) {
	mark := strings.LastIndexByte(name, '#')
	if _, err := strconv.ParseUint(name[mark+1:], 10, 16); !t.Ranked || mark < 0 || err != nil {
		return name, ""
	}
	return name[:mark], name[mark+1:]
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
	client, _, hostErr := t.HTTP.withoutHost()
	return cmp.Or(
		validateName(t.Name),
		settings.Under("url", urlErr),
		oneOf("api", t.API, wire.Names()...),
		oneOf("max_tokens_field", cmp.Or(t.MaxTokensField, "max_tokens"), "max_tokens", "max_completion_tokens"),
		t.validateModels(),
		t.validateKey(),
		settings.Under("labels", validateLabels(t.Labels)),
		settings.Under("http", cmp.Or(hostErr, client.Validate())),
		settings.Under("prices", t.Prices.validate()),
		settings.Under("budget", t.Budget.validate(t.Prices)),
		notNegative("warmup", t.Warmup),
		settings.Under("backoff", t.Backoff.validate()),
	)
}

func (t Target) validateModels() error {
	if t.Model != "" && len(t.Models) > 0 {
		return settings.Errorf("models", "set model or models, not both")
	}
	if _, err := parseURL(t.URL); t.API == "triton" && err == nil && (len(t.Models) > 0 || t.endpoints("").Deployment == "") {
		return settings.Errorf("model", "Triton has one model in each URL; set model, such as ensemble")
	}
	if !fitsLabel(t.Model) {
		return settings.Errorf("model", "a model's name must be one line of at most %d bytes", maxNameBytes)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Models)) {
		if name == "" || !fitsLabel(name) {
			return settings.Errorf("models", "a model's name must be one line of 1 to %d bytes", maxNameBytes)
		}
		if weight := t.Models[name]; !(weight > 0 && weight <= 1e9) {
			return settings.Under("models", settings.Errorf(name, "the weight %v is not above 0 and at most 1e9", weight))
		}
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
	case t.HTTP.authorizes() && (t.APIKey != "" || t.APIKeyFile != "") && t.APIKeyHeader == "":
		return settings.Errorf("http", "this sets the Authorization header, as the API key may; remove one, or set api_key_header")
	}
	return nil
}

func (h *HTTP) authorizes() bool {
	return h.Authorization != nil || h.BasicAuth != nil || h.OAuth2 != nil || h.BearerToken != "" || h.BearerTokenFile != ""
}

// withoutHost takes out a Host header, which Prometheus's client refuses, and expects a certificate for that name.
func (h HTTP) withoutHost() (_ config.HTTPClientConfig, host string, _ error) {
	if h.HTTPHeaders == nil {
		return config.HTTPClientConfig(h), "", nil
	}
	h.HTTPHeaders = &config.Headers{Headers: maps.Clone(h.HTTPHeaders.Headers)}
	for name, header := range h.HTTPHeaders.Headers {
		if !strings.EqualFold(name, "Host") {
			continue
		}
		if host != "" || len(header.Values) != 1 || len(header.Secrets)+len(header.Files) > 0 || header.Values[0] == "" || !httpguts.ValidHostHeader(header.Values[0]) {
			return config.HTTPClientConfig{}, "", settings.Errorf("http_headers", "Host takes one name in values, such as llama.example.com")
		}
		host = header.Values[0]
		h.TLSConfig.ServerName = cmp.Or(h.TLSConfig.ServerName, (&url.URL{Host: host}).Hostname())
		delete(h.HTTPHeaders.Headers, name)
	}
	return config.HTTPClientConfig(h), host, nil
}

func (t *Target) hasCredentials() bool {
	return t.APIKey != "" || t.APIKeyFile != "" || t.HTTP.authorizes() || t.HTTP.HTTPHeaders != nil
}

var labelName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

// reservedLabels are llmload's own, and those that Prometheus adds.
var reservedLabels = []string{
	"target", "model", "profile", "replica", "engine", "outcome", "reason", "class", "slo", "result",
	"metric", "check", "hash", "source", "job", "instance", "le", "quantile",
}

const maxLabels = 32

// IsOwnLabel reports whether a target could have the label.
func IsOwnLabel(name, value string) bool {
	return validateLabels(map[string]string{name: value}) == nil
}

func validateLabels(labels map[string]string) error {
	if len(labels) > maxLabels {
		return errors.New("a target may have at most " + strconv.Itoa(maxLabels) + " labels")
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		switch {
		case slices.Contains(reservedLabels, name) || strings.HasPrefix(name, "__"):
			return settings.Errorf(name, "this label name is reserved; choose another")
		case !labelName.MatchString(name):
			return settings.Errorf(name, "a label name may hold only letters, digits and _, and no digit first")
		case !fitsLabel(labels[name]):
			return settings.Errorf(name, "a label value must be one line of at most %d bytes", maxNameBytes)
		}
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
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || strings.HasSuffix(parsed.Host, ":") {
		return nil, errors.New("not a URL; write it as http://host:port, with any password percent-encoded")
	}
	if parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("the scheme " + strconv.Quote(parsed.Scheme) + " is neither http nor https")
	}
	if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "80"), 10, 16); err != nil || port == 0 {
		return nil, errors.New("the port is not from 1 to 65535")
	}
	parsed.Fragment = ""
	return parsed, nil
}

// CanPinRank reports whether a valid target's API lets a request choose a data-parallel rank.
func (t Target) CanPinRank() bool { return t.dialect().CanPinRank() }

func (t Target) dialect() *wire.Dialect {
	dialect, _ := wire.Lookup(t.API)
	return dialect
}

// endpoints returns a valid target's URLs, at address unless that is empty.
func (t Target) endpoints(address string) wire.Endpoints {
	typed, _ := parseURL(t.URL)
	if _, _, err := net.SplitHostPort(address); err != nil && address != "" && typed.Port() != "" {
		address = net.JoinHostPort(strings.Trim(address, "[]"), typed.Port())
	}
	typed.Host = cmp.Or(address, typed.Host)
	return t.dialect().ResolveFor(typed, t.Model)
}

func (t *Target) listsModel() bool { return t.Model == "" && len(t.Models) == 0 }

// key is the API key, as it goes to the server at u.
func (t *Target) key(u *url.URL) transport.Key {
	key := transport.Key{Value: string(t.APIKey), File: t.APIKeyFile, Header: t.APIKeyHeader}
	if key.Header == "" {
		key.Header, key.Prefix = t.dialect().KeyHeader(u)
	} else if strings.EqualFold(key.Header, "Authorization") {
		key.Prefix = "Bearer "
	}
	return key
}

func (t *Target) newClient(dial transport.Dial) (*transport.Client, error) {
	address := t.endpoints("").Request
	if address.Scheme == "https" && t.HTTP.TLSConfig.CA+t.HTTP.TLSConfig.CAFile == "" {
		transport.LoadRoots()
	}
	own, host, _ := t.HTTP.withoutHost()
	client, err := transport.NewClient(own, t.hasCredentials(), dial)
	if err == nil {
		client.Host = host
		secret.Remember(append(client.Secrets(nil), secret.InURL(address)...)...)
	}
	return client, err
}

// Client returns a client with a valid target's TLS, proxy and auth settings and its API key, for
// requests beside the API. It serves all replicas.
func (t Target) Client() (*http.Client, error) {
	client, err := t.newClient(nil)
	if err != nil {
		return nil, err
	}
	return client.Plain(t.key(t.endpoints("").Request)), nil
}

// BaseURL returns the URL beside a valid target's API, at address unless that is empty.
func (t Target) BaseURL(address string) *url.URL { return t.endpoints(address).Base }

// SafeURL returns a valid target's URL as it was given, less anything that may be a secret.
func (t Target) SafeURL() string {
	typed, _ := parseURL(t.URL)
	return secret.SafeURL(typed.String())
}
