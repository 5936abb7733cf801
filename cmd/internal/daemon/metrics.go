package daemon

import (
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/llmload/llmload/internal/yield"
)

// Each scrape holds a copy of every series until it has been read, so slow readers are few and brief.
const (
	maxScrapes    = 8
	scrapeTimeout = 30 * time.Second
)

// MetricsHandler serves what source gathers, in every exposition format.
func MetricsHandler(source prometheus.Gatherer, log *slog.Logger) http.Handler {
	// With promhttp's own gzip, a fleet's scrape takes a quarter longer.
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed)) // only a bad level is an error
	encode := promhttp.HandlerFor(source, promhttp.HandlerOpts{
		EnableOpenMetrics: true, MaxRequestsInFlight: maxScrapes, DisableCompression: true,
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	})
	metrics := compress(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		encode.ServeHTTP(&yieldingWriter{ResponseWriter: w}, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if control.SetWriteDeadline(time.Now().Add(scrapeTimeout)) == nil {
			defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
		}
		metrics.ServeHTTP(w, r)
	})
}

// yieldingWriter lets requests go first while a long page is encoded and compressed.
type yieldingWriter struct {
	http.ResponseWriter
	work yield.Work
}

func (w *yieldingWriter) Write(text []byte) (written int, err error) {
	// Protobuf comes a family at a time, which may be megabytes.
	for piece := range slices.Chunk(text, 16<<10) {
		n, err := w.ResponseWriter.Write(piece)
		if written += n; err != nil {
			return written, err
		}
		w.work.Step()
	}
	return written, nil
}
