// Package origin tells whether two URLs are of one server, and so may be given the same credentials.
package origin

import (
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 5

// Port is u's port, or its scheme's.
func Port(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	default:
		return "80"
	}
}

// Same compares the scheme, the host and the port.
func Same(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && Port(a) == Port(b)
}

// Keep is an http.Client's CheckRedirect. It stops at a redirect that would take headers to another
// origin, or turn a POST into a GET, and the caller then gets that reply.
func Keep(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	upgrade := Port(first.URL) == "80" && Same(next.URL, &url.URL{Scheme: "https", Host: strings.TrimSuffix(first.URL.Host, ":80")})
	if len(earlier) > maxRedirects || next.Method != first.Method || !upgrade && !Same(next.URL, first.URL) {
		return http.ErrUseLastResponse
	}
	return nil
}
