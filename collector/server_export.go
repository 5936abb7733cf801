package collector

import (
	"cmp"
	"slices"
	"strconv"

	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/internal/catalog"
)

type serverReading struct {
	// server has the settings of now, which may be newer than the reading's.
	server  *scrape.Server
	reading *scrape.Reading
	kept    *keptServer
}

// exposition is one collection of server metrics. A registry fails as a whole if two series of a
// name differ in type or help, or if a name is also part of a histogram, so the first use of a name
// decides for all.
type exposition struct {
	out      sink
	families map[string]*exposedFamily // by the name of each of the family's samples
	buckets  bool
}

type exposedFamily struct {
	*family
	kind enginepage.Kind
}

var typesByKind = map[enginepage.Kind]dto.MetricType{
	enginepage.Untyped:   dto.MetricType_UNTYPED,
	enginepage.Gauge:     dto.MetricType_GAUGE,
	enginepage.Counter:   dto.MetricType_COUNTER,
	enginepage.Histogram: dto.MetricType_HISTOGRAM,
	enginepage.Summary:   dto.MetricType_SUMMARY,
}

func exportReadings(readings []serverReading, totals []fleetTotal, out sink) {
	e := exposition{out: out, families: make(map[string]*exposedFamily)}
	e.buckets = slices.ContainsFunc(readings, func(r serverReading) bool {
		return r.reading.Status == scrape.Up && r.reading.Server.KeepsBuckets()
	})
	for _, r := range readings {
		own := labelPairs(nil, ownLabels(r.server))
		e.flag(catalog.ServerUp, own, r.reading.Status == scrape.Up)
		e.flag(catalog.ServerMixedReplicas, own, r.reading.Mixed)
		if r.reading.Status != scrape.Up || r.reading.Mixed {
			continue
		}
		e.startTime(r)
		e.stable(r, own)
		if r.server.Config.Passthrough {
			e.passthrough(r.reading.Page.Passthrough, own)
		}
	}
	for _, total := range totals {
		family := e.family(total.metric.Name, total.metric.Help, e.kindOf(total.metric))
		e.send(family, total.labels, &enginepage.Series{Value: total.sum, Count: total.count})
	}
}

func ownLabels(s *scrape.Server) []enginepage.Label {
	labels := []enginepage.Label{{Name: "target", Value: s.Target}}
	if s.Replica != "" {
		labels = append(labels, enginepage.Label{Name: "replica", Value: s.Replica})
	}
	for name, value := range s.Labels {
		if value != "" && !slices.Contains(catalog.ServerRunning.Labels, name) {
			labels = append(labels, enginepage.Label{Name: name, Value: value})
		}
	}
	return labels
}

// family returns nil if name cannot be used with this type.
func (e *exposition) family(name, help string, kind enginepage.Kind) *exposedFamily {
	if known := e.families[name]; known != nil && known.name == name && known.kind == kind {
		return known
	}
	if slices.ContainsFunc(kind.Suffixes(), func(suffix string) bool { return e.families[name+suffix] != nil }) {
		return nil
	}
	help = cmp.Or(help, "Passed through from the server.")
	family := &exposedFamily{family: newFamily(name, help, typesByKind[kind]), kind: kind}
	for _, suffix := range kind.Suffixes() {
		e.families[name+suffix] = family
	}
	return family
}

func (e *exposition) flag(metric *catalog.Metric, labels []*dto.LabelPair, set bool) {
	value := 0.0
	if set {
		value = 1
	}
	e.gauge(metric, labels, value)
}

func (e *exposition) gauge(metric *catalog.Metric, labels []*dto.LabelPair, value float64) {
	series := &enginepage.Series{Value: value}
	e.send(e.family(metric.Name, metric.Help, enginepage.Gauge), labels, series)
}

func (e *exposition) startTime(r serverReading) {
	started, err := strconv.ParseFloat(r.reading.Page.Started, 64)
	if err != nil {
		return
	}
	// A target's own label of that name gives way.
	version := enginepage.Label{Name: "engine_version", Value: r.reading.Version}
	labels := slices.DeleteFunc(ownLabels(r.server), func(l enginepage.Label) bool { return l.Name == version.Name })
	e.gauge(catalog.ServerStartTime, labelPairs(nil, append(labels, version)), started)
}

