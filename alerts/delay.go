package alerts

import "time"

// PageDelay is how long after a model begins to fail its requests at once LLMLoadTargetDown fires, at most, with a
// scrape each 30s. first and second are the times to its next two requests. neighbour is the time to a request for
// another model of the target, or zero if it has none.
func PageDelay(first, second, neighbour time.Duration) time.Duration {
	// These are the times in the rules of the outage group.
	const (
		silence, blip = 90 * time.Second, time.Minute
		recent, older = 3 * time.Minute, 3*time.Minute + 30*time.Second
		neighbourWait = 3 * time.Minute
		// A scrape, two evaluations and the alert's wait.
		pipeline = 75 * time.Second
	)
	known := max(silence, first+blip, second)
	if second-first > recent-blip {
		known = max(known, first+older)
	}
	if neighbour > 0 {
		known = max(known, min(known+neighbour, max(silence, first)+neighbourWait))
	}
	return (known + pipeline + time.Minute - 1).Truncate(time.Minute)
}
