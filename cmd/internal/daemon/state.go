package daemon

import (
	"maps"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/cmd/internal/fleet"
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
		reading(catalog.Clock, float64(time.Now().UnixMilli())/1e3, nil),
		reading(catalog.FrozenSeconds, c.engine.Frozen().Seconds(), nil),
	}
	if c.loadedAt.IsZero() {
		return metrics
	}
	metrics = append(metrics,
		reading(catalog.ReloadSuccessful, oneIf(c.reloadErr == nil), nil),
		reading(catalog.ReloadTimestamp, float64(c.loadedAt.UnixMilli())/1e3, nil),
	)
	for _, t := range c.fleet.Targets() {
		labels := prometheus.Labels{"target": t.Name}
		maps.Copy(labels, t.Labels)
		metrics = append(metrics, reading(catalog.TargetReplicas, float64(len(t.Replicas)), labels))
		metrics = append(metrics, reading(catalog.TargetPaused, oneIf(!c.engine.PausedUntil(t.Name).IsZero()), labels))
		if t.Backends != "" {
			paired := maps.Clone(labels)
			paired["backends"] = t.Backends
			metrics = append(metrics, reading(catalog.BackendsInfo, 1, paired))
		}
		if t.ScaleToZero {
			metrics = append(metrics, reading(catalog.TargetScalesToZero, 1, labels))
		}
		if t.Discovered || t.AllModels {
			metrics = append(metrics, reading(catalog.DiscoveryErrors, float64(t.DiscoveryErrors), labels))
		}
		if t.Discovered {
			metrics = append(metrics, c.replicaInfo(t, labels)...)
		}
		metrics = append(metrics, unprobedModels(t, labels)...)
	}
	return metrics
}

// unprobedModels are blind spots of the whole target, and so have no profile.
func unprobedModels(t fleet.Target, own prometheus.Labels) (metrics []prometheus.Metric) {
	for _, left := range t.Unprobed {
		labels := maps.Clone(own)
		labels["what"], labels["model"], labels["reason"] = "model", left.Model, string(left.Reason)
		metrics = append(metrics, reading(catalog.Blind, 1, labels))
	}
	return metrics
}

// replicaInfo covers this shard's replicas. A target's own label wins over one that was discovered.
func (c stateCollector) replicaInfo(t fleet.Target, own prometheus.Labels) (metrics []prometheus.Metric) {
	for _, replica := range t.Replicas {
		if c.options.Shard.Owns(t.Name, replica.Name) {
			labels := prometheus.Labels{"replica": replica.Name}
			maps.Copy(labels, replica.LabelMap())
			maps.Copy(labels, own)
			metrics = append(metrics, reading(catalog.ReplicaInfo, 1, labels))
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
