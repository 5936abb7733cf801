package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen"
)

// lostTime is how long a subject that was watched counts as lost, as in the alert LLMLoadWentBlind.
const lostTime = 24 * time.Hour

// blindSpot is something that a profile asks for and can't watch. Lost says that it lately could.
type blindSpot struct {
	What string `json:"what"`
	Why  string `json:"why"`
	Lost bool   `json:"lost"`
}

// rank puts a spot that one model has lost before the same spot that another never had.
func (b blindSpot) rank() int {
	if b.Lost {
		return 0
	}
	return 1
}

func (f *flow) sights() []loadgen.Sight {
	if f.Sights == nil {
		return nil
	}
	return f.Sights()
}

// noteWatched needs the profile's lock.
func (f *flow) noteWatched(now time.Duration) {
	for _, sight := range f.sights() {
		if sight.Reason == "" {
			f.model.watched[sight.What] = now
		}
	}
}

// blindSpots needs the lock of the flows' profile.
func blindSpots(flows []*flow, now time.Duration) []blindSpot {
	spots := []blindSpot{}
	for _, f := range flows {
		for _, sight := range f.sights() {
			if last, ever := f.model.watched[sight.What]; sight.Reason != "" {
				lost := ever && now-last < lostTime
				spots = append(spots, blindSpot{What: string(sight.What), Why: sight.Explain(), Lost: lost})
			}
		}
	}
	slices.SortFunc(spots, func(a, b blindSpot) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Why, b.Why), cmp.Compare(a.rank(), b.rank()))
	})
	return slices.CompactFunc(spots, func(a, b blindSpot) bool { return a.What == b.What && a.Why == b.Why })
}

// sayBlindSpotsOnce leaves what several profiles share, such as backoff, to the first.
func sayBlindSpotsOnce(profiles []profileView) {
	var said []blindSpot
	isSaid := func(spot blindSpot) bool { return slices.Contains(said, spot) }
	for i := range profiles {
		profiles[i].Blind = slices.DeleteFunc(profiles[i].Blind, isSaid)
		said = append(said, profiles[i].Blind...)
	}
}
