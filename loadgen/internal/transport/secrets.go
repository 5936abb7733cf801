package transport

import (
	"net/http"
	"slices"

	"github.com/prometheus/common/config"

	"github.com/llmload/llmload/internal/secret"
)

// Secrets lists those of the settings. Given a request as it was sent, it adds what that carried, which takes in
// the value of every header of the user's own.
func (c *Client) Secrets(sent *http.Request, keyHeaders ...string) []string {
	secrets := secret.InClient(&c.settings)
	if sent == nil {
		return secrets
	}
	var values []string
	for _, name := range append(keyHeaders, "Authorization") {
		values = append(values, sent.Header.Values(name)...)
	}
	if c.settings.HTTPHeaders != nil {
		for name, header := range c.settings.HTTPHeaders.Headers {
			// A request that got no reply doesn't show the headers that were added on its way.
			values = slices.Concat(values, sent.Header.Values(name), header.Values)
		}
	}
	for _, value := range values {
		secrets = append(secrets, secret.InHeader(value)...)
	}
	_, password, _ := sent.BasicAuth()
	return append(append(secrets, password), secret.InURL(sent.URL)...)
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
