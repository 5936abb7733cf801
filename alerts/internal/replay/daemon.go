package main

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"golang.org/x/time/rate"

	"github.com/llmload/llmload/alerts/internal/ruler"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
)

const (
	target = "replay"
	// These are the defaults of server_metrics.interval, and of Prometheus's scrape_interval.
	serverInterval, prometheusInterval = 15 * time.Second, time.Minute
)

// daemon is llmload's collector, with a recording in place of its engine and its servers, and a store for its
// Prometheus.
type daemon struct {
	sent     int
	traffic  *collector.Traffic
	replicas map[string]*replica

	store               *ruler.Store
	rules               []ruler.Rule
	stored              map[seriesKey][]*ruler.Series
	now, began, scraped time.Duration
}

type seriesKey struct {
	desc   *prometheus.Desc
	labels string
}

type replica struct {
	recorder  loadgen.Recorder
	allowance *rate.Limiter
	asked     bool
	page      *line
	loads     []collector.Load
}

func clock(at time.Duration) time.Time { return time.Unix(0, 0).Add(at) }

func newDaemon(rules []ruler.Rule) *daemon {
	d := &daemon{store: ruler.NewStore(), rules: rules, stored: make(map[seriesKey][]*ruler.Series), scraped: -1}
	d.restart()
	return d
}

func (d *daemon) restart() {
	for _, all := range d.store.ByName {
		for _, series := range all {
			series.Add(max(d.now, d.scraped+time.Millisecond), ruler.Stale)
		}
	}
	d.traffic, d.replicas = collector.New(collector.HistogramConfig{Classic: true}), make(map[string]*replica)
	d.traffic.MeasureWork(d)
}

func (d *daemon) replica(name string) *replica {
	if d.replicas[name] == nil {
		flow := loadgen.Flow{
			Target:   target,
			Model:    "model",
			Profile:  "default",
			Replica:  name,
			Hash:     "0",
			Streamed: true,
		}
		d.replicas[name] = &replica{recorder: d.traffic.Open(flow), allowance: scrape.NewAllowance(serverInterval)}
	}
	return d.replicas[name]
}

func (d *daemon) AskLoad(_, name string) {
	r := d.replica(name)
	r.asked = r.page != nil && r.allowance.AllowN(clock(d.now), 1)
}

func (d *daemon) LoadNear(_, name string, at time.Time) *collector.Load {
	if loads := d.replica(name).loads; len(loads) > 0 {
		nearer := func(a, b collector.Load) int {
			return cmp.Compare(a.At.Sub(at).Abs(), b.At.Sub(at).Abs())
		}
		return new(slices.MinFunc(loads, nearer))
	}
	return nil
}

// offerScrape takes a recorded scrape only if the daemon would have made one.
func (d *daemon) offerScrape(l *line) {
	const kept = 8
	r := d.replica(l.Replica)
	if !r.asked && r.page != nil && seconds(l.At-r.page.At) < serverInterval {
		return
	}
	load := collector.Load{
		At:           clock(d.now),
		Running:      *l.Running,
		Waiting:      l.Waiting,
		KVCacheUsage: *cmp.Or(l.KVCacheUsage, new(-1.0)),
		Speculative:  l.Speculative,
	}
	r.asked, r.page, r.loads = false, l, append(r.loads[max(0, len(r.loads)-kept+1):], load)
}

// advance lets Prometheus make the scrapes that are due.
func (d *daemon) advance(to time.Duration) {
	if d.scraped < 0 {
		d.began = max(0, to.Truncate(prometheusInterval))
		d.scraped = d.began
	}
	for d.scraped+prometheusInterval <= to {
		d.scraped += prometheusInterval
		d.scrape()
	}
	d.now = to
}

func (d *daemon) scrape() {
	metrics := make(chan prometheus.Metric, 1024)
	go func() {
		d.traffic.Collect(metrics)
		close(metrics)
	}()
	for metric := range metrics {
		d.keep(metric)
	}
	d.store.Named(catalog.TargetReplicas.Name, "target", target).Add(d.scraped, float64(len(d.replicas)))
	for name, r := range d.replicas {
		if r.page != nil {
			promptTokens := d.store.Named(catalog.ServerPromptTokens.Name, "target", target, "replica", name)
			promptTokens.Add(d.scraped, r.page.PromptTokensTotal)
			outputTokens := d.store.Named(catalog.ServerOutputTokens.Name, "target", target, "replica", name)
			outputTokens.Add(d.scraped, r.page.OutputTokensTotal)
		}
	}
}

// keep stores those series of a metric that a rule reads.
func (d *daemon) keep(metric prometheus.Metric) {
	var read dto.Metric
	_ = metric.Write(&read) // the collector's own series always can
	key, values := seriesKey{desc: metric.Desc()}, []float64{read.GetCounter().GetValue() + read.GetGauge().GetValue()}
	for _, pair := range read.GetLabel() {
		key.labels += "\x00" + pair.GetValue()
	}
	if h := read.GetHistogram(); h != nil {
		values = []float64{h.GetSampleSum(), float64(h.GetSampleCount()), float64(h.GetSampleCount())}
		for _, bucket := range h.GetBucket() {
			values = append(values, float64(bucket.GetCumulativeCount()))
		}
	}
	if s := read.GetSummary(); s != nil {
		values = []float64{s.GetSampleSum(), float64(s.GetSampleCount()), ruler.Stale}
		for _, median := range s.GetQuantile() {
			values[2] = median.GetValue()
		}
	}
	if _, known := d.stored[key]; !known {
		d.stored[key] = d.seriesOf(metric.Desc(), &read)
	}
	for i, series := range d.stored[key] {
		if series != nil {
			series.Add(d.scraped, values[i])
		}
	}
}

// seriesOf is in the order of keep's values, with nil for a series that no rule reads.
func (d *daemon) seriesOf(desc *prometheus.Desc, read *dto.Metric) (all []*ruler.Series) {
	metrics := catalog.All()
	name := metrics[slices.IndexFunc(metrics, func(m *catalog.Metric) bool {
		return prometheus.NewDesc(m.Name, m.Help, nil, nil).String() == desc.String()
	})].Name
	add := func(suffix string, pairs ...string) {
		for _, pair := range read.GetLabel() {
			pairs = append(pairs, pair.GetName(), pair.GetValue())
		}
		all = append(all, nil)
		if slices.ContainsFunc(d.rules, func(r ruler.Rule) bool { return r.Uses(name + suffix) }) {
			all[len(all)-1] = d.store.Named(name+suffix, pairs...)
		}
	}
	if read.GetHistogram() == nil && read.GetSummary() == nil {
		add("")
		return all
	}
	add("_sum")
	add("_count")
	if read.GetSummary() != nil {
		add("", "quantile", "0.5")
		return all
	}
	add("_bucket", "le", "+Inf")
	for _, bucket := range read.GetHistogram().GetBucket() {
		add("_bucket", "le", strconv.FormatFloat(bucket.GetUpperBound(), 'g', -1, 64))
	}
	return all
}
