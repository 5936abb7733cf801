// Package retryafter reads how long an HTTP reply asks its client to wait.
package retryafter

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// counts are the headers that give a number, with its unit. The more exact come first.
var counts = []struct {
	name string
	unit time.Duration
}{
	{"Retry-After-Ms", time.Millisecond},
	{"X-Ms-Retry-After-Ms", time.Millisecond},
	{"Retry-After", time.Second},
}

// Wait is zero if the reply asks for none, and never over most.
func Wait(header http.Header, now time.Time, most time.Duration) time.Duration {
	for _, count := range counts {
		if n, err := strconv.ParseFloat(strings.TrimSpace(header.Get(count.name)), 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(count.unit), float64(most)))
		}
	}
	until, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0
	}
	// A date is on the server's clock.
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return min(max(0, until.Sub(now)), most)
}
