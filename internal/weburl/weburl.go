// Package weburl checks the http and https URLs that users give.
package weburl

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"
)

var (
	errMalformed = errors.New("not a URL; write it as http://host:port, with any password percent-encoded")
	errScheme    = errors.New("the scheme is neither http nor https")
	errPort      = errors.New("the port is not from 1 to 65535")
)

// Parse reads a whole URL. It ignores spaces around it, and drops a fragment, which is never sent.
// Its errors quote no part of text, which may hold a password.
func Parse(text string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Hostname() == "" || strings.HasSuffix(parsed.Host, ":") {
		return nil, errMalformed
	}
	if parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errScheme
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "80"), 10, 16)
	if err != nil || port == 0 {
		return nil, errPort
	}
	parsed.Fragment = ""
	parsed.RawFragment = ""
	return parsed, nil
}
