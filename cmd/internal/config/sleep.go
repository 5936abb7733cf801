package config

import "github.com/llmload/llmload/internal/settings"

// viaGateway reports whether requests pass a router, where an autoscaler would count them.
func (t Target) viaGateway() bool { return t.Discovery == nil || t.Backends != "" }

// validateSleep refuses what would keep a fleet from scaling to zero. The gateway's page must be asked for by name,
// since a scrape of the target's own URL wakes a fleet whose autoscaler counts every HTTP request.
func (t Target) validateSleep(targets map[string]Target) error {
	switch {
	case !t.ScaleToZero && targets[t.Backends].ScaleToZero:
		return settings.Errorf("backends", "%q scales to zero, and requests through this gateway would keep it awake; "+
			"set scale_to_zero here too", t.Backends)
	case t.ScaleToZero && t.viaGateway() && !t.ServerMetrics.IsAskedFor():
		return settings.Errorf("scale_to_zero", "an autoscaler counts requests through a gateway, and llmload can't "+
			"tell here whether others are sending, so its own would keep the fleet awake; use discovery to probe the "+
			"replicas directly, or set server_metrics.url to the page on which the gateway counts requests")
	}
	return nil
}
