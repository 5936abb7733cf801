package corpus

import (
	"strings"
	"testing"
)

func TestASampleBoundedByMemoryDoesNotFavourShortRows(t *testing.T) {
	short, long := Row{Turns: []Turn{{Text: "a"}}}, Row{Turns: []Turn{{Text: strings.Repeat("a", 64<<10)}}}
	s := newSample(Options{Shuffle: true})
	for range 10_000 {
		s.offer(short)
		s.offer(long)
	}
	rows, longRows := s.rows(), 0
	for _, row := range rows {
		longRows += row.Bytes() / long.Bytes()
	}
	share := float64(longRows) / float64(len(rows))
	if !s.outOfMemory || s.bytes > defaultKeptBytes || longRows < 500 || share < 0.45 || share > 0.55 {
		t.Errorf("kept %d rows in %d bytes, %d of them long", len(rows), s.bytes, longRows)
	}
}

func TestSamplesThatDoNotFitAreRefused(t *testing.T) {
	options, huge := Options{Samples: 200}, Row{Turns: []Turn{{Text: strings.Repeat("a", 8<<20)}}}
	l := loader{options: options, sample: newSample(options), records: 200, columnsFound: "none", anyPromptColumn: true}
	for range 200 {
		l.sample.offer(huge)
	}
	if err := l.fault(); err == nil || !strings.Contains(err.Error(), "limit of 1 GiB: ask for 127 or fewer") {
		t.Errorf("got %v", err)
	}
}
