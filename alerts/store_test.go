package alerts

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
	"github.com/prometheus/prometheus/tsdb/chunks"
	"github.com/prometheus/prometheus/util/annotations"
)

// store keeps series in plain slices, by name. Months of samples load and scan far faster than in a TSDB.
type store struct {
	storage.LabelQuerier
	byName map[string][]*series
}

func newStore() *store { return &store{byName: make(map[string][]*series)} }

// series finds or adds the series with these labels.
func (s *store) series(set labels.Labels) *series {
	name := set.Get("__name__")
	for _, known := range s.byName[name] {
		if labels.Equal(known.set, set) {
			return known
		}
	}
	added := &series{set: set}
	s.byName[name] = append(s.byName[name], added)
	return added
}

func (s *store) named(name string, pairs ...string) *series {
	return s.series(labels.FromStrings(slices.Concat([]string{"__name__", name}, pairs)...))
}

func (s *store) names() []string { return slices.Sorted(maps.Keys(s.byName)) }

func (s *store) Querier(_, _ int64) (storage.Querier, error) { return s, nil }

func (s *store) Close() error { return nil }

func (s *store) Select(_ context.Context, _ bool, _ *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	name := matchers[slices.IndexFunc(matchers, func(m *labels.Matcher) bool { return m.Name == "__name__" })].Value
	found := &seriesSet{}
	for _, candidate := range s.byName[name] {
		if !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches(candidate.set.Get(m.Name)) }) {
			found.rest = append(found.rest, candidate)
		}
	}
	return found
}

type seriesSet struct {
	current *series
	rest    []*series
}

func (s *seriesSet) Next() bool {
	if len(s.rest) == 0 {
		return false
	}
	s.current, s.rest = s.rest[0], s.rest[1:]
	return true
}

func (s *seriesSet) At() storage.Series              { return s.current }
func (*seriesSet) Err() error                        { return nil }
func (*seriesSet) Warnings() annotations.Annotations { return nil }

// series has either floats or histograms.
type series struct {
	set        labels.Labels
	times      []int64
	floats     []float64
	histograms []*histogram.FloatHistogram
}

func (s *series) add(at time.Duration, value float64) {
	s.times, s.floats = append(s.times, at.Milliseconds()), append(s.floats, value)
}

func (s *series) addHistogram(at time.Duration, h *histogram.FloatHistogram) {
	s.times, s.histograms = append(s.times, at.Milliseconds()), append(s.histograms, h)
}

func (s *series) Labels() labels.Labels { return s.set }

func (s *series) Iterator(chunkenc.Iterator) chunkenc.Iterator {
	return storage.NewListSeriesIterator(&cursor{series: s})
}

// cursor is both the list and the sample last taken from it, so that a scan of floats allocates nothing.
type cursor struct {
	*series
	i int
}

func (c *cursor) Len() int                      { return len(c.times) }
func (c *cursor) Get(i int) chunks.Sample       { c.i = i; return c }
func (c *cursor) Copy() chunks.Sample           { return new(*c) }
func (c *cursor) T() int64                      { return c.times[c.i] }
func (*cursor) ST() int64                       { return 0 }
func (c *cursor) F() float64                    { return c.floats[c.i] }
func (*cursor) H() *histogram.Histogram         { return nil }
func (c *cursor) FH() *histogram.FloatHistogram { return c.histograms[c.i].Copy() }

func (c *cursor) Type() chunkenc.ValueType {
	if c.histograms != nil {
		return chunkenc.ValFloatHistogram
	}
	return chunkenc.ValFloat
}
