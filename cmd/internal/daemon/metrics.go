package daemon

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Each scrape holds a copy of every series until it has been read, so slow readers are few and brief.
const (
	maxScrapes    = 8
	scrapeTimeout = 30 * time.Second
)

// MetricsHandler serves what source gathers, in every exposition format.
func MetricsHandler(source prometheus.Gatherer, log *slog.Logger) http.Handler {
	// With promhttp's own gzip, a fleet's scrape takes a quarter longer.
	metrics := gzhttp.GzipHandler(promhttp.HandlerFor(source, promhttp.HandlerOpts{
		EnableOpenMetrics: true, MaxRequestsInFlight: maxScrapes, DisableCompression: true,
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if control.SetWriteDeadline(time.Now().Add(scrapeTimeout)) == nil {
			defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
		}
		metrics.ServeHTTP(w, r)
	})
}
