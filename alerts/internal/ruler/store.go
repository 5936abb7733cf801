package ruler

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

// Store keeps series in plain slices, by name. Months of samples load and scan far faster than in a TSDB.
type Store struct {
	storage.LabelQuerier
	ByName map[string][]*Series
}

// NewStore returns an empty one.
func NewStore() *Store { return &Store{ByName: make(map[string][]*Series)} }

// Series finds or adds the series with these labels.
func (s *Store) Series(set labels.Labels) *Series {
	name := set.Get("__name__")
	for _, known := range s.ByName[name] {
		if labels.Equal(known.Set, set) {
			return known
		}
	}
	added := &Series{Set: set}
	s.ByName[name] = append(s.ByName[name], added)
	return added
}

// Named is Series for a name and pairs of labels.
func (s *Store) Named(name string, pairs ...string) *Series {
	return s.Series(labels.FromStrings(slices.Concat([]string{"__name__", name}, pairs)...))
}

// Names lists the metrics.
func (s *Store) Names() []string { return slices.Sorted(maps.Keys(s.ByName)) }

// Querier returns the whole store.
func (s *Store) Querier(_, _ int64) (storage.Querier, error) { return s, nil }

// Close does nothing.
func (s *Store) Close() error { return nil }

// Select needs a matcher for the name.
func (s *Store) Select(
	_ context.Context, _ bool, _ *storage.SelectHints, matchers ...*labels.Matcher,
) storage.SeriesSet {
	name := matchers[slices.IndexFunc(matchers, func(m *labels.Matcher) bool { return m.Name == "__name__" })].Value
	found := &seriesSet{}
	for _, candidate := range s.ByName[name] {
		refuses := func(m *labels.Matcher) bool { return !m.Matches(candidate.Set.Get(m.Name)) }
		if !slices.ContainsFunc(matchers, refuses) {
			found.rest = append(found.rest, candidate)
		}
	}
	return found
}

type seriesSet struct {
	current *Series
	rest    []*Series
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

// Series has either floats or histograms.
type Series struct {
	Set        labels.Labels
	Times      []int64
	Floats     []float64
	Histograms []*histogram.FloatHistogram
}

// Add appends a float.
func (s *Series) Add(at time.Duration, value float64) {
	s.Times, s.Floats = append(s.Times, at.Milliseconds()), append(s.Floats, value)
}

// AddHistogram appends a histogram.
func (s *Series) AddHistogram(at time.Duration, h *histogram.FloatHistogram) {
	s.Times, s.Histograms = append(s.Times, at.Milliseconds()), append(s.Histograms, h)
}

// Labels include the name.
func (s *Series) Labels() labels.Labels { return s.Set }

// Iterator starts at the first sample.
func (s *Series) Iterator(chunkenc.Iterator) chunkenc.Iterator {
	return storage.NewListSeriesIterator(&cursor{Series: s})
}

// cursor is both the list and the sample last taken from it, so that a scan of floats allocates nothing.
type cursor struct {
	*Series
	i int
}

func (c *cursor) Len() int                      { return len(c.Times) }
func (c *cursor) Get(i int) chunks.Sample       { c.i = i; return c }
func (c *cursor) Copy() chunks.Sample           { return new(*c) }
func (c *cursor) T() int64                      { return c.Times[c.i] }
func (*cursor) ST() int64                       { return 0 }
func (c *cursor) F() float64                    { return c.Floats[c.i] }
func (*cursor) H() *histogram.Histogram         { return nil }
func (c *cursor) FH() *histogram.FloatHistogram { return c.Histograms[c.i].Copy() }

func (c *cursor) Type() chunkenc.ValueType {
	if c.Histograms != nil {
		return chunkenc.ValFloatHistogram
	}
	return chunkenc.ValFloat
}
