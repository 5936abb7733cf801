package transport

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/prometheus/common/config"
	"golang.org/x/net/http/httpproxy"

	"github.com/llmload/llmload/internal/secret"
)

// Secrets lists those of the settings. Given a request as it was sent, it adds what that carried, which takes in
// the value of every header of the user's own.
func (c *Client) Secrets(sent *http.Request, keyHeaders ...string) []string {
	secrets := slices.Concat(inAuthorization(&c.settings), inProxy(&c.settings.ProxyConfig))
	if oauth := c.settings.OAuth2; oauth != nil {
		secrets = slices.Concat(secrets, inProxy(&oauth.ProxyConfig), inAddress(oauth.TokenURL))
		secrets = append(secrets, string(oauth.ClientSecret), inFile(oauth.ClientSecretFile))
	}
	var own map[string]config.Header
	if c.settings.HTTPHeaders != nil {
		own = c.settings.HTTPHeaders.Headers
	}
	// A request that got no reply doesn't show the headers that were added on its way.
	for name, header := range own {
		secrets = append(secrets, inHeader(header, sent != nil || secret.IsHeader(name))...)
	}
	if sent == nil {
		return secrets
	}
	for _, name := range slices.AppendSeq(append(keyHeaders, "Authorization"), maps.Keys(own)) {
		for _, value := range sent.Header.Values(name) {
			secrets = append(secrets, secret.InHeader(value)...)
		}
	}
	_, password, _ := sent.BasicAuth()
	return append(append(secrets, password), secret.InURL(sent.URL)...)
}

func inAuthorization(settings *config.HTTPClientConfig) []string {
	secrets := []string{string(settings.BearerToken), inFile(settings.BearerTokenFile)}
	if given := settings.Authorization; given != nil {
		secrets = append(secrets, string(given.Credentials), inFile(given.CredentialsFile))
	}
	if given := settings.BasicAuth; given != nil {
		secrets = append(secrets, string(given.Password), inFile(given.PasswordFile))
	}
	return secrets
}

func inProxy(proxy *config.ProxyConfig) (secrets []string) {
	if proxy.ProxyURL.URL != nil {
		secrets = secret.InURL(proxy.ProxyURL.URL)
	}
	if proxy.ProxyFromEnvironment {
		given := httpproxy.FromEnvironment()
		secrets = slices.Concat(secrets, inAddress(given.HTTPProxy), inAddress(given.HTTPSProxy))
	}
	for _, values := range proxy.ProxyConnectHeader {
		for _, value := range values {
			secrets = append(secrets, secret.InHeader(string(value))...)
		}
	}
	return secrets
}

func inHeader(header config.Header, withPlainValues bool) (secrets []string) {
	for _, value := range header.Secrets {
		secrets = append(secrets, secret.InHeader(string(value))...)
	}
	for _, path := range header.Files {
		secrets = append(secrets, secret.InHeader(inFile(path))...)
	}
	if withPlainValues {
		for _, value := range header.Values {
			secrets = append(secrets, secret.InHeader(value)...)
		}
	}
	return secrets
}

// inTokenRequest lists the parameters that go to the token server, but for those that say what is asked for.
func inTokenRequest(oauth *config.OAuth2) (secrets []string) {
	for name, value := range oauth.EndpointParams {
		if !slices.Contains([]string{"audience", "resource", "scope", "grant_type"}, name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

func inAddress(text string) []string {
	address, err := url.Parse(text)
	if err != nil {
		return nil
	}
	return secret.InURL(address)
}

// inFile returns nothing for a file that can't be read, since that can't be sent either.
func inFile(path string) string {
	value, _ := Key{File: path}.Read()
	return value
}