func (e *exposition) stable(r serverReading, own []*dto.LabelPair) {
	// Most servers have one model and one engine, so one list of labels serves all their series.
	var labels []enginepage.Label
	pairs := own
	for _, stable := range r.reading.Page.Stable {
		if isAddedUp(r.server, stable.Metric) {
			continue
		}
		family := e.family(stable.Metric.Name, stable.Metric.Help, e.kindOf(stable.Metric))
		for i := range stable.Series {
			if series := &stable.Series[i]; !slices.Equal(labels, series.Labels) {
				labels, pairs = series.Labels, labelPairs(own, series.Labels)
			}
			e.send(family, pairs, &stable.Series[i])
		}
	}
}

func (e *exposition) kindOf(metric *catalog.Metric) enginepage.Kind {
	switch {
	case metric.Type == catalog.Gauge:
		return enginepage.Gauge
	case metric.Type == catalog.Counter:
		return enginepage.Counter
	case e.buckets:
		return enginepage.Histogram
	default:
		// A histogram without buckets would still cost a series for le="+Inf".
		return enginepage.Summary
	}
}

func (e *exposition) passthrough(families []enginepage.Family, own []*dto.LabelPair) {
	for _, theirs := range families {
		family := e.family(theirs.Name, theirs.Help, theirs.Kind)
		if family == nil {
			continue
		}
		sent := make(map[string]bool, len(theirs.Series))
		for i := range theirs.Series {
			labels := clearOf(own, theirs.Series[i].Labels)
			if key := enginepage.Key(labels); !sent[key] {
				sent[key] = true
				e.send(family, labelPairs(own, labels), &theirs.Series[i])
			}
		}
	}
}

// clearOf renames a server's labels that collide with llmload's own, as Prometheus would.
func clearOf(own []*dto.LabelPair, theirs []enginepage.Label) []enginepage.Label {
	reserved := func(name string) bool {
		return name == "replica" || name == "job" || name == "instance" ||
			slices.ContainsFunc(own, func(pair *dto.LabelPair) bool { return pair.GetName() == name })
	}
	labels := slices.Clone(theirs)
	taken := func(name string) bool {
		return slices.ContainsFunc(labels, func(label enginepage.Label) bool { return label.Name == name })
	}
	for i, label := range labels {
		if !reserved(label.Name) {
			continue
		}
		name := label.Name
		for reserved(name) || taken(name) {
			name = "exported_" + name
		}
		labels[i].Name = name
	}
	enginepage.SortLabels(labels)
	return labels
}

func labelPairs(own []*dto.LabelPair, more []enginepage.Label) []*dto.LabelPair {
	pairs := append(make([]*dto.LabelPair, 0, len(own)+len(more)), own...)
	for _, label := range more {
		pairs = append(pairs, pairOf(label.Name, label.Value))
	}
	slices.SortFunc(pairs, byName)
	return pairs
}

func (e *exposition) send(family *exposedFamily, labels []*dto.LabelPair, series *enginepage.Series) {
	e.out(family.family, sample{labels: labels, value: series.Value, distribution: distributionOf(series, family.kind)})
}

// distributionOf is nil for a kind that has one value.
func distributionOf(series *enginepage.Series, kind enginepage.Kind) *dto.Metric {
	switch kind {
	case enginepage.Histogram:
		histogram := &dto.Histogram{SampleSum: new(series.Value), SampleCount: new(uint64(series.Count))}
		for _, point := range series.Points {
			histogram.Bucket = append(histogram.Bucket, &dto.Bucket{
				UpperBound:      new(point.At),
				CumulativeCount: new(uint64(point.Value)),
			})
		}
		return &dto.Metric{Histogram: histogram}
	case enginepage.Summary:
		summary := &dto.Summary{SampleSum: new(series.Value), SampleCount: new(uint64(series.Count))}
		for _, point := range series.Points {
			summary.Quantile = append(summary.Quantile, &dto.Quantile{Quantile: new(point.At), Value: new(point.Value)})
		}
		return &dto.Metric{Summary: summary}
	default:
		return nil
	}
}
