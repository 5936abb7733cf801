package loadgen

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	promconfig "github.com/prometheus/common/config"

	"github.com/llmload/llmload/internal/secret"
)

// curlLine is a shell command that connects and asks as llmload did. It reads each secret from a variable.
type curlLine struct {
	words []string
	// needs are what the user must do before it runs.
	needs []string
}

func shellQuoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

var notInAName = regexp.MustCompile(`\W`)

func variableFor(kind, header string) string {
	return kind + "_" + notInAName.ReplaceAllString(strings.ToUpper(header), "_")
}

// curlFor makes the line for a request to address, less its body. header has no credentials.
func curlFor(via route, address *url.URL, header http.Header, timeout time.Duration) *curlLine {
	to := via.recipe.target
	settings, host, _ := to.HTTP.WithoutHost()
	line := &curlLine{words: []string{"curl --no-buffer --include"}}

	asked := *address
	if name := settings.TLSConfig.ServerName; address.Scheme == "https" && name != "" && name != address.Hostname() {
		// curl expects the certificate of the host in its URL, so that is renamed, and led to the same address.
		port := cmp.Or(address.Port(), "443")
		asked.Host, host = net.JoinHostPort(name, port), cmp.Or(host, address.Host)
		line.add("--connect-to", "::"+net.JoinHostPort(address.Hostname(), port))
	}
	line.addURL("--url", &asked)
	line.addConnection(&settings, timeout)
	if address.Scheme == "https" {
		line.addTLS(&settings.TLSConfig)
	}

	for _, name := range slices.Sorted(maps.Keys(header)) {
		line.add("-H", name+": "+header.Get(name))
	}
	if key := via.key(); key.Value+key.File != "" {
		line.addVariable("-H", key.Header+": "+key.Prefix, "LLMLOAD_API_KEY", "the API key")
	}
	if to.HTTP.Authorizes() || address.User != nil {
		line.addVariable("-H", "Authorization: ", "AUTHORIZATION", "that header's value, with its Bearer or Basic")
	}
	if host != "" {
		line.add("-H", "Host: "+host)
	}
	if settings.HTTPHeaders != nil {
		for _, name := range slices.Sorted(maps.Keys(settings.HTTPHeaders.Headers)) {
			line.addVariable("-H", name+": ", variableFor("HEADER", name), "that header's value")
		}
	}
	return line
}

func (c *curlLine) String() string { return strings.Join(c.words, " ") }

func (c *curlLine) add(option, value string) { c.words = append(c.words, option, shellQuoted(value)) }

// addVariable gives an option a value that ends with a variable's.
func (c *curlLine) addVariable(option, start, variable, meaning string) {
	value := `"$` + variable + `"`
	if start != "" {
		value = shellQuoted(start) + value
	}
	c.words = append(c.words, option, value)
	c.needs = append(c.needs, fmt.Sprintf("Set %s to %s.", variable, meaning))
}

func (c *curlLine) addURL(option string, address *url.URL) {
	shown := secret.SafeURL(address.String())
	c.add(option, shown)
	if _, query, _ := strings.Cut(shown, "?"); query != address.RawQuery {
		c.needs = append(c.needs, "Put back each value of the URL's query that shows as xxx.")
	}
}

func (c *curlLine) addConnection(settings *promconfig.HTTPClientConfig, timeout time.Duration) {
	if timeout > 0 {
		c.words = append(c.words, fmt.Sprintf("--max-time %g", timeout.Seconds()))
	}
	if !settings.EnableHTTP2 {
		c.words = append(c.words, "--http1.1")
	}
	if settings.FollowRedirects {
		c.words = append(c.words, "--location")
	}
	switch proxy := settings.ProxyURL.URL; {
	case proxy != nil:
		c.addURL("--proxy", proxy)
		c.add("--noproxy", settings.NoProxy)
		if proxy.User != nil {
			c.addVariable("--proxy-user", "", "PROXY_USER", "the proxy's user:password")
		}
	case !settings.ProxyFromEnvironment:
		c.add("--noproxy", "*")
	}
	for _, name := range slices.Sorted(maps.Keys(settings.ProxyConnectHeader)) {
		c.addVariable("--proxy-header", name+": ", variableFor("PROXY_HEADER", name), "that header's value")
	}
}

func (c *curlLine) addTLS(settings *promconfig.TLSConfig) {
	for _, pem := range []struct {
		option, file, variable, what string
		inline                       bool
	}{
		{"--cacert", settings.CAFile, "CA_FILE", "the CA's certificate", settings.CA != ""},
		{"--cert", settings.CertFile, "CERT_FILE", "the client's certificate", settings.Cert != ""},
		{"--key", settings.KeyFile, "KEY_FILE", "the client's key", settings.Key != ""},
	} {
		if pem.inline {
			c.addVariable(pem.option, "", pem.variable, "a file with "+pem.what)
		} else if pem.file != "" {
			path, _ := filepath.Abs(pem.file)
			c.add(pem.option, cmp.Or(path, pem.file))
			c.needs = append(c.needs, fmt.Sprintf("Check that the path after %s leads to %s.", pem.option, pem.what))
		}
	}
	if settings.InsecureSkipVerify {
		c.words = append(c.words, "--insecure")
	}
	number := func(version promconfig.TLSVersion) string {
		return strings.TrimPrefix(tls.VersionName(uint16(version)), "TLS ")
	}
	if settings.MinVersion != 0 {
		c.words = append(c.words, "--tlsv"+number(settings.MinVersion))
	}
	if settings.MaxVersion != 0 {
		c.add("--tls-max", number(settings.MaxVersion))
	}
}
