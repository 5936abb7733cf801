package scrape

import (
	"context"
	"log/slog"
)

const (
	DefaultInterval = defaultInterval
	MaxStagger      = maxStagger
	MixedWindow     = mixedWindow
)

// Round returns a function that scrapes each server once, with no schedule.
func Round(servers []Server, deliver func(Reading)) func(context.Context) {
	var scrapers []*scraper
	for _, server := range servers {
		address, _ := server.metricsURL()
		scrapers = append(scrapers, newScraper(server, address, slog.New(slog.DiscardHandler)))
	}
	return func(ctx context.Context) {
		for _, s := range scrapers {
			s.scrape(ctx, deliver)
		}
	}
}
