package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/prometheus/common/config"
	"golang.org/x/oauth2"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/text"
)

const maxKeyBytes = 64 << 10

// Key is an API key, or the file that holds one, and where it goes.
type Key struct {
	Value, File    string
	Header, Prefix string
}

// Read reads a file each time, so that a rotated key is used at once.
func (k Key) Read() (string, error) {
	if k.File == "" {
		return strings.TrimSpace(k.Value), nil
	}
	file, err := os.Open(k.File)
	if err != nil {
		return "", fmt.Errorf("reading the API key: %w", err)
	}
	defer file.Close()
	content, err := text.Read(file, maxKeyBytes)
	if err != nil {
		return "", fmt.Errorf("reading the API key: %s: %w", k.File, err)
	}
	key := strings.TrimSpace(string(content))
	if key == "" || strings.Contains(key, "\n") {
		return "", fmt.Errorf("reading the API key: %s must hold the key alone, on one line of UTF-8", k.File)
	}
	return key, nil
}

// Credentials returns the headers that carry key, and an OAuth2 token. It waits for a token as Shared.Get does.
func (c *Client) Credentials(ctx context.Context, key Key, until time.Time) (http.Header, error) {
	value, err := key.Read()
	if err != nil || value == "" && c.tokens == nil {
		return nil, err
	}
	header := make(http.Header, 1)
	if value != "" {
		secret.RememberRotating(value)
		header.Set(key.Header, key.Prefix+value)
	}
	if c.tokens == nil {
		return header, nil
	}
	token, err := c.token.Get(ctx, until, c.fetchToken)
	header.Set("Authorization", token)
	return header, err
}

// newTokens returns a round tripper that sends nothing but its request for a token, and answers with
// the header that it would have sent. The library has no other way to ask, and no timeout.
func newTokens(oauth *config.OAuth2, dial Dial) http.RoundTripper {
	inline, file := oauth.ClientSecret, oauth.ClientSecretFile
	if oauth.ClientCertificateKey != "" || oauth.ClientCertificateKeyFile != "" {
		inline, file = oauth.ClientCertificateKey, oauth.ClientCertificateKeyFile
	}
	reader := config.SecretReader(config.NewInlineSecret(string(inline)))
	if file != "" {
		reader = config.NewFileSecret(file)
	}
	bounded := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return conn, conn.SetDeadline(time.Now().Add(connectTimeout))
	}
	return config.NewOAuth2RoundTripper(reader, oauth, mirror{},
		config.WithDialContextFunc(bounded), config.WithKeepAlivesDisabled())
}

type mirror struct{}

func (mirror) RoundTrip(request *http.Request) (*http.Response, error) {
	return &http.Response{Header: request.Header, Body: http.NoBody}, nil
}

func (c *Client) fetchToken() (string, error) {
	request := &http.Request{Header: http.Header{}, URL: new(url.URL)}
	mirrored, err := c.tokens.RoundTrip(request) //nolint:bodyclose // It has none.
	if err == nil {
		_, token, _ := strings.Cut(mirrored.Header.Get("Authorization"), " ")
		secret.RememberRotating(token)
		return mirrored.Header.Get("Authorization"), nil
	}
	message := secret.Scrub(err.Error(), append(c.Secrets(nil), inTokenRequest(c.settings.OAuth2)...)...)
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	if refused && refusal.Response.StatusCode < http.StatusInternalServerError {
		return "", &Failure{authFailure, message}
	}
	return "", &Failure{Own, "before the send: " + message}
}
