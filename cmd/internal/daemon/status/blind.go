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
			f.profile.watched[sight.What] = now
		}
	}
}

// blindSpots needs the profile's lock.
func (p *profile) blindSpots(now time.Duration) []blindSpot {
	spots := []blindSpot{}
	for f := range p.flows {
		for _, sight := range f.sights() {
			if last, ever := p.watched[sight.What]; sight.Reason != "" {
				lost := ever && now-last < lostTime
				spots = append(spots, blindSpot{What: string(sight.What), Why: sight.Explain(), Lost: lost})
			}
		}
	}
	slices.SortFunc(spots, func(a, b blindSpot) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Why, b.Why))
	})
	return slices.Compact(spots)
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
