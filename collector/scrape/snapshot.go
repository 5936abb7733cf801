package scrape

import (
	"context"
	"fmt"
	"time"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/secret"
)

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
	State  State
}

// Once reads a server's metrics, whether or not its config enables them. It waits ten seconds at most.
func Once(ctx context.Context, server Server) (Snapshot, error) {
	address, err := server.metricsURL()
	if err != nil {
		return Snapshot{}, fmt.Errorf("server_metrics.url: %w", err)
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, maxTimeout)
	defer cancel()
	page, err := server.fetch(ctx, address, enginepage.Options{})
	reading := Reading{Server: &server, At: time.Now(), url: address}
	if err != nil {
		snapshot := reading.Snapshot()
		return snapshot, fmt.Errorf("scraping %s: %w", snapshot.URL, err)
	}
	reading.fill(page, began)
	return reading.Snapshot(), nil
}

// Snapshot adds up the reading's series.
func (r Reading) Snapshot() Snapshot {
	snapshot := Snapshot{At: r.At, URL: secret.SafeURL(r.url.String()), State: r.State}
	if r.Page == nil {
		return snapshot
	}
	snapshot.Engine = r.Page.Engine
	snapshot.Values = make(map[string]float64)
	for _, stable := range r.Page.Stable {
		name, total := stable.Metric.Name, stable.Total()
		if stable.Metric.Type == catalog.Histogram {
			snapshot.Values[name+"_count"] = total.Count
			name += "_sum"
		}
		snapshot.Values[name] = total.Value
	}
	return snapshot
}
