package loadgen

import (
	"net/http"
	"time"

	"github.com/llmload/llmload/loadgen/internal/admit"
)

// This file has what differs for a fleet that scales to zero. A batch knows none of it: someone has asked for that.

// keepSleep gives a replica the state that its target calls for. fromZero says that the fleet had no replica.
func (r *replica) keepSleep(to *target, fromZero bool) {
	if !to.ScaleToZero {
		r.sleep.Store(nil)
		return
	}
	if r.sleep.Load() == nil || r.sleepsAsGateway != to.ViaGateway {
		r.sleep.Store(admit.NewSleep(to.ViaGateway))
		r.sleepsAsGateway = to.ViaGateway
	}
	if fromZero && !to.ViaGateway {
		r.sleep.Load().Start(time.Now())
	}
}

// sleepObstacle keeps even a listing from a gateway that nobody else is using.
func (f *openFlow) sleepObstacle(now time.Time) SkipReason {
	switch f.replica.sleep.Load().State(f.model, now) {
	case admit.Asleep:
		return SkipAsleep
	case admit.Unknown:
		return SkipUnready
	default:
		return ""
	}
}

// allowForSleep excuses a failure that a start from zero explains. If the replica's removal may explain it instead,
// leavingBy says until when to wait for that.
func (f *openFlow) allowForSleep(result *Result, now time.Time) (leavingBy time.Time) {
	sleep := f.replica.sleep.Load()
	if result.wasServed() {
		sleep.Served(f.model, f.recipe.target.Warmup, now)
	}
	if result.Outcome != Failure || result.Class == ClassAuth {
		return time.Time{}
	}
	why := sleep.Failed(f.model, now)
	// Gateways say in many ways that they have no backend. An engine that loads its model is silent, or says 503.
	notUpYet := result.Outputs == 0 &&
		(why.Gateway || result.Status == 0 || result.Status == http.StatusServiceUnavailable)
	switch cutOff := result.Class == ClassConnect || result.Class == ClassDNS || result.Class == ClassTruncated; {
	case why.Starting && notUpYet:
		result.excuse("the fleet is starting from zero")
	case cutOff && now.Before(why.LeavingBy):
		return why.LeavingBy
	}
	return time.Time{}
}

// awaitRemoval holds a failure against the replica only if discovery goes on listing it. stop closes when it goes.
func (d *doubt) awaitRemoval(stop <-chan struct{}) {
	select {
	case <-time.After(time.Until(d.leavingBy)):
	case <-stop:
		d.result.excuse("sending stopped meanwhile, as it does when the fleet scales down")
	}
	d.to.deliver(&d.result, d.evidence)
}
