package evidence

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/time/rate"
)

type owner struct{ target, replica string }

// slot is a place that one of an owner's requests holds, until a later one takes it.
type slot struct {
	kind                  Kind
	profile, model, about string
	by                    measure
	// asMeasured is the slowest even with llmload's own pauses left in.
	asMeasured bool
	index      int
}

// entry is a request on a shelf.
type entry struct {
	*Request
	candidate
	// bytes leaves out longBody, which is given up first when room is short.
	bytes    int
	longBody string
	// slots counts those that it holds, and isSample says that a sample's is among them.
	slots    int
	isSample bool
}

// shelf holds requests up to a size. Past it, whoever has the most gives something up.
type shelf struct {
	limit, bytes int
	boxes        map[owner]*box
	byTarget     map[string]int
	longBodies   *rate.Limiter
}

type box struct {
	bytes int
	slots map[slot]*entry
}

// appendEntries adds each once, however many slots it holds.
func (b *box) appendEntries(to []entry) []entry {
	seen := make(map[*entry]bool, len(b.slots))
	for _, held := range b.slots {
		if !seen[held] {
			seen[held] = true
			to = append(to, *held)
		}
	}
	return to
}

func (s *shelf) isNearlyFull() bool { return s.bytes > s.limit*9/10 }

func (s *shelf) get(o owner, at slot) *entry {
	if b := s.boxes[o]; b != nil {
		return b.slots[at]
	}
	return nil
}

// oldestOf returns which of count slots like the given one, from index first, is empty or has been held longest.
func (s *shelf) oldestOf(o owner, like slot, first, count int) slot {
	like.index = first
	oldest := like
	for ; like.index < first+count; like.index++ {
		held := s.get(o, like)
		if held == nil {
			return like
		}
		if held.Start.Before(s.get(o, oldest).Start) {
			oldest = like
		}
	}
	return oldest
}

func (s *shelf) put(o owner, slots []slot, kept *entry) {
	if s.boxes == nil {
		s.boxes, s.byTarget = make(map[owner]*box), make(map[string]int)
	}
	for _, at := range slots {
		s.vacate(o, at)
		if s.boxes[o] == nil {
			s.boxes[o] = &box{slots: make(map[slot]*entry)}
		}
		s.boxes[o].slots[at] = kept
		kept.isSample = kept.isSample || at.kind == Sample
		if kept.slots++; kept.slots == 1 {
			s.weigh(o, kept.bytes+len(kept.longBody))
		}
	}
	for s.bytes > s.limit {
		s.evict()
	}
}

func (s *shelf) weigh(o owner, bytes int) {
	s.bytes += bytes
	s.boxes[o].bytes += bytes
	if s.byTarget[o.target] += bytes; s.byTarget[o.target] == 0 {
		delete(s.byTarget, o.target)
	}
}

func (s *shelf) vacate(o owner, at slot) {
	held := s.get(o, at)
	if held == nil {
		return
	}
	held.isSample = held.isSample && at.kind != Sample
	if held.slots--; held.slots == 0 {
		s.weigh(o, -held.bytes-len(held.longBody))
	}
	if delete(s.boxes[o].slots, at); len(s.boxes[o].slots) == 0 {
		delete(s.boxes, o)
	}
}

// evict takes from the largest replica of the largest target, so that a fleet pushes out no single server either.
func (s *shelf) evict() {
	var largest owner
	var mostOfTarget, most int
	for o, b := range s.boxes {
		if cmp.Or(cmp.Compare(s.byTarget[o.target], mostOfTarget), cmp.Compare(b.bytes, most)) > 0 {
			largest, mostOfTarget, most = o, s.byTarget[o.target], b.bytes
		}
	}
	slots := s.boxes[largest].slots
	at := slices.MinFunc(slices.Collect(maps.Keys(slots)), func(a, b slot) int {
		return goesFirst(slots[a], slots[b])
	})
	if least := slots[at]; least.longBody != "" {
		s.weigh(largest, -len(least.longBody))
		least.longBody = ""
	} else {
		s.vacate(largest, at)
	}
}

// goesFirst puts long bodies first, then the slowest requests of a period in which none was slow, then the oldest.
func goesFirst(a, b *entry) int {
	isPlain := func(e *entry) bool { return e.kind == "" && !e.isSample && e.worstExcess(e.usual) == 0 }
	return cmp.Or(
		trueFirst(a.longBody != "", b.longBody != ""),
		trueFirst(isPlain(a), isPlain(b)),
		a.Start.Compare(b.Start),
	)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
