package scrape

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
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
	reading, err := readOnce(ctx, server)
	return reading.Snapshot(), err
}

// OnceChecked is Once, with the few more scrapes that show whether they land on different replicas.
func OnceChecked(ctx context.Context, server Server) (Snapshot, error) {
	reading, err := readOnce(ctx, server)
	if err != nil {
		return reading.Snapshot(), err
	}
	r := newReader(server.ID, reading.url, slog.New(slog.DiscardHandler))
	r.follow(ctx, &reading, time.Now())
	if r.continuity.mixed {
		reading.markMixed()
	}
	return reading.Snapshot(), nil
}

func readOnce(ctx context.Context, server Server) (Reading, error) {
	address, err := server.metricsURL()
	if err != nil {
		return Reading{url: new(url.URL)}, fmt.Errorf("server_metrics.url: %w", err)
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, maxTimeout)
	defer cancel()
	page, err := server.fetch(ctx, address, enginepage.Options{})
	reading := Reading{Server: &server, At: time.Now(), url: address}
	if err != nil {
		return reading, fmt.Errorf("scraping %s: %w", reading.Snapshot().URL, err)
	}
	reading.fill(page, began)
	return reading, nil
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
