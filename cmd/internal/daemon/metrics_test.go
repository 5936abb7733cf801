package daemon

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/collector"
)

func TestScrapesPastTheLimitAreRefusedUntilOthersEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		handler := MetricsHandler(collector.Gatherer{
			Traffic: collector.New(collector.HistogramConfig{}),
			Servers: collector.NewServers(nil),
			Others: prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
				<-release
				return nil, nil
			}),
		}, slog.New(slog.DiscardHandler))
		scrape := func() int {
			w := httptest.NewRecorder()
			handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
			return w.Code
		}
		var slow sync.WaitGroup
		for range maxScrapes {
			slow.Go(func() { scrape() })
		}
		synctest.Wait()
		whileFull := scrape()
		close(release)
		slow.Wait()
		if after := scrape(); whileFull != http.StatusServiceUnavailable || after != http.StatusOK {
			t.Errorf("got %d, and then %d", whileFull, after)
		}
	})
}
