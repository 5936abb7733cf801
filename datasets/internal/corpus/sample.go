package corpus

import (
	"cmp"
	"container/heap"
	"math"
	"math/rand/v2"
	"slices"
)

// sample keeps the rows of lowest rank that fit its limits. With random ranks that is a uniform
// sample in shuffled order; with rising ones, the start of the file.
type sample struct {
	random            *rand.Rand // nil keeps the file's order
	maxRows, maxBytes int

	kept    byRank
	bytes   int
	offered int
	// cutoff is the lowest rank dropped. Letting in a higher one that happens to fit would favour short rows.
	cutoff      uint64
	outOfMemory bool
}

type rankedRow struct {
	Row
	rank uint64
}

func newSample(options Options) *sample {
	s := &sample{maxRows: math.MaxInt, maxBytes: defaultKeptBytes, cutoff: math.MaxUint64}
	if options.Samples > 0 {
		s.maxRows, s.maxBytes = options.Samples, maxKeptBytes
	}
	if options.Shuffle {
		s.random = rand.New(rand.NewPCG(options.Seed, 0))
	}
	return s
}

func (s *sample) offer(row Row) {
	rank := uint64(s.offered)
	if s.offered++; s.random != nil {
		rank = s.random.Uint64()
	}
	if rank >= s.cutoff {
		return
	}
	heap.Push(&s.kept, rankedRow{row, rank})
	s.bytes += row.memory()
	for len(s.kept) > s.maxRows || s.bytes > s.maxBytes {
		s.outOfMemory = s.outOfMemory || len(s.kept) <= s.maxRows
		s.cutoff = s.kept[0].rank
		s.bytes -= s.kept[0].memory()
		heap.Pop(&s.kept)
	}
}

// complete reports whether no later row could be kept.
func (s *sample) complete() bool {
	return s.random == nil && (s.outOfMemory || len(s.kept) == s.maxRows)
}

func (s *sample) rows() []Row {
	slices.SortFunc(s.kept, func(a, b rankedRow) int { return cmp.Compare(a.rank, b.rank) })
	rows := make([]Row, len(s.kept))
	for i, row := range s.kept {
		rows[i] = row.Row
	}
	return rows
}

// byRank is a heap with the highest rank on top.
type byRank []rankedRow

func (h *byRank) Len() int           { return len(*h) }
func (h *byRank) Less(i, j int) bool { return (*h)[i].rank > (*h)[j].rank }
func (h *byRank) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *byRank) Push(row any)       { *h = append(*h, row.(rankedRow)) }

func (h *byRank) Pop() any {
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return nil
}
