package collector

import (
	"bytes"
	"context"
	"encoding/base64"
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

	"github.com/VictoriaMetrics/metrics"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/net/http/httpguts"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/secret"
)

const (
	minPushInterval = 100 * time.Millisecond
	minPushTimeout  = 5 * time.Second
	maxPushTimeout  = 30 * time.Second
	maxPushErrBytes = 400
)

// PushConfig says where to push metrics, in Prometheus's text format.
type PushConfig struct {
	URL      string
	Interval time.Duration
	Headers  map[string]config.Secret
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

// Pusher sends a registry's series to a receiver. It keeps no queue: a push that fails is lost, and
// the next one carries the counters on.
type Pusher struct {
	address  *url.URL
	interval time.Duration
	options  metrics.PushOptions
	labels   []*dto.LabelPair
	secrets  []string
	source   prometheus.Gatherer
	log      *slog.Logger

	pushing sync.Mutex // keeps pushes in order
}

// NewPusher checks c and sends nothing yet.
func NewPusher(c PushConfig, source prometheus.Gatherer, log *slog.Logger) (*Pusher, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	address, _ := parseHTTPURL(c.URL)
	p := &Pusher{address: address, interval: c.Interval, source: source, log: log.With("url", withoutSecrets(address)), secrets: pushSecrets(c, address)}
	p.options.Method = http.MethodPost
	for name, value := range c.Headers {
		p.options.Headers = append(p.options.Headers, name+": "+string(value))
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
	var failures failureLog
	for {
		switch err := p.Flush(ctx); {
		case ctx.Err() != nil:
			return
		case err != nil:
			failures.failed(p.log, "Cannot push metrics", err)
		default:
			failures.recovered(p.log, "Pushing metrics works again")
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
	page, err := p.render()
	if err != nil {
		return err
	}
	err = metrics.PushMetricsExt(ctx, p.address.String(), func(w io.Writer) { _, _ = page.WriteTo(w) }, &p.options)
	if err != nil {
		return errors.New(p.redact(err.Error()))
	}
	// The library reports a cancelled push as done.
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return nil
}

// render adds the labels itself: the library's own way would repeat one that a target already has.
func (p *Pusher) render() (*bytes.Buffer, error) {
	families, err := p.source.Gather()
	if err != nil && len(families) == 0 {
		return nil, fmt.Errorf("gathering metrics to push: %w", err)
	}
	var page bytes.Buffer
	for _, family := range append(families, upFamily()) {
		for _, metric := range family.GetMetric() {
			metric.Label = p.withLabels(metric.GetLabel())
		}
		if _, err := expfmt.MetricFamilyToText(&page, family); err != nil {
			return nil, fmt.Errorf("writing %s to push: %w", family.GetName(), err)
		}
	}
	return &page, nil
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

// pushSecrets lists the text that an error must not repeat. The library's errors hold
// the URL and the receiver's whole answer, which may quote a header.
func pushSecrets(c PushConfig, address *url.URL) []string {
	secrets := []string{address.RawQuery}
	for _, values := range address.Query() {
		secrets = append(secrets, values...)
	}
	if user := address.User; user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		secrets = append(secrets, user.Username(), url.User(user.Username()).String(), password, basic)
	}
	for _, value := range c.Headers {
		words := strings.Fields(string(value))
		secrets = append(secrets, words[max(0, len(words)-1):]...)
		secrets = append(secrets, string(value))
	}
	return secrets
}

func (p *Pusher) redact(message string) string {
	message = secret.Redact(message, p.secrets)
	return strings.ToValidUTF8(message[:min(len(message), maxPushErrBytes)], "")
}
