package enginepage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/llmload/llmload/internal/catalog"
)

// Limits on the series under stable names.
const (
	maxEngines         = 256
	maxEdges           = 128
	maxModelLabelBytes = 256
)

// Stable is the series of one of llmload's server metrics. Their labels are engine and model.
type Stable struct {
	Metric *catalog.Metric
	Series []Series
}

// Total returns the metric for the whole server.
func (s Stable) Total() (total Series) {
	for _, series := range s.Series {
		total.add(series, s.Metric)
	}
	return total
}

func (s samples) stable(engine int, buckets bool) ([]Stable, error) {
	found := make([]Stable, 0, len(aliases))
	for _, row := range aliases {
		series := s.firstFound(engine, row.names[engine], row.metric.Type)
		if len(series) == 0 {
			continue
		}
		for i := range series {
			if !buckets || len(series[i].Points) > maxEdges {
				series[i].Points = nil
			}
		}
		merged, err := byEngine(withoutRepeats(series, row.metric.Type), row.metric)
		if err != nil {
			return nil, err
		}
		found = append(found, Stable{row.metric, merged})
	}
	return found, nil
}

func (s samples) firstFound(engine int, names []string, metricType catalog.Type) []Series {
	for _, name := range names {
		for _, prefix := range engines[engine].prefixes {
			series := s.series(prefix+name, kindsByName[string(metricType)])
			series = slices.DeleteFunc(series, func(one Series) bool {
				return !isAmount(one.Value) || name == waitingByReason && valueOf(one.Labels, "reason") != "capacity"
			})
			if len(series) > 0 {
				return series
			}
		}
	}
	return nil
}

// withoutRepeats keeps the greatest of the series that tell of the same requests: ranks that don't
// report stay at zero.
func withoutRepeats(series []Series, metricType catalog.Type) []Series {
	var kept []Series
	places := make(map[string]int)
	for _, one := range series {
		one.Labels = slices.DeleteFunc(one.Labels, func(label Label) bool { return repeats(label.Name, metricType) })
		key := Key(one.Labels)
		i, repeated := places[key]
		switch {
		case !repeated:
			places[key] = len(kept)
			kept = append(kept, one)
		case cmp.Or(cmp.Compare(one.Count, kept[i].Count), cmp.Compare(one.Value, kept[i].Value)) > 0:
			kept[i] = one
		}
	}
	return kept
}

// byEngine adds up the series that have the same model and engine.
func byEngine(series []Series, metric *catalog.Metric) ([]Series, error) {
	var merged []Series
	places := make(map[string]int)
	for _, one := range series {
		one.Labels = stableLabels(one.Labels)
		key := Key(one.Labels)
		if i, found := places[key]; found {
			merged[i].add(one, metric)
			continue
		}
		if len(merged) == maxEngines {
			return nil, fmt.Errorf("the page has over %d pairs of model and engine", maxEngines)
		}
		if slices.ContainsFunc(one.Labels, func(label Label) bool { return len(label.Value) > maxModelLabelBytes }) {
			return nil, fmt.Errorf("the name of a model or engine is over %d bytes", maxModelLabelBytes)
		}
		places[key] = len(merged)
		merged = append(merged, one)
	}
	return merged, nil
}

func valueOf(labels []Label, name string) string {
	if i := slices.IndexFunc(labels, func(label Label) bool { return label.Name == name }); i >= 0 {
		return labels[i].Value
	}
	return ""
}

func stableLabels(labels []Label) []Label {
	stable := []Label{
		{"engine", cmp.Or(valueOf(labels, "engine"), valueOf(labels, "dp_rank"))},
		{"model", cmp.Or(valueOf(labels, "model_name"), valueOf(labels, "model"))},
	}
	return slices.DeleteFunc(stable, func(label Label) bool { return label.Value == "" })
}

// add takes in another part of the same server. Buckets are kept only at the edges that both have.
func (s *Series) add(part Series, metric *catalog.Metric) {
	if metric == catalog.ServerKVCacheUsage || metric == catalog.ServerAcceptance {
		s.Value = max(s.Value, part.Value)
		return
	}
	s.Value += part.Value
	s.Count += part.Count
	var shared []Point
	for _, point := range s.Points {
		if i := slices.IndexFunc(part.Points, func(other Point) bool { return other.At == point.At }); i >= 0 {
			shared = append(shared, Point{point.At, point.Value + part.Points[i].Value})
		}
	}
	s.Points = shared
}
