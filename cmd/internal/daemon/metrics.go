package daemon

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/common/expfmt"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/internal/yield"
)

// Each scrape holds a copy of every series until it has been read, so slow readers are few and brief.
const (
	maxScrapes    = 8
	scrapeTimeout = 30 * time.Second
)

// MetricsHandler serves what source gathers, in every exposition format.
func MetricsHandler(source collector.Gatherer, log *slog.Logger) http.Handler {
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed)) // only a bad level is an error
	metrics := compress(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, gatherErr := source.Page()
		format := expfmt.NegotiateAccept(r.Header, expfmt.DefaultOpenMetricsAcceptedFormats()...)
		w.Header().Add("Vary", "Accept")
		w.Header().Set("Content-Type", string(format))
		if err := errors.Join(gatherErr, page.Encode(&yieldingWriter{Writer: w}, format)); err != nil {
			log.Debug("a scrape of /metrics was incomplete", "err", err)
		}
	}))
	scrapes := make(chan struct{}, maxScrapes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case scrapes <- struct{}{}:
			defer func() { <-scrapes }()
		default:
			http.Error(w, "too many scrapes at once; try again later", http.StatusServiceUnavailable)
			return
		}
		control := http.NewResponseController(w)
		if control.SetWriteDeadline(time.Now().Add(scrapeTimeout)) == nil {
			defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
		}
		metrics.ServeHTTP(w, r)
	})
}

// yieldingWriter lets requests go first while a long page is encoded and compressed.
type yieldingWriter struct {
	io.Writer
	work yield.Work
}

func (w *yieldingWriter) Write(text []byte) (written int, err error) {
	// Protobuf comes a family at a time, which may be megabytes.
	for piece := range slices.Chunk(text, 16<<10) {
		n, err := w.Writer.Write(piece)
		if written += n; err != nil {
			return written, err
		}
		w.work.Step()
	}
	return written, nil
}
