package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen"
)

const (
	// News is recent for this long, or for as long as eight sends and two replies take.
	leastRecent = 30 * time.Second
	recentSends = 8
	// mostRecent keeps a tiny rate from overflowing.
	mostRecent = 30 * 24 * time.Hour
)

// reading is all that a verdict needs of one flow, taken at one moment.
type reading struct {
	flow *flow
	// symptoms has the worst first. It is empty only for a gateway's flow whose backends speak for it.
	symptoms []symptom
	// seconds has each measure's typical value, or 0 if the flow has no recent success to show it.
	seconds [measures]float64
	waiting int
	recent  time.Duration
	// answering is false if its replies are no news. relayed is for a gateway's flow whose backends are answering.
	answering, relayed bool
	blind              []blindSpot
}

// symptom is one thing that can be said of a flow.
type symptom struct {
	health health
	// state ends the sentence "It is ...", and detail follows that.
	state, detail string
	// cause stands in for a detail that is a name, such as a class, so that a finding can list several.
	cause string
	// count is of the requests that are so, which counted names.
	count   tally
	counted string
	// slo is set for a symptom that is about one.
	slo string
	// since and last are the first and the latest request that was so.
	since, last time.Duration
	// over has the value of each measure that is past its limit, in seconds. stillOpen says that it is rising.
	over      [measures]float64
	stillOpen bool
	// implied is a symptom that another of the flow's explains. It counts only for the line of its SLO.
	implied bool
	// origin is the kind of spell that showed it, if one did, and breadth that spell's place in flow.records.
	origin  string
	breadth int
}

// read takes the profile's lock for one flow at a time, and asks the engine with no lock held.
func (p *profile) read(clock func() time.Duration) []reading {
	p.mu.Lock()
	flows := slices.Clone(p.flows)
	p.mu.Unlock()
	rates, backends := make(map[*pulse]float64, len(flows)), make(map[*pulse]int)
	for _, f := range flows {
		if f.Backend {
			backends[f.sender]++
		} else if f.Rate != nil {
			rates[f.pulse] = f.Rate()
		}
	}
	readings := make([]reading, 0, len(flows))
	for _, f := range flows {
		rate, hasRate := rates[f.sender]
		if f.Backend {
			rate /= float64(backends[f.sender])
		}
		sights := f.sights()
		p.mu.Lock()
		e := examination{flow: f, now: clock(), recent: f.sender.recent(rate), stopped: hasRate && rate == 0}
		if !f.Backend || e.isBackendInUse() {
			readings = append(readings, e.read(sights))
		}
		p.mu.Unlock()
	}
	keepNarrowest(readings)
	blameRefusedModels(readings)
	for i := range readings {
		readings[i].settle()
	}
	return readings
}

func (p *pulse) recent(rate float64) time.Duration {
	seconds := 2 * p.longestReply.Seconds()
	if rate > 0 {
		seconds += recentSends / rate
	}
	return max(leastRecent, time.Duration(min(seconds, mostRecent.Seconds())*float64(time.Second)))
}

// keepNarrowest drops what a model's or a profile's spell says, where a narrower spell accounts for it.
// A wide spell is there for a fault that is spread too thinly for any one flow to show it.
func keepNarrowest(readings []reading) {
	type scope struct {
		origin string
		// model is nil for the whole profile.
		model *model
	}
	explained := make(map[scope]bool)
	for _, r := range readings {
		for _, s := range r.symptoms {
			if s.origin == "" || s.health == unsure || s.breadth == profileWide {
				continue
			}
			explained[scope{s.origin, nil}] = true
			if s.breadth == flowWide {
				explained[scope{s.origin, r.flow.model}] = true
			}
		}
	}
	for i, r := range readings {
		readings[i].symptoms = slices.DeleteFunc(r.symptoms, func(s symptom) bool {
			return s.breadth == modelWide && explained[scope{s.origin, r.flow.model}] ||
				s.breadth == profileWide && explained[scope{s.origin, nil}]
		})
	}
}

// blameRefusedModels calls a model down if it refuses a key that is good for another, as LLMLoadTargetDown does.
func blameRefusedModels(readings []reading) {
	answering := make(map[*model]bool)
	for _, r := range readings {
		if r.answering {
			answering[r.flow.model] = true
		}
	}
	for i, r := range readings {
		if len(answering) > 0 && !answering[r.flow.model] && len(r.symptoms) > 0 && r.symptoms[0].health == keyRefused {
			down := r.symptoms[0]
			down.health, down.state, down.detail = failing, "failing", ""
			down.cause = "auth, though the key works for other models"
			r.symptoms[0].implied = true
			readings[i].symptoms = append(readings[i].symptoms, down)
		}
	}
}

// settle puts the worst symptom first, and marks those that would only repeat it.
func (r *reading) settle() {
	slices.SortStableFunc(r.symptoms, worstFirst)
	hasErrors := slices.ContainsFunc(r.symptoms, func(s symptom) bool { return s.health.isErrors() })
	var said []health
	for i := range r.symptoms {
		s := &r.symptoms[i]
		missesByErrors := s.health == missingSLO && s.over == [measures]float64{}
		repeats := said != nil && s.health >= recovering || slices.Contains(said, s.health)
		s.implied = s.implied || repeats || missesByErrors && hasErrors
		if !s.implied {
			said = append(said, s.health)
		}
	}
}

// worstFirst puts first, of two SLOs, the one that more requests miss.
func worstFirst(a, b symptom) int {
	return cmp.Or(cmp.Compare(a.health, b.health), cmp.Compare(b.count.Some, a.count.Some))
}

// examination finds a flow's symptoms. Its methods need the profile's lock.
type examination struct {
	*flow
	now time.Duration
	// recent is how long the flow's news holds, and stopped says that its rate is zero.
	recent  time.Duration
	stopped bool
}

func (e examination) isRecent(at time.Duration) bool { return at > 0 && e.now-at <= e.recent }

// isBackendInUse is false for a backend with no recent news, since a gateway owes it no request, and for one
// whose news is older than its gateway's outage or pause.
func (e examination) isBackendInUse() bool {
	latest := e.pulse.lost.seen
	beforeOutage := e.sender.isFailing(e.now) && latest <= e.sender.failed.lastBad
	beforePause := e.sender.lastSuccess == 0 && latest < e.sender.expectedSince
	return (e.isRecent(latest) || e.waitsOver(duration, 0).count > 0) && !beforeOutage && !beforePause
}

func (e examination) read(sights []loadgen.Sight) reading {
	r := reading{flow: e.flow, waiting: e.pulse.waiting, recent: e.recent, blind: e.model.blindSpots(sights, e.now)}
	standing, answering := e.standing()
	r.symptoms, r.answering, r.relayed = standing, answering, answering && e.pulse.relayed
	if answering {
		r.symptoms = append(r.symptoms, e.ofReplies()...)
		for m := range measures {
			if !e.pulse.relayed && e.isRecent(e.pulse.lastTimed) {
				r.seconds[m] = e.pulse.latest[m].typical()
			}
		}
	}
	if !e.pulse.asleep && !e.pulse.blind {
		r.symptoms = append(r.symptoms, e.ofLosses()...)
	}
	for _, spot := range r.blind {
		if spot.Lost {
			r.symptoms = append(r.symptoms, symptom{
				health: wentBlind,
				state:  "less well watched",
				detail: spot.What + " can no longer be watched",
			})
		}
	}
	return r
}
