package collector

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/common/version"
	"golang.org/x/net/http/httpguts"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/origin"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/internal/throttle"
)

const (
	minPushInterval    = 100 * time.Millisecond
	minPushTimeout     = 5 * time.Second
	maxPushTimeout     = 30 * time.Second
	maxPushErrBytes    = 400
	maxPushAnswerBytes = 64 << 10
)

// PushConfig says where to push metrics.
type PushConfig struct {
	// RemoteWrite sends Prometheus's remote write, in place of its text format.
	RemoteWrite bool
	URL         string
	Interval    time.Duration
	Headers     map[string]config.Secret
	// Labels are added to each series that lacks them. job defaults to llmload and instance to the
	// host's name; an empty value leaves a label out.
	Labels map[string]string
}

// Validate reports the first fault, without any secret.
func (c PushConfig) Validate() error {
	if _, err := parseHTTPURL(c.URL); err != nil {
		return fmt.Errorf("the push URL is %w", err)
	}
	if c.Interval < minPushInterval {
		return fmt.Errorf("the push interval, %s, is below the least, %s", c.Interval, minPushInterval)
	}
	for name, value := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(string(value)) {
			return errors.New("a push header has a character that HTTP does not allow; write it as Name: value")
		}
	}
	for name, value := range c.Labels {
		if !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, "__") || !utf8.ValidString(value) {
			return fmt.Errorf("the push label %q is not a valid label", name)
		}
		ours := slices.ContainsFunc(catalog.All(), func(metric *catalog.Metric) bool {
			return metric != catalog.BuildInfo && slices.Contains(metric.Labels, name)
		})
		if ours || name == model.BucketLabel || name == model.QuantileLabel {
			return fmt.Errorf("the push label %q is one of llmload's own; choose another name", name)
		}
	}
	return nil
}

// Pusher sends a registry's series to a receiver. Text has no times, so a push of it that fails is
// lost, and the next one carries the counters on. Remote write is held, and sent when the receiver is back.
type Pusher struct {
	address  *url.URL
	interval time.Duration
	header   http.Header
	client   *http.Client
	labels   []*dto.LabelPair
	secrets  []string
	source   prometheus.Gatherer
	log      *slog.Logger

	remote bool

	pushing  sync.Mutex // keeps pushes in order, and guards the rest
	backlog  backlog
	gathered time.Time
}

// NewPusher checks c and sends nothing yet.
func NewPusher(c PushConfig, source prometheus.Gatherer, log *slog.Logger) (*Pusher, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	address, _ := parseHTTPURL(c.URL)
	p := &Pusher{address: address, interval: c.Interval, source: source, log: log.With("url", secret.SafeURL(address.String())), secrets: secret.InURL(address)}
	p.client = &http.Client{CheckRedirect: origin.Keep}
	p.header = http.Header{"Content-Type": {"text/plain"}, "Content-Encoding": {"gzip"}}
	if p.remote = c.RemoteWrite; p.remote {
		p.header = http.Header{"Content-Type": {"application/x-protobuf"}, "Content-Encoding": {"snappy"}, "X-Prometheus-Remote-Write-Version": {"0.1.0"}}
	}
	p.header.Set("User-Agent", "llmload/"+version.Version)
	for name, value := range c.Headers {
		p.header.Set(name, string(value))
		p.secrets = append(p.secrets, secret.InHeader(string(value))...)
	}
	// VictoriaMetrics takes the same path under its /api/.
	if strings.Contains(address.Path, "/metrics/job") && !strings.Contains(address.Path, "/api/") {
		p.log.Warn("This looks like a Pushgateway, which serves the last push for ever; push and scrape it at least every 30s, or the rules cannot tell when llmload has died")
	}
	host, _ := os.Hostname()
	labels := map[string]string{"job": "llmload", "instance": host}
	maps.Copy(labels, c.Labels)
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if value := labels[name]; value != "" {
			p.labels = append(p.labels, &dto.LabelPair{Name: &name, Value: &value})
		}
	}
	return p, nil
}

// Run pushes at once and then at each interval, until ctx is done.
func (p *Pusher) Run(ctx context.Context) {
	ticker := time.NewTicker(p.interval)
	defer ticker.Stop()
	failures := throttle.Every(failureReminder)
	for {
		switch err := p.Flush(ctx); {
		case ctx.Err() != nil:
			return
		case err != nil:
			logFailure(failures, p.log, "Cannot push metrics", err)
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
	ctx, cancel := context.WithTimeout(ctx, min(max(p.interval, minPushTimeout), maxPushTimeout))
	defer cancel()
	families, err := p.gather()
	if err == nil && p.remote {
		err = p.write(ctx, families)
	} else if err == nil {
		err = p.post(ctx, families)
	}
	if err != nil {
		return errors.New(text.OneLine(secret.Scrub(err.Error(), p.secrets...), maxPushErrBytes))
	}
	return nil
}

func (p *Pusher) write(ctx context.Context, families []*dto.MetricFamily) error {
	now := time.Now()
	bodies, err := encodeWrites(families, p.gathered, now)
	if err != nil {
		return err
	}
	p.gathered = now
	dropped := p.backlog.add(bodies, now)
	if err = p.backlog.drain(func(body []byte) error { return p.send(ctx, body) }); dropped > 0 {
		return errors.Join(errors.New("the oldest samples that were held for the receiver have been dropped"), err)
	}
	return err
}

func (p *Pusher) post(ctx context.Context, families []*dto.MetricFamily) error {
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
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxPushAnswerBytes))
	if response.StatusCode/100 == 2 {
		return nil
	}
	if moved, err := response.Location(); err == nil {
		return fmt.Errorf("%s: the receiver has moved to %s; push to that address", response.Status, secret.SafeURL(moved.String()))
	}
	err = fmt.Errorf("%s: %s", response.Status, answer)
	// Prometheus 2 refuses native histograms with a 500 unless they are turned on.
	if status := response.StatusCode; status/100 == 4 && status != http.StatusTooManyRequests || bytes.Contains(answer, []byte("native histograms are disabled")) {
		return refusedError{err}
	}
	return err
}

func (p *Pusher) gather() ([]*dto.MetricFamily, error) {
	families, err := p.source.Gather()
	if err != nil && len(families) == 0 {
		return nil, fmt.Errorf("gathering metrics to push: %w", err)
	}
	families = append(families, upFamily())
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			metric.Label = p.withLabels(metric.GetLabel())
		}
	}
	return families, nil
}

// upFamily stands in for the series that a scrape would have added, so that rules work on either.
func upFamily() *dto.MetricFamily {
	return &dto.MetricFamily{Name: new("up"), Type: dto.MetricType_GAUGE.Enum(), Metric: []*dto.Metric{{Gauge: &dto.Gauge{Value: new(1.0)}}}}
}

// withLabels never writes to own, which belongs to a collector.
func (p *Pusher) withLabels(own []*dto.LabelPair) []*dto.LabelPair {
	all := append(make([]*dto.LabelPair, 0, len(own)+len(p.labels)), own...)
	for _, extra := range p.labels {
		switch i := slices.IndexFunc(own, func(pair *dto.LabelPair) bool { return pair.GetName() == extra.GetName() }); {
		case i < 0:
			all = append(all, extra)
		case own[i].GetValue() == "":
			all[i] = extra
		}
	}
	return all
}
