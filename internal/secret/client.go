package secret

import (
	"bytes"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/common/config"
	"golang.org/x/net/http/httpproxy"

	"github.com/llmload/llmload/internal/text"
)

const maxFileBytes = 64 << 10

// InClient lists the secrets in the settings of Prometheus's HTTP client, and in the files that they name.
func InClient(settings *config.HTTPClientConfig) []string {
	secrets := append(inProxy(&settings.ProxyConfig), string(settings.BearerToken), inFile(settings.BearerTokenFile))
	if given := settings.Authorization; given != nil {
		secrets = append(secrets, string(given.Credentials), inFile(given.CredentialsFile))
	}
	if given := settings.BasicAuth; given != nil {
		secrets = append(secrets, string(given.Password), inFile(given.PasswordFile))
	}
	if oauth := settings.OAuth2; oauth != nil {
		secrets = slices.Concat(secrets, inProxy(&oauth.ProxyConfig), InAddress(oauth.TokenURL))
		secrets = append(secrets, string(oauth.ClientSecret), inFile(oauth.ClientSecretFile))
	}
	if settings.HTTPHeaders != nil {
		for name, header := range settings.HTTPHeaders.Headers {
			secrets = append(secrets, inHeaderSetting(name, header)...)
		}
	}
	return secrets
}

func inProxy(proxy *config.ProxyConfig) (secrets []string) {
	if proxy.ProxyURL.URL != nil {
		secrets = InURL(proxy.ProxyURL.URL)
	}
	if proxy.ProxyFromEnvironment {
		given := httpproxy.FromEnvironment()
		secrets = slices.Concat(secrets, InAddress(given.HTTPProxy), InAddress(given.HTTPSProxy))
	}
	for _, values := range proxy.ProxyConnectHeader {
		for _, value := range values {
			secrets = append(secrets, InHeader(string(value))...)
		}
	}
	return secrets
}

// inHeaderSetting spares a plain value such as a team's name, which the log may have good cause to show.
func inHeaderSetting(name string, header config.Header) (secrets []string) {
	for _, value := range header.Secrets {
		secrets = append(secrets, InHeader(string(value))...)
	}
	for _, path := range header.Files {
		secrets = append(secrets, InHeader(inFile(path))...)
	}
	for _, value := range header.Values {
		if IsHeader(name) || LooksRandom(value) {
			secrets = append(secrets, InHeader(value)...)
		}
	}
	return secrets
}

// InAddress is InURL for text, and lists nothing unless that is a URL.
func InAddress(text string) []string {
	address, err := url.Parse(text)
	if err != nil {
		return nil
	}
	return InURL(address)
}

// inFile returns nothing for a file that can't be read, since that can't be sent either.
func inFile(path string) string {
	if path == "" {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	raw, _ := io.ReadAll(io.LimitReader(file, maxFileBytes))
	content, err := text.Read(bytes.NewReader(raw), maxFileBytes)
	if err != nil {
		// Prometheus's client sends the bytes whether or not they are text.
		content = raw
	}
	return strings.TrimSpace(string(content))
}
