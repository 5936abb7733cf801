// Package transport makes one HTTP request, within its deadlines, and says whose fault it is if that
// fails. It retries nothing, and knows nothing of what the bytes mean.
package transport

import (
	"cmp"
	"crypto/x509"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/common/config"

	"github.com/llmload/llmload/internal/origin"
)

// idleTimeout gives a connection up before the server does: vLLM and llama.cpp close theirs
// after 5 s, and a request that crossed the close would fail through no fault of theirs.
const idleTimeout = 3 * time.Second

// Client has one target's connections, and its TLS, proxy and auth settings.
type Client struct {
	// Host, if set before the first request, replaces the URL's in the header.
	Host     string
	http     *http.Client
	settings config.HTTPClientConfig
	// tokens is nil without OAuth2.
	tokens http.RoundTripper
	token  Shared[string]
}

// NewClient dials TCP if dial is nil. keyed says that requests carry credentials, which no redirect
// may take to another origin.
func NewClient(settings config.HTTPClientConfig, keyed bool, dial Dial) (*Client, error) {
	if dial == nil {
		dial = new(share).dial
	}
	c, oauth := &Client{settings: settings}, settings.OAuth2
	settings.OAuth2 = nil
	var err error
	c.http, err = config.NewClientFromConfig(settings, "llmload",
		config.WithDialContextFunc(dial), config.WithIdleConnTimeout(idleTimeout))
	if err != nil {
		return nil, err
	}
	if bare, ok := c.http.Transport.(*http.Transport); ok {
		// This leaves out a wrapper that keeps a log of each connection, and hides its socket.
		bare.DialContext = dial
		// Each open stream holds one, and its events are a few hundred bytes.
		bare.ReadBufferSize = len(readBuffer{})
		// The write buffer keeps its size: a smaller one would split requests, which some proxies handle badly.
	}
	if settings.EnableHTTP2 {
		c.http.Transport = wrapped{c.http.Transport, withoutReplay}
	}
	if settings.FollowRedirects && keyed {
		c.http.CheckRedirect = origin.Keep
	}
	if oauth != nil {
		c.tokens = newTokens(oauth, dial)
	}
	return c, nil
}

// LoadRoots reads the system's certificates. Go does that once, and never recovers if it had no descriptor then.
var LoadRoots = sync.OnceFunc(func() { _, _ = x509.SystemCertPool() })

// withoutReplay keeps HTTP/2 from sending a refused stream again, and again, where nothing counts it.
func withoutReplay(request *http.Request) error {
	request.GetBody = nil
	return nil
}

// wrapped changes a copy of each request.
type wrapped struct {
	next   http.RoundTripper
	change func(*http.Request) error
}

func (w wrapped) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if err := w.change(request); err != nil {
		return nil, err
	}
	return w.next.RoundTrip(request)
}

func (w wrapped) CloseIdleConnections() { (&http.Client{Transport: w.next}).CloseIdleConnections() }

// Plain returns a client for requests beside the API, which adds key or a token to each.
func (c *Client) Plain(key Key) *http.Client {
	plain := *c.http
	plain.Transport = wrapped{c.http.Transport, func(request *http.Request) error {
		if request.Response != nil && !origin.Same(request.URL, request.Response.Request.URL) {
			return nil
		}
		request.Host = cmp.Or(c.Host, request.Host)
		credentials, err := c.Credentials(request.Context(), key, time.Time{})
		maps.Copy(request.Header, credentials)
		return err
	}}
	return &plain
}

// Close ends the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }
