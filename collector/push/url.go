package push

import (
	"errors"
	"net/url"
	"strings"
)

// parseHTTPURL never repeats text in its error, since a URL can hold a secret.
func parseHTTPURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return nil, errors.New("not a URL of the form http://host:port/path or https://host:port/path")
	}
	return parsed, nil
}
