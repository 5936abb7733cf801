// Package secret keeps keys and passwords out of the text that llmload shows.
package secret

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"html"
	"net/url"
	"regexp"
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
// It takes text, since a URL that does not parse has secrets too.
func SafeURL(address string) string {
	scheme, rest, absolute := strings.Cut(address, "://")
	if scheme += "://"; !absolute || strings.Contains(scheme, "?") {
		scheme, rest = "", address
	}
	rest, query, hasQuery := strings.Cut(rest, "?")
	// An @ in a path is no user's, as in hf://owner/name@revision, unless a password with a slash came before it.
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && !pathBeforeAt.MatchString(rest) {
		rest = rest[at+1:]
	}
	if !hasQuery {
		return scheme + rest
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, _, named := strings.Cut(pair, "="); !named && pair != "" {
			pairs[i] = "xxx"
		} else if named && name != "api-version" {
			pairs[i] = name + "=xxx"
		}
	}
	return scheme + rest + "?" + strings.Join(pairs, "&")
}

var (
	pathBeforeAt = regexp.MustCompile(`^[^/:@]*(:\d+)?/`)
	secretHeader = regexp.MustCompile(`(?i)cookie|session|authorization|jwt`)
	secretName   = regexp.MustCompile(`(?i)key$|token$|secret|passw|credential|signature|salt|^auth|headers$`)
)

// IsName reports whether a key of a config or of a body is one that people keep secrets under.
func IsName(key string) bool { return secretName.MatchString(key) }

// IsHeader reports whether a header's value may let its reader in.
func IsHeader(name string) bool { return IsName(name) || secretHeader.MatchString(name) }

// InURL lists what SafeURL would hide, in each form in which a server may get it.
func InURL(address *url.URL) (secrets []string) {
	if user := address.User; user != nil {
		password, has := user.Password()
		secrets = append(secrets, password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		if !has {
			secrets = append(secrets, user.Username())
		}
	}
	for name, values := range address.Query() {
		if name != "api-version" {
			secrets = append(secrets, values...)
		}
	}
	return secrets
}

// InHeader lists a header's value, and what follows a scheme such as Bearer in it.
func InHeader(value string) []string {
	_, credential, _ := strings.Cut(value, " ")
	return []string{value, credential}
}

// InBody lists the texts in decoded JSON or YAML that stand, at any depth, under a key for which IsName holds.
func InBody(value any) []string { return inBody(value, false) }

func inBody(value any, named bool) (secrets []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			secrets = append(secrets, inBody(inner, named || IsName(key))...)
		}
	case []any:
		for _, inner := range value {
			secrets = append(secrets, inBody(inner, named)...)
		}
	case string:
		if named {
			return InHeader(value)
		}
	}
	return secrets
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
