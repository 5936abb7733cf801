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

func (m *model) noteWatched(sights []loadgen.Sight, now time.Duration) {
	for _, sight := range sights {
		if sight.Reason == "" {
			m.watched[sight.What] = now
		}
	}
}

func (m *model) blindSpots(sights []loadgen.Sight, now time.Duration) (spots []blindSpot) {
	for _, sight := range sights {
		if last, ever := m.watched[sight.What]; sight.Reason != "" {
			lost := ever && now-last < lostTime
			spots = append(spots, blindSpot{What: string(sight.What), Why: sight.Explain(), Lost: lost})
		}
	}
	return spots
}

// blindSpotsOf says once what several flows share.
func blindSpotsOf(readings []reading) []blindSpot {
	spots := []blindSpot{}
	for _, r := range readings {
		spots = append(spots, r.blind...)
	}
	slices.SortFunc(spots, func(a, b blindSpot) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Why, b.Why), cmp.Compare(a.rank(), b.rank()))
	})
	return slices.CompactFunc(spots, func(a, b blindSpot) bool { return a.What == b.What && a.Why == b.Why })
}
