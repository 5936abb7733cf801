package loadgen

import (
	"cmp"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	hidden = "<secret>"
	// minSecretBytes spares values so short that they would match by chance.
	minSecretBytes  = 4
	tellingBytes    = 12
	maxMessageBytes = 400
)

// safeURL shows a URL without its user and password, or any query value but Azure's API version.
func safeURL(u *url.URL) string {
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

// secretsIn lists what a server must not be able to echo into a log. It reads the request as it
// was sent, and so finds keys from files and OAuth2 tokens too.
func (t *Target) secretsIn(sent *http.Request) []string {
	password, _ := sent.URL.User.Password()
	_, basic, _ := sent.BasicAuth()
	secrets := []string{password, basic}
	if t.HTTP.OAuth2 != nil {
		secrets = append(secrets, string(t.HTTP.OAuth2.ClientSecret))
	}
	for name, values := range sent.URL.Query() {
		if name != "api-version" {
			secrets = append(secrets, values...)
		}
	}
	keyHeader, _ := t.keyHeader(sent.URL)
	headers := []string{"Authorization", keyHeader}
	if t.HTTP.HTTPHeaders != nil {
		for name := range t.HTTP.HTTPHeaders.Headers {
			headers = append(headers, name)
		}
	}
	for _, name := range headers {
		for _, value := range sent.Header.Values(name) {
			_, credential, _ := strings.Cut(value, " ")
			secrets = append(secrets, value, credential)
		}
	}
	return secrets
}

// redact removes each secret from text, as it is and as JSON, HTML or a URL would spell it.
func redact(text string, secrets []string) string {
	var spellings []string
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			quoted, _ := json.Marshal(secret)
			spellings = append(spellings, secret, string(quoted[1:len(quoted)-1]), html.EscapeString(secret), url.QueryEscape(secret))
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
	return strings.Join(parts, hidden)
}

// oneLine makes a server's text fit for a log or a terminal.
func oneLine(text string) string {
	if len(text) > maxMessageBytes {
		text = text[:maxMessageBytes] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return strings.Join(words, " ")
}
