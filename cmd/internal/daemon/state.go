package daemon

import (
	"maps"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/internal/catalog"
)

// stateCollector exports the daemon's own state. It is unchecked, since targets bring their own labels.
type stateCollector struct {
	*Daemon
}

func (stateCollector) Describe(chan<- *prometheus.Desc) {}

func (c stateCollector) Collect(out chan<- prometheus.Metric) {
	for _, metric := range c.readings() {
		out <- metric
	}
}

func (c stateCollector) readings() []prometheus.Metric {
	c.mu.Lock()
	defer c.mu.Unlock()
	metrics := []prometheus.Metric{
		reading(catalog.Paused, oneIf(c.engine.Paused()), nil),
		reading(catalog.FrozenSeconds, c.engine.Frozen().Seconds(), nil),
	}
	if c.loadedAt.IsZero() {
		return metrics
	}
	metrics = append(metrics,
		reading(catalog.ReloadSuccessful, oneIf(c.reloadErr == nil), nil),
		reading(catalog.ReloadTimestamp, float64(c.loadedAt.UnixMilli())/1e3, nil),
	)
	for name, t := range c.targets {
		labels := prometheus.Labels{"target": name}
		maps.Copy(labels, t.Labels)
		metrics = append(metrics, reading(catalog.TargetReplicas, float64(len(t.replicas)), labels))
		if t.watcher != nil {
			metrics = append(metrics, reading(catalog.DiscoveryErrors, float64(t.pastErrors+t.watcher.Errors()), labels))
		}
	}
	return metrics
}

func reading(metric *catalog.Metric, value float64, labels prometheus.Labels) prometheus.Metric {
	kind := prometheus.GaugeValue
	if metric.Type == catalog.Counter {
		kind = prometheus.CounterValue
	}
	return prometheus.MustNewConstMetric(prometheus.NewDesc(metric.Name, metric.Help, nil, labels), kind, value)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
