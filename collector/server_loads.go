package collector

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/catalog"
)

const (
	// A server whose last page took longer than slowScrape gets no extra scrapes.
	slowScrape = 500 * time.Millisecond
	keptLoads  = 8
)

// scraperOf also finds the server of a replica that is one of its ranks. place is 0, or else one more than that rank.
func (s *Servers) scraperOf(target, replica string) (found *scraper, place int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	mark := strings.LastIndexByte(replica, '#')
	if found = s.scrapers[serverKey{target, replica}]; found != nil || mark < 0 {
		return found, 0
	}
	rank, _ := strconv.ParseUint(replica[mark+1:], 10, 16)
	return s.scrapers[serverKey{target, replica[:mark]}], int(rank) + 1
}

// AskLoad brings a server's next scrape forward to now, at most three times in each interval.
// A server that is slow to give its page, or that load is yielding to, is left alone.
func (s *Servers) AskLoad(target, replica string) {
	scraper, _ := s.scraperOf(target, replica)
	if scraper == nil {
		return
	}
	if latest := scraper.reading.Load(); latest != nil && latest.spare && len(latest.loads) > 0 && scraper.allowance.Load().Allow() {
		select {
		case scraper.asked <- struct{}{}:
		default: // it is being read
		}
	}
}

// LoadNear returns nil unless the last scrape was good, of one replica, and gave the size of the batch.
func (s *Servers) LoadNear(target, replica string, at time.Time) *Load {
	scraper, place := s.scraperOf(target, replica)
	if scraper == nil {
		return nil
	}
	latest := scraper.reading.Load()
	if latest == nil || place >= len(latest.loads) {
		return nil
	}
	return new(slices.MinFunc(latest.loads[place], func(a, b Load) int { return cmp.Compare(a.At.Sub(at).Abs(), b.At.Sub(at).Abs()) }))
}

// loadsWith returns the latest loads of the server and of each rank that is probed, with the page's as the last.
func (s *scraper) loadsWith(page *enginepage.Page, ranks []*enginepage.Page, at time.Time) (all [][]Load) {
	if s.continuity.mixed || !page.Has(catalog.ServerRunning) {
		return nil
	}
	for place, page := range append([]*enginepage.Page{page}, ranks...) {
		load := Load{At: at, Running: page.Total(catalog.ServerRunning), Waiting: page.Total(catalog.ServerWaiting), KVCacheUsage: -1}
		if usage := page.Total(catalog.ServerKVCacheUsage); page.Has(catalog.ServerKVCacheUsage) && usage <= 1 {
			load.KVCacheUsage = usage
		}
		var kept []Load
		if last := s.reading.Load(); last != nil && place < len(last.loads) {
			kept = last.loads[place]
		}
		all = append(all, append(slices.Clip(kept[max(0, len(kept)-keptLoads+1):]), load))
	}
	return all
}
