package transport

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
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
		return "", fmt.Errorf("reading the API key: %w", err)
	}
	key := strings.TrimSpace(string(content))
	if key == "" || strings.ContainsAny(key, "\n\x00") {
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
		secret.Remember(value)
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
	return config.NewOAuth2RoundTripper(reader, oauth, mirror{}, config.WithDialContextFunc(bounded), config.WithKeepAlivesDisabled())
}

type mirror struct{}

func (mirror) RoundTrip(request *http.Request) (*http.Response, error) {
	return &http.Response{Header: request.Header, Body: http.NoBody}, nil
}

func (c *Client) fetchToken() (string, error) {
	mirrored, err := c.tokens.RoundTrip(&http.Request{Header: http.Header{}, URL: new(url.URL)}) //nolint:bodyclose // It has none.
	if err == nil {
		secret.Remember(secret.InHeader(mirrored.Header.Get("Authorization"))...)
		return mirrored.Header.Get("Authorization"), nil
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return "", &Failure{Auth, secret.Scrub(err.Error(), c.Secrets(nil)...)}
	}
	return "", &Failure{Own, "before the send: " + secret.Scrub(err.Error(), c.Secrets(nil)...)}
}

// Secrets lists those of the settings, and those in a request as it was sent, unless that is nil.
func (c *Client) Secrets(sent *http.Request, keyHeaders ...string) (secrets []string) {
	if proxy := c.settings.ProxyURL.URL; proxy != nil {
		secrets = secret.InURL(proxy)
	}
	if oauth := c.settings.OAuth2; oauth != nil {
		value, _ := Key{Value: string(oauth.ClientSecret), File: oauth.ClientSecretFile}.Read()
		secrets = append(secrets, value, base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(oauth.ClientID)+":"+url.QueryEscape(value))))
		if address, err := url.Parse(oauth.TokenURL); err == nil {
			secrets = append(secrets, secret.InURL(address)...)
		}
		for name, value := range oauth.EndpointParams {
			secrets = append(secrets, secret.InBody(map[string]any{name: value})...)
		}
	}
	if sent == nil {
		return secrets
	}
	if c.settings.HTTPHeaders != nil {
		keyHeaders = slices.AppendSeq(keyHeaders, maps.Keys(c.settings.HTTPHeaders.Headers))
	}
	for _, name := range append(keyHeaders, "Authorization") {
		for _, value := range sent.Header.Values(name) {
			secrets = append(secrets, secret.InHeader(value)...)
		}
	}
	_, password, _ := sent.BasicAuth()
	return append(append(secrets, password), secret.InURL(sent.URL)...)
}
