package loadgen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/prometheus/common/config"
)

const (
	connectTimeout = 10 * time.Second
	// idleTimeout gives a connection up before the server does: vLLM and llama.cpp close theirs
	// after 5 s, and a request that crossed the close would fail through no fault of theirs.
	idleTimeout = 3 * time.Second
	maxKeyBytes = 64 << 10
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func dialTCP(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if tcp, ok := conn.(*net.TCPConn); ok {
		return tuned(tcp), nil
	}
	return conn, err
}

// newClient returns a client with the target's TLS, proxy and auth settings, but not its API key.
func (t *Target) newClient(dial dialFunc) (*http.Client, error) {
	settings := config.HTTPClientConfig(t.HTTP)
	settings.OAuth2 = nil
	client, err := config.NewClientFromConfig(settings, "llmload", config.WithDialContextFunc(dial), config.WithIdleConnTimeout(idleTimeout))
	if err != nil {
		return nil, err
	}
	if transport, bare := client.Transport.(*http.Transport); bare {
		// This leaves out a wrapper that keeps a log of each connection, and hides its socket.
		transport.DialContext = dial
	}
	if t.HTTP.OAuth2 != nil {
		client.Transport = withOAuth2(client.Transport, t.HTTP.OAuth2, dial)
	}
	return client, nil
}

// withOAuth2 adds tokens. The library fetches one with no timeout and under a lock, so a token
// server that hung would stop the target for good: each fetch gets a connection with a deadline.
func withOAuth2(next http.RoundTripper, oauth *config.OAuth2, dial dialFunc) http.RoundTripper {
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
	return config.NewOAuth2RoundTripper(reader, oauth, next, config.WithDialContextFunc(bounded), config.WithKeepAlivesDisabled())
}

// Client returns a client with a valid target's TLS, proxy and auth settings and its API key, for
// requests beside the API. It serves all replicas.
func (t Target) Client() (*http.Client, error) {
	client, err := t.newClient(dialTCP)
	if err != nil {
		return nil, err
	}
	client.Transport = keyTransport{&t, client.Transport}
	return client, nil
}

type keyTransport struct {
	target *Target
	next   http.RoundTripper
}

func (k keyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if redirect := request.Response; redirect == nil {
		request = request.Clone(request.Context())
		if err := k.target.addKey(request); err != nil {
			return nil, err
		}
	}
	return k.next.RoundTrip(request)
}

func (k keyTransport) CloseIdleConnections() {
	(&http.Client{Transport: k.next}).CloseIdleConnections()
}

func (t *Target) keyHeader(u *url.URL) (name, prefix string) {
	switch {
	case t.APIKeyHeader == "":
		return t.dialect().KeyHeader(u)
	case strings.EqualFold(t.APIKeyHeader, "Authorization"):
		return t.APIKeyHeader, "Bearer "
	}
	return t.APIKeyHeader, ""
}

func (t *Target) addKey(request *http.Request) error {
	key, err := t.key()
	if key != "" {
		name, prefix := t.keyHeader(request.URL)
		request.Header.Set(name, prefix+key)
	}
	return err
}

// key reads a key file each time, so that a rotated key is used at once.
func (t *Target) key() (string, error) {
	if t.APIKeyFile == "" {
		return strings.TrimSpace(string(t.APIKey)), nil
	}
	file, err := os.Open(t.APIKeyFile)
	if err != nil {
		return "", fmt.Errorf("reading the API key: %w", err)
	}
	content, err := io.ReadAll(io.LimitReader(file, maxKeyBytes))
	if err = errors.Join(err, file.Close()); err != nil {
		return "", fmt.Errorf("reading the API key: %w", err)
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if key == "" || strings.ContainsAny(key, "\r\n\x00") {
		return "", fmt.Errorf("reading the API key: %s must hold the key alone, on one line of UTF-8", t.APIKeyFile)
	}
	return key, nil
}
