package collector

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmload/llmload/collector/scrape"
)

// keptLoads reach back to the wait of a long request, however many readings were asked for since.
const keptLoads = 32

// AskLoad passes on the wish for a reading, unless the server's last one had no load to go by.
func (s *Servers) AskLoad(target, replica string) {
	latest, _ := s.find(target, replica)
	if latest != nil && len(latest.history) > 0 {
		s.wish(latest.Server.ID)
	}
}

// LoadNear returns nil unless the last scrape was good, of one replica, and gave the size of the batch.
func (s *Servers) LoadNear(target, replica string, at time.Time) *Load {
	latest, place := s.find(target, replica)
	if latest == nil || place >= len(latest.history) {
		return nil
	}
	nearest := slices.MinFunc(latest.history[place], func(a, b Load) int {
		return cmp.Compare(a.At.Sub(at).Abs(), b.At.Sub(at).Abs())
	})
	return &nearest
}

// RecentLoads returns a replica's latest few, the oldest first, and the server that they were read from.
// The caller must not change them.
func (s *Servers) RecentLoads(target, replica string) (scrape.ID, []Load) {
	latest, place := s.find(target, replica)
	if latest == nil || place >= len(latest.history) {
		return scrape.ID{}, nil
	}
	return latest.Server.ID, latest.history[place]
}

// historyAfter adds a reading's loads to those of last, which may be nil. It never writes to last, which has readers.
func historyAfter(last *keptReading, reading scrape.Reading) (history [][]Load) {
	for place, load := range reading.Loads {
		var earlier []Load
		if last != nil && place < len(last.history) {
			earlier = last.history[place]
		}
		earlier = earlier[max(0, len(earlier)-keptLoads+1):]
		history = append(history, append(slices.Clip(earlier), Load(load)))
	}
	return history
}
