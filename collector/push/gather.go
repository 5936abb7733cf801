package push

import (
	"fmt"
	"slices"

	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/internal/catalog"
)

// The values of catalog.Pushing.
const (
	retired = 0
	pushing = 1
)

// gather adds the series by which the rules know a pusher, and miss it.
func (p *Pusher) gather() ([]*dto.MetricFamily, error) {
	families, err := p.source.Gather()
	if err != nil && len(families) == 0 {
		return nil, fmt.Errorf("gathering metrics to push: %w", err)
	}
	// up stands in for the series that a scrape would have added, so that rules work on either.
	own := []*dto.MetricFamily{gaugeFamily("up", gauge(1)), p.pushingFamily(pushing)}
	for _, family := range families {
		if family.GetName() == catalog.TargetReplicas.Name {
			own = append(own, p.targetsFamily(family))
		}
	}
	return slices.Concat(families, own), nil
}

func (p *Pusher) pushingFamily(value float64) *dto.MetricFamily {
	return gaugeFamily(catalog.Pushing.Name, gauge(value, p.pushedAsLabel()))
}

// targetsFamily has each target's own labels, which the rules may select by.
func (p *Pusher) targetsFamily(replicas *dto.MetricFamily) *dto.MetricFamily {
	var targets []*dto.Metric
	for _, target := range replicas.GetMetric() {
		targets = append(targets, gauge(1, append(slices.Clip(target.GetLabel()), p.pushedAsLabel())...))
	}
	return gaugeFamily(catalog.TargetPushed.Name, targets...)
}

func (p *Pusher) pushedAsLabel() *dto.LabelPair {
	return &dto.LabelPair{Name: new(catalog.PushedAs), Value: &p.pushedAs}
}

func gaugeFamily(name string, metrics ...*dto.Metric) *dto.MetricFamily {
	return &dto.MetricFamily{Name: &name, Type: dto.MetricType_GAUGE.Enum(), Metric: metrics}
}

func gauge(value float64, labels ...*dto.LabelPair) *dto.Metric {
	return &dto.Metric{Label: labels, Gauge: &dto.Gauge{Value: &value}}
}
