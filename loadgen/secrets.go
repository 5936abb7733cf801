package loadgen

import (
	"net/http"
	"strings"
	"unicode"
)

const maxMessageBytes = 400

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

// oneLine makes a server's text fit for a log or a terminal.
func oneLine(text string) string {
	if len(text) > maxMessageBytes {
		text = text[:maxMessageBytes] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	return strings.Join(words, " ")
}
