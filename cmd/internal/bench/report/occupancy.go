package report

import "time"

// occupancy follows the requests in flight, measured or not.
type occupancy struct {
	inFlight, peak int
	changed        time.Time
	// area is the request-seconds so far. from and to are its values at the first measured send and
	// at the latest measured end.
	area, from, to float64
	measuring      bool
}

func (o *occupancy) change(by int) {
	now := time.Now()
	o.area += float64(o.inFlight) * now.Sub(o.changed).Seconds()
	o.inFlight, o.changed = o.inFlight+by, now
	o.peak = max(o.peak, o.inFlight)
}

func (o *occupancy) sent(measured bool) {
	o.change(1)
	if measured && !o.measuring {
		o.from, o.measuring = o.area, true
	}
}

func (o *occupancy) done(measured bool) {
	o.change(-1)
	if measured {
		o.to = o.area
	}
}

// ownShare is the part of a stage's time that its measured requests account for. At its edges the
// server also works on warm-up and cool-down, whose tokens are not counted, so nor can their time be.
func (o *occupancy) ownShare(total *tally) float64 {
	if total.excluded == 0 || o.to <= o.from {
		return 1
	}
	return min(total.busy.Seconds()/(o.to-o.from), 1)
}
