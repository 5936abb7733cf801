package enginepage

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// Kind is the type of a family.
type Kind int

// The types of the text format.
const (
	Untyped Kind = iota
	Gauge
	Counter
	Histogram
	Summary
)

var kindsByName = map[string]Kind{"gauge": Gauge, "counter": Counter, "histogram": Histogram, "summary": Summary}

// Suffixes returns what the names of a family's samples add to its name.
func (k Kind) Suffixes() []string {
	switch k {
	case Histogram:
		return []string{"", "_sum", "_count", "_bucket"}
	case Summary:
		return []string{"", "_sum", "_count"}
	default:
		return []string{""}
	}
}

// Family is the series of one name. No two of them have the same labels.
type Family struct {
	Name, Help string
	Kind       Kind
	Series     []Series
}

// Series is one gauge, counter, histogram or summary.
type Series struct {
	Labels []Label // sorted by name; no value is empty
	Value  float64 // the sum of a histogram or summary
	Count  float64
	Points []Point // sorted by At
}

// Label returns the value of a label, or "" if the series lacks it.
func (s Series) Label(name string) string { return valueOf(s.Labels, name) }

// Label is a label's name and value.
type Label struct{ Name, Value string }

// Point is a histogram's cumulative count at a finite edge, or a summary's value at a quantile.
type Point struct{ At, Value float64 }

// Key returns a text that only equal lists of labels share.
func Key(labels []Label) string {
	var key strings.Builder
	for _, label := range labels {
		key.WriteString(label.Name)
		key.WriteByte(0xff)
		key.WriteString(label.Value)
		key.WriteByte(0xff)
	}
	return key.String()
}

// SortLabels puts labels in the order of their names.
func SortLabels(labels []Label) {
	slices.SortFunc(labels, func(a, b Label) int { return strings.Compare(a.Name, b.Name) })
}

// samples is a page parsed without its TYPE lines: every name is an untyped family.
type samples map[string]*dto.MetricFamily

// series assembles the family called name. Of samples with equal labels, the first counts.
func (s samples) series(name string, kind Kind) []Series {
	switch kind {
	case Histogram:
		return s.distributions(name, name+"_bucket", "le")
	case Summary:
		return s.distributions(name, name, "quantile")
	default:
		series, _ := s.scalars(name, "")
		return series
	}
}

func (s samples) scalars(name, without string) (series []Series, places map[string]int) {
	places = make(map[string]int)
	for _, sample := range s[name].GetMetric() {
		labels, _ := labelsOf(sample, without)
		key := Key(labels)
		if _, repeated := places[key]; !repeated {
			places[key] = len(series)
			series = append(series, Series{Labels: labels, Value: sample.GetUntyped().GetValue()})
		}
	}
	return series, places
}

// distributions leaves out a histogram or summary that lacks its sum or a sound count.
func (s samples) distributions(name, pointName, pointLabel string) []Series {
	series, places := s.scalars(name+"_sum", pointLabel)
	for i := range series {
		series[i].Count = math.NaN()
	}
	for _, sample := range slices.Backward(s[name+"_count"].GetMetric()) {
		labels, _ := labelsOf(sample, pointLabel)
		if i, ok := places[Key(labels)]; ok {
			series[i].Count = sample.GetUntyped().GetValue()
		}
	}
	for _, sample := range s[pointName].GetMetric() {
		labels, text := labelsOf(sample, pointLabel)
		i, ok := places[Key(labels)]
		if at, err := strconv.ParseFloat(text, 64); ok && err == nil && !math.IsNaN(at) && !math.IsInf(at, 0) {
			series[i].Points = append(series[i].Points, Point{at, sample.GetUntyped().GetValue()})
		}
	}
	for i := range series {
		series[i].orderPoints(pointLabel == "le")
	}
	return slices.DeleteFunc(series, func(one Series) bool { return !isAmount(one.Count) })
}

// orderPoints sorts the points, and drops all buckets unless they rise towards the count.
func (s *Series) orderPoints(cumulative bool) {
	slices.SortStableFunc(s.Points, func(a, b Point) int { return cmp.Compare(a.At, b.At) })
	s.Points = slices.CompactFunc(s.Points, func(a, b Point) bool { return a.At == b.At })
	if !cumulative {
		return
	}
	below := 0.0
	for _, point := range s.Points {
		if !(point.Value >= below && point.Value <= s.Count) {
			s.Points = nil
			return
		}
		below = point.Value
	}
}

// isAmount reports whether value can be a count, a duration or a share. It is false for NaN.
func isAmount(value float64) bool { return value >= 0 && value <= 1<<53 }

func labelsOf(sample *dto.Metric, without string) (labels []Label, omitted string) {
	labels = make([]Label, 0, len(sample.GetLabel()))
	for _, pair := range sample.GetLabel() {
		switch {
		case pair.GetName() == without:
			omitted = pair.GetValue()
		case pair.GetValue() != "":
			labels = append(labels, Label{pair.GetName(), pair.GetValue()})
		}
	}
	SortLabels(labels)
	return labels, omitted
}
