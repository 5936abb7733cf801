package push

import (
	"fmt"
	"maps"
	"os"
	"slices"

	dto "github.com/prometheus/client_model/go"
)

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
	return &dto.MetricFamily{
		Name:   new("up"),
		Type:   dto.MetricType_GAUGE.Enum(),
		Metric: []*dto.Metric{{Gauge: &dto.Gauge{Value: new(1.0)}}},
	}
}

// withLabels never writes to own, which belongs to a collector.
func (p *Pusher) withLabels(own []*dto.LabelPair) []*dto.LabelPair {
	all := append(make([]*dto.LabelPair, 0, len(own)+len(p.labels)), own...)
	for _, extra := range p.labels {
		i := slices.IndexFunc(own, func(pair *dto.LabelPair) bool { return pair.GetName() == extra.GetName() })
		switch {
		case i < 0:
			all = append(all, extra)
		case own[i].GetValue() == "":
			all[i] = extra
		}
	}
	return all
}

// addedLabels returns the configured labels and the default ones, in the order of their names.
func addedLabels(configured map[string]string) []*dto.LabelPair {
	host, _ := os.Hostname()
	labels := map[string]string{"job": "llmload", "instance": host}
	maps.Copy(labels, configured)
	var pairs []*dto.LabelPair
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if value := labels[name]; value != "" {
			pairs = append(pairs, &dto.LabelPair{Name: &name, Value: &value})
		}
	}
	return pairs
}
