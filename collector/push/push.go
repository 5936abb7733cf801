// Package push sends a registry's series to a receiver, as text or as Prometheus's remote write.
package push

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/version"

	"github.com/llmload/llmload/internal/origin"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/internal/throttle"
)

const (
	failureReminder = 10 * time.Minute
	minTimeout      = 5 * time.Second
	maxTimeout      = 30 * time.Second
	maxErrBytes     = 400
	maxAnswerBytes  = 64 << 10
)

// Pusher sends a registry's series to a receiver. Text has no times, so a push of it that fails is
// lost, and the next one carries the counters on. Remote write is held, and sent when the receiver is back.
type Pusher struct {
	address  *url.URL
	interval time.Duration
	remote   bool
	header   http.Header
	client   *http.Client
	labels   []*dto.LabelPair
	secrets  []string
	source   prometheus.Gatherer
	log      *slog.Logger

	pushing  sync.Mutex // keeps pushes in order, and guards the rest
	backlog  backlog
	gathered time.Time
}

// New checks c and sends nothing yet.
func New(c Config, source prometheus.Gatherer, log *slog.Logger) (*Pusher, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	address, _ := c.address() // Validate has passed it.
	p := &Pusher{
		address:  address,
		interval: c.Interval,
		remote:   c.RemoteWrite,
		header:   protocolHeader(c.RemoteWrite),
		client:   &http.Client{CheckRedirect: origin.Keep},
		labels:   addedLabels(c.Labels),
		secrets:  secret.InURL(address),
		source:   source,
		log:      log.With("url", secret.SafeURL(address.String())),
	}
	for name, value := range c.Headers {
		p.header.Set(name, string(value))
		p.secrets = append(p.secrets, secret.InHeader(string(value))...)
	}
	// VictoriaMetrics takes the same path under its /api/.
	if strings.Contains(address.Path, "/metrics/job") && !strings.Contains(address.Path, "/api/") {
		p.log.Warn("This looks like a Pushgateway, which serves the last push for ever; " +
			"push and scrape it at least every 30s, or the rules cannot tell when llmload has died")
	}
	return p, nil
}

func protocolHeader(remoteWrite bool) http.Header {
	header := make(http.Header)
	header.Set("User-Agent", "llmload/"+version.Version)
	if remoteWrite {
		header.Set("Content-Type", "application/x-protobuf")
		header.Set("Content-Encoding", "snappy")
		header.Set("X-Prometheus-Remote-Write-Version", "0.1.0")
	} else {
		header.Set("Content-Type", "text/plain")
		header.Set("Content-Encoding", "gzip")
	}
	return header
}

// Run pushes at once and then at each interval, until ctx is done.
func (p *Pusher) Run(ctx context.Context) {
	ticker := time.NewTicker(p.interval)
	defer ticker.Stop()
	failures := throttle.Every(failureReminder)
	for {
		err := p.Flush(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			if times, due := failures.Due(""); due {
				p.log.Warn("Cannot push metrics", "err", err, "failures", times)
			}
		case failures.Recovered(0):
			p.log.Info("Pushing metrics works again")
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// Flush pushes once. At shutdown, call it after Run's context is done.
func (p *Pusher) Flush(ctx context.Context) error {
	p.pushing.Lock()
	defer p.pushing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, min(max(p.interval, minTimeout), maxTimeout))
	defer cancel()
	if err := p.push(ctx); err != nil {
		return errors.New(text.OneLine(secret.Scrub(err.Error(), p.secrets...), maxErrBytes))
	}
	return nil
}

func (p *Pusher) push(ctx context.Context) error {
	families, err := p.gather()
	if err != nil {
		return err
	}
	if p.remote {
		return p.writeRemote(ctx, families)
	}
	return p.writeText(ctx, families)
}

func (p *Pusher) writeRemote(ctx context.Context, families []*dto.MetricFamily) error {
	now := time.Now()
	bodies, err := encodeWrites(families, p.gathered, now)
	if err != nil {
		return err
	}
	p.gathered = now
	dropped := p.backlog.add(bodies, now)
	err = p.backlog.drain(func(body []byte) error { return p.send(ctx, body) })
	if dropped > 0 {
		return errors.Join(errors.New("the oldest samples that were held for the receiver have been dropped"), err)
	}
	return err
}

func (p *Pusher) writeText(ctx context.Context, families []*dto.MetricFamily) error {
	var page bytes.Buffer
	packer := gzip.NewWriter(&page)
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(packer, family); err != nil {
			return fmt.Errorf("writing %s to push: %w", family.GetName(), err)
		}
	}
	if err := packer.Close(); err != nil {
		return err
	}
	return p.send(ctx, page.Bytes())
}

func (p *Pusher) send(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.address.String(), bytes.NewReader(body))
	if err != nil {
		return secret.WithoutURL(err)
	}
	request.Header = p.header.Clone()
	response, err := p.client.Do(request)
	if err != nil {
		return secret.WithoutURL(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if response.StatusCode/100 == 2 {
		return nil
	}
	if moved, err := response.Location(); err == nil {
		to := secret.SafeURL(moved.String())
		return fmt.Errorf("%s: the receiver has moved to %s; push to that address", response.Status, to)
	}
	err = fmt.Errorf("%s: %s", response.Status, answer)
	if isRefusal(response.StatusCode, answer) {
		return refusedError{err}
	}
	return err
}

func isRefusal(status int, answer []byte) bool {
	if status/100 == 4 && status != http.StatusTooManyRequests {
		return true
	}
	// Prometheus 2 refuses native histograms with a 500 unless they are turned on.
	return bytes.Contains(answer, []byte("native histograms are disabled"))
}
