package collector

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/prometheus/common/version"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/origin"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen"
)

const maxStartedBytes = 32

// anonymous fetches a page that is not at the target's own origin, and so must not see its credentials.
var anonymous = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxResponseHeaderBytes: 64 << 10}}

// Snapshot is what a server said of itself at one moment.
type Snapshot struct {
	// At is when the page had been read.
	At time.Time
	// Engine is the name of the server's maker, such as vLLM.
	Engine string
	// URL is the page that was asked for, without secrets. It is also set when the scrape fails.
	URL string
	// Values has the llmload_server_ metrics that the server gives, by their full names; a histogram
	// as its _sum and _count. They are added up over models and engines, but KV cache usage is the highest.
	Values map[string]float64
	// Reading is what an engine goes by.
	Reading loadgen.Reading
}

// ScrapeOnce reads a server's metrics, whether or not its config enables them. It waits ten seconds at most.
func ScrapeOnce(ctx context.Context, server Server) (Snapshot, error) {
	address, err := server.metricsURL()
	if err != nil {
		return Snapshot{}, fmt.Errorf("server_metrics.url: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, maxScrapeTimeout)
	defer cancel()
	page, err := server.fetch(ctx, address, enginepage.Options{})
	snapshot := snapshotOf(page, address)
	if err != nil {
		err = fmt.Errorf("scraping %s: %w", snapshot.URL, err)
	}
	return snapshot, err
}

func snapshotOf(page *enginepage.Page, address *url.URL) Snapshot {
	snapshot := Snapshot{At: time.Now(), URL: secret.SafeURL(address.String())}
	if page == nil {
		return snapshot
	}
	snapshot.Engine, snapshot.Values = page.Engine, make(map[string]float64)
	snapshot.Reading = readingOf(page)
	for _, stable := range page.Stable {
		name, total := stable.Metric.Name, stable.Total()
		if stable.Metric.Type == catalog.Histogram {
			snapshot.Values[name+"_count"] = total.Count
			name += "_sum"
		}
		snapshot.Values[name] = total.Value
	}
	return snapshot
}

func readingOf(page *enginepage.Page) loadgen.Reading {
	waiting, known := page.LongestQueue()
	return loadgen.Reading{
		Read:         true,
		Asleep:       page.Asleep,
		HasQueue:     known,
		Waiting:      waiting,
		KVCacheUsage: page.Total(catalog.ServerKVCacheUsage),
	}
}

func (s Server) fetch(ctx context.Context, address *url.URL, options enginepage.Options) (*enginepage.Page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), http.NoBody)
	if err != nil {
		return nil, secret.WithoutURL(err)
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4")
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("User-Agent", "llmload/"+version.Version)
	// A kept connection would hide a load balancer, and engines close theirs between scrapes anyway.
	request.Close = true
	response, err := s.clientFor(address).Do(request)
	if err != nil {
		return nil, secret.WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	page, err := enginepage.Read(response.Body, options)
	// llama.cpp has no process_ series.
	if started := response.Header.Get("Process-Start-Time-Unix"); err == nil && page.Started == "" && len(started) <= maxStartedBytes {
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
