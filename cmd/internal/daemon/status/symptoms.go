package status

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/llmload/llmload/loadgen"
)

const (
	// A fleet that others keep awake has sends and skips by turns, so it is asleep only after this long without a send.
	leastSleep = 15 * time.Second
	// mostlyWrong is the threshold of LLMLoadChecksFailing.
	mostlyWrong = 0.2
)

// These are the places in flow.records.
const (
	flowWide = iota
	modelWide
	profileWide
)

func (p *pulse) isFailing(now time.Duration) bool {
	return p.failed.run > 0 && (p.lastSuccess == 0 || p.failed.isTotal(now))
}

// standing says whether the flow is answering at all. If it is not, its earlier replies are no news.
func (e examination) standing() (symptoms []symptom, answering bool) {
	p := e.pulse
	switch {
	case p.asleep && (p.lastSent == 0 || e.now-p.lastSent > leastSleep):
		return []symptom{{health: asleep, state: "asleep", detail: "nothing is sent that could wake it"}}, false
	case e.stopped && p.waiting == 0 && !e.isRecent(p.lost.seen):
		return []symptom{{health: idle, state: "not asked", detail: "the rate is zero now"}}, false
	case p.blind && !e.isRecent(p.lastSuccess):
		return []symptom{{health: idle, state: "not asked", detail: "it does not take the questions"}}, false
	case p.isFailing(e.now):
		return e.ofOutage(), false
	}
	waits, stuck := e.ofOpenRequests()
	if stuck {
		return waits, false
	}
	symptoms, answering = e.ofLatestReply()
	return append(symptoms, waits...), answering
}

func (e examination) ofLatestReply() (symptoms []symptom, answering bool) {
	p := e.pulse
	switch {
	case p.lost.isTotal(e.now) && e.now-p.lastSuccess > leastRecent, p.lastSuccess == 0 && p.lost.run > 0:
		return []symptom{{health: noDataYet, state: "not being probed"}}, false
	case p.lastSuccess == 0:
		return []symptom{{health: noDataYet, state: "not yet heard from"}}, false
	case !e.isRecent(p.lastSuccess) && p.failed.run == 0:
		return []symptom{{health: noDataYet, state: "without a recent reply", last: p.lastSuccess}}, false
	case p.relayed:
		return nil, true
	case e.isRecent(p.remarkedAt):
		return []symptom{{health: remarked, state: "giving odd replies", detail: p.remark.Explain()}}, true
	default:
		return []symptom{{health: healthy, last: p.lastSuccess}}, true
	}
}

func (e examination) ofOutage() []symptom {
	failed := &e.pulse.failed
	outage := symptom{
		health:  failing,
		state:   "failing",
		cause:   string(e.pulse.class),
		count:   tally{Some: int(failed.run), Total: int(failed.run)},
		counted: "requests failed",
		since:   failed.runSince,
		last:    failed.lastBad,
		origin:  "failed",
	}
	if e.pulse.class == loadgen.ClassAuth {
		return []symptom{outage.asRefusal()}
	}
	symptoms := []symptom{outage}
	for _, slo := range e.SLOs {
		missed := outage
		missed.health, missed.slo, missed.origin, missed.implied = missingSLO, slo.Name, "slo "+slo.Name, true
		symptoms = append(symptoms, missed)
	}
	return symptoms
}

func (s symptom) asRefusal() symptom {
	s.health, s.state, s.detail = keyRefused, "refusing llmload's key or account", "that says nothing of its health"
	s.cause, s.counted = "", "requests were refused"
	return s
}

// ofReplies is for a flow that is answering.
func (e examination) ofReplies() (symptoms []symptom) {
	p := e.pulse
	failed := symptom{health: someErrors, state: "failing some requests", cause: string(p.class)}
	failed.counted = "requests failed"
	if p.class == loadgen.ClassAuth {
		failed = failed.asRefusal()
	}
	symptoms = e.appendSpell(symptoms, "failed", func(r *record) (*spell, symptom) { return &r.failed, failed })

	symptoms = e.appendSpell(symptoms, "wrong", func(r *record) (*spell, symptom) {
		wrong := symptom{health: someWrong, state: "giving wrong answers", counted: "answers were wrong"}
		wrong.cause = "check " + p.check
		if float64(r.wrong.bad) > mostlyWrong*float64(r.wrong.total) {
			wrong.health = failingChecks
		}
		return &r.wrong, wrong
	})

	symptoms = e.appendSpell(symptoms, "spared", func(r *record) (*spell, symptom) {
		return &r.spared, symptom{
			health:  spareAnswering,
			state:   "answered by a spare",
			cause:   p.spare,
			counted: "replies came from another model",
		}
	})

	for _, own := range p.slos {
		symptoms = e.appendSpell(symptoms, "slo "+own.slo.Name, func(r *record) (*spell, symptom) {
			a := cmp.Or(r.attainmentOf(own.slo), own)
			return &a.spell, e.ofMisses(a)
		})
		if own.unjudged >= convincingRun || own.unjudged > 0 && own.seen == 0 {
			symptoms = append(symptoms, symptom{
				health: unjudged,
				state:  "answering, but not judged by " + own.slo.Name,
				detail: "its replies are in warm-up, from a spare or filtered, or lack the timing",
				slo:    own.slo.Name,
			})
		}
	}
	return symptoms
}

