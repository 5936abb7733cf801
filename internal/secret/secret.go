// Package secret keeps keys, passwords and users' own data out of the text that llmload shows.
//
// A secret is short and known, so it is found and removed: see Scrub. A prompt may be quoted in any part or put
// in other words, so text that may hold one is withheld whole, and only names pass: see Private.
package secret

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Hidden stands where a secret was, and Withheld where there may have been a user's own data.
const (
	Hidden   = "<secret>"
	Withheld = "<withheld>"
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

	longRun         = regexp.MustCompile(`[[:alnum:]]{16,}`)
	digitThenLetter = regexp.MustCompile(`\d[[:alpha:]]`)
)

// IsName reports whether a key of a config or of a body is one that people keep secrets under.
func IsName(key string) bool { return secretName.MatchString(key) }

// LooksRandom reports whether text has a long run in which letters and digits take turns, as a key does and
// a name that a person chose hardly ever.
func LooksRandom(text string) bool {
	const minTurns = 3
	return slices.ContainsFunc(longRun.FindAllString(text, -1), func(run string) bool {
		return len(digitThenLetter.FindAllString(run, minTurns)) == minTurns
	})
}

// IsHeader reports whether a header's value may let its reader in.
func IsHeader(name string) bool { return IsName(name) || secretHeader.MatchString(name) }

// InURL lists what SafeURL would hide.
func InURL(address *url.URL) (secrets []string) {
	if user := address.User; user != nil {
		// With no password, the user is the key.
		password, _ := user.Password()
		secrets = append(secrets, cmp.Or(password, user.Username()))
	}
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		if name, value, named := strings.Cut(pair, "="); !named {
			secrets = append(secrets, pair)
		} else if name != "api-version" {
			secrets = append(secrets, value, strings.ReplaceAll(value, "+", " "))
		}
	}
	return secrets
}

// InHeader lists a header's value, what follows a scheme such as Bearer in it, and each cookie or parameter.
func InHeader(value string) []string {
	_, credential, _ := strings.Cut(value, " ")
	secrets := []string{value, credential}
	for _, part := range strings.FieldsFunc(value, func(char rune) bool { return char == ';' || char == ',' }) {
		if _, inner, named := strings.Cut(part, "="); named {
			secrets = append(secrets, strings.Trim(inner, ` "`))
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
