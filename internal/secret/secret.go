// Package secret keeps keys and passwords out of the text that llmload shows.
package secret

import (
	"cmp"
	"encoding/json"
	"errors"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Hidden stands where a secret was.
const Hidden = "<secret>"

const (
	// minBytes spares values so short that they would match by chance.
	minBytes = 3
	// tellingBytes is how much of a secret's beginning is enough to know it by.
	tellingBytes = 12
)

// SafeURL shows a URL without its user and password, or any query value but Azure's API version.
func SafeURL(u *url.URL) string {
	shown := *u
	shown.User = nil
	var query []string
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		switch name, _, named := strings.Cut(pair, "="); {
		case pair == "" || name == "api-version":
			query = append(query, pair)
		case named:
			query = append(query, name+"=xxx")
		default:
			query = append(query, "xxx")
		}
	}
	shown.RawQuery = strings.Join(query, "&")
	return shown.String()
}

// WithoutURL unwraps an HTTP client's error, whose wrapper quotes the URL with any key in its query.
func WithoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// Redact removes each secret from text, as it is and as JSON, Go, HTML or a URL would spell it.
func Redact(text string, secrets []string) string {
	var spellings []string
	for _, secret := range secrets {
		if len(secret) >= minBytes {
			quoted, _ := json.Marshal(secret)
			escaped := strconv.Quote(secret)
			spellings = append(spellings, secret, string(quoted[1:len(quoted)-1]), escaped[1:len(escaped)-1], html.EscapeString(secret), url.QueryEscape(secret))
		}
	}
	// The longest goes first, or a secret inside another would leave the rest of that one showing.
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, spelling := range spellings {
		text = hide(text, spelling)
	}
	return text
}

// hide also removes a secret's beginning, which is all that is left of one in a shortened message.
func hide(text, secret string) string {
	head := secret[:min(len(secret), tellingBytes)]
	parts := strings.Split(text, head)
	for i, part := range parts[1:] {
		rest, same := secret[len(head):], 0
		for same < min(len(rest), len(part)) && rest[same] == part[same] {
			same++
		}
		parts[i+1] = part[same:]
	}
	return strings.Join(parts, Hidden)
}
