package evidence

import (
	"maps"
	"slices"
)

type owner struct{ target, replica string }

// slot is a place that one of an owner's requests holds, until a later one takes it.
type slot struct {
	kind           Kind
	profile, about string
	index          int
}

// shelf holds requests up to a size. Past it, whoever has the most gives up their oldest.
type shelf struct {
	limit, bytes int
	boxes        map[owner]*box
	byTarget     map[string]int
}

type box struct {
	bytes int
	slots map[slot]*Request
}

func (s *shelf) get(o owner, at slot) *Request {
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

func (s *shelf) put(o owner, at slot, kept *Request) {
	if s.boxes == nil {
		s.boxes, s.byTarget = make(map[owner]*box), make(map[string]int)
	}
	s.remove(o, at)
	if s.boxes[o] == nil {
		s.boxes[o] = &box{slots: make(map[slot]*Request)}
	}
	s.boxes[o].slots[at] = kept
	s.weigh(o, kept.bytes)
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

func (s *shelf) remove(o owner, at slot) {
	if held := s.get(o, at); held != nil {
		s.weigh(o, -held.bytes)
		if delete(s.boxes[o].slots, at); len(s.boxes[o].slots) == 0 {
			delete(s.boxes, o)
		}
	}
}

// evict takes from the largest replica of the largest target, so that a fleet pushes out no single server either.
func (s *shelf) evict() {
	var largest owner
	most := [2]int{}
	for o, b := range s.boxes {
		if size := [2]int{s.byTarget[o.target], b.bytes}; slices.Compare(size[:], most[:]) > 0 {
			largest, most = o, size
		}
	}
	slots := s.boxes[largest].slots
	s.remove(largest, slices.MinFunc(slices.Collect(maps.Keys(slots)), func(a, b slot) int { return slots[a].Start.Compare(slots[b].Start) }))
}
