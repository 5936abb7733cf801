package scrape

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/prometheus/common/version"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/origin"
	"github.com/llmload/llmload/internal/secret"
)

const maxStartedBytes = 32

// anonymous fetches a page that is not at the target's own origin, and so must not see its credentials.
var anonymous = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxResponseHeaderBytes: 64 << 10}}

// get returns a response only if its status is 200.
func (s Server) get(ctx context.Context, address *url.URL, accept string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, secret.WithoutURL(err)
	}
	request.Header.Set("Accept", accept)
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("User-Agent", "llmload/"+version.Version)
	// A kept connection would hide a load balancer, and engines close theirs between scrapes anyway.
	request.Close = true
	response, err := s.clientFor(address).Do(request)
	if err != nil {
		return nil, secret.WithoutURL(err)
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response, nil
}

func (s Server) fetch(ctx context.Context, address *url.URL, options enginepage.Options) (*enginepage.Page, error) {
	response, err := s.get(ctx, address, "text/plain;version=0.0.4")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	page, err := enginepage.Read(response.Body, options)
	// llama.cpp has no process_ series.
	started := response.Header.Get("Process-Start-Time-Unix")
	if err == nil && page.Started == "" && len(started) <= maxStartedBytes {
		page.Started = started
	}
	return page, err
}

func (s Server) clientFor(address *url.URL) *http.Client {
	client := *anonymous
	if s.Client != nil && origin.Same(address, s.Base) {
		client = *s.Client
	}
	// Some engines redirect /metrics to /metrics/.
	client.CheckRedirect = origin.Keep
	return &client
}