var phaseWords = map[string]string{
	"queue":       "in the server's queue",
	"prefill":     "in prefill",
	"kv_transfer": "in KV transfer",
	"path":        "on the path to the engine",
}

// ofMisses names the limits that a good part of the slow requests passed.
func (e examination) ofMisses(a *attainment) symptom {
	s := symptom{health: missingSLO, slo: a.slo.Name, state: "failing too many requests"}
	s.counted = "requests missed " + a.slo.Name
	if a.phase(e.now) == calm || a.slow < min(3, a.bad) {
		return s
	}
	var passed []string
	for m := range measures {
		if a.over[m].count == 0 || 4*a.over[m].count < a.slow {
			continue
		}
		shown := e.shownAs(m)
		s.over[shown] = float64(a.over[m].seconds)
		words := fmt.Sprintf("%v %s, limit %s", shown, sayLatency(s.over[shown]), sayLatency(m.limitIn(a.slo).Seconds()))
		if where := phaseWords[a.longestPhase]; m == ttft && where != "" {
			words += ", mostly " + where
		}
		passed = append(passed, words)
	}
	s.state, s.detail = "slow", strings.Join(passed, "; ")
	return s
}

// ofLosses tells of sends that are being lost. They say nothing against the server, so it has nothing to recover from.
func (e examination) ofLosses() []symptom {
	lost := &e.pulse.lost
	if lost.phase(e.now) != ongoing && (lost.run == 0 || e.pulse.lastSuccess > 0) {
		return nil
	}
	s := symptom{state: "not fully probed", count: lost.tally(), counted: "sends were lost", since: lost.since}
	s.health, s.detail = e.pulse.loss.explain()
	if s.health == losingSends && !lost.confirmed {
		return nil
	}
	return []symptom{s}
}

func (l loss) explain() (health, string) {
	switch l.reason {
	case loadgen.SkipBackoff:
		return backedOff, "llmload holds back, since it is busy or has asked for a wait"
	case loadgen.SkipBudget:
		return overBudget, "its budget is spent"
	case loadgen.SkipMaxInFlight:
		return losingSends, "max_in_flight is reached"
	case loadgen.SkipUnready:
		return losingSends, "llmload lacks the list of models, an OAuth2 token, or a gateway's count of requests"
	case loadgen.SkipLate:
		return losingSends, "llmload itself is late"
	default:
		return ownTrouble, "llmload's own trouble (" + l.message + ")"
	}
}

// appendSpell adds what the narrowest confirmed spell of a kind says, if the flow has a part in it. pick gives a
// record's spell of that kind, and its symptom while it goes on. Doubt is the model's, since it has more to go by,
// unless the flow's own latest request was bad.
func (e examination) appendSpell(to []symptom, origin string, pick func(*record) (*spell, symptom)) []symptom {
	own, _ := pick(&e.pulse.record)
	if own.lastBad == 0 {
		return to
	}
	var doubt []symptom
	for breadth, r := range e.records() {
		spell, s := pick(r)
		phase := spell.phase(e.now)
		if phase == calm || own.lastBad < spell.since {
			continue
		}
		s.origin, s.breadth, s.count, s.since, s.last = origin, breadth, spell.tally(), spell.since, spell.last
		switch {
		case phase == ongoing:
			return append(to, s)
		case phase == mended:
			return append(to, s.lessened(recovering, "recovering from "))
		case breadth == modelWide, breadth == flowWide && own.run > 0:
			doubt = []symptom{s.lessened(unsure, "perhaps ")}
		}
	}
	return append(to, doubt...)
}

// lessened is for a symptom that has stopped, or may be chance. The figures are then those of the latest replies.
func (s symptom) lessened(h health, prefix string) symptom {
	if h == recovering && (s.state == "slow" || s.health == spareAnswering) {
		prefix += "being "
	}
	if h == recovering {
		s.state = strings.TrimSuffix(s.state, " some requests")
	}
	s.health, s.state, s.over = h, prefix+s.state, [measures]float64{}
	return s
}
