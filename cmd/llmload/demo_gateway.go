package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// demoGateway sends requests to its backends in turn, and names each in its reply as smg does.
type demoGateway struct {
	backends []*httputil.ReverseProxy
	turns    atomic.Uint64
}

// startDemoGateway serves on loopback until ctx ends.
func startDemoGateway(ctx context.Context, backends demoServers) (address string, _ error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("starting the demo's gateway: %w", err)
	}
	// It gives up an idle connection before a simulator does, or a request could meet the close.
	transport := &http.Transport{IdleConnTimeout: 2 * time.Second, MaxIdleConnsPerHost: 16}
	gateway := new(demoGateway)
	for _, backend := range backends {
		gateway.backends = append(gateway.backends, proxyTo(backend, transport))
	}
	web := &http.Server{Handler: gateway, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	go func() { _ = web.Serve(listener) }() // If it stops early, the status page says so.
	return listener.Addr().String(), nil
}

func proxyTo(backend demoServer, transport http.RoundTripper) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: backend.address})
		},
		ModifyResponse: func(reply *http.Response) error {
			reply.Header.Set("X-Smg-Routed-Worker-Id", "http://"+backend.name)
			return nil
		},
		// A backend's faults are the canary's to report.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
}

func (g *demoGateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.URL.Path, "/v1/") {
		http.NotFound(w, r)
		return
	}
	// Without this, the reply's first byte closes the request's body, which the proxy may still be reading.
	_ = http.NewResponseController(w).EnableFullDuplex()
	g.backends[g.turns.Add(1)%uint64(len(g.backends))].ServeHTTP(w, r)
}
