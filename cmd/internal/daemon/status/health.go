package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/loadgen"
)

// health is what the page says of a target. A target has the first, in this order, that fits any
// of its profiles, so it is healthy only if all of them are.
type health int

const (
	noReplicas health = iota
	failing
	modelsFailing
	keyRefused
	failingChecks
	spareAnswering
	replicasFailing
	hanging
	ownTrouble
	someErrors
	backedOff
	overBudget
	noRecentSuccess
	missingSLO
	losingSends
	staleReplicas
	wentBlind
	asleep
	paused
	noTraffic
	noDataYet
	// remarked is healthy too, but has something to say.
	remarked
	healthy
	// These are last: a profile between two requests or stages says nothing against those that succeed.
	betweenProbes
	idle
)

// healthLooks has each health's name, and the tone that colours it.
var healthLooks = [...]struct{ name, tone string }{
	noReplicas:      {"No replicas", "bad"},
	keyRefused:      {"Key refused", "bad"},
	failing:         {"Failing", "bad"},
	modelsFailing:   {"Some models failing", "bad"},
	failingChecks:   {"Failing checks", "bad"},
	spareAnswering:  {"A spare is answering", "warn"},
	replicasFailing: {"Some replicas failing", "warn"},
	hanging:         {"Requests waiting", "warn"},
	ownTrouble:      {"Cannot probe", "warn"},
	someErrors:      {"Some errors", "warn"},
	backedOff:       {"Backed off", "warn"},
	overBudget:      {"Held by budget", "warn"},
	noRecentSuccess: {"No recent success", "warn"},
	missingSLO:      {"Missing an SLO", "warn"},
	losingSends:     {"Skipping sends", "warn"},
	staleReplicas:   {"Discovery failing", "warn"},
	wentBlind:       {"Went blind", "warn"},
	asleep:          {"Asleep", "unknown"},
	paused:          {"Paused", "unknown"},
	noTraffic:       {"No traffic", "unknown"},
	noDataYet:       {"No data yet", "unknown"},
	remarked:        {"Healthy", "good"},
	healthy:         {"Healthy", "good"},
	betweenProbes:   {"Between probes", "unknown"},
	idle:            {"Idle", "unknown"},
}

func (h health) isTrouble() bool { return h < asleep }

func (h health) isWell() bool { return h == healthy || h == remarked }

const (
	shortestWindow = 30 * time.Second
	sendsInAWindow = 8
	// Requests hang if none has ended for this long, and for four times as long as the last one took.
	leastHang = 5 * time.Second
	// A flow has failed for good, and not by chance, after this many failures in a row.
	failingStreak = 3
	// Below this share, errors and the like are left to the figures.
	notableShare = 0.01
	// One slow request in a short window is below any objective, and means little.
	notableMisses = 3
)

// finding is a health, and the reason for it in a sentence.
type finding struct {
	health health
	reason string
}

func found(h health, format string, args ...any) finding {
	return finding{h, fmt.Sprintf(format, args...)}
}

// in says which profile a reason is about.
func (f finding) in(profile string) finding {
	if f.reason != "" {
		f.reason = profile + ": " + f.reason
	}
	return f
}

func worst(findings []finding) finding {
	return slices.MinFunc(findings, func(a, b finding) int { return cmp.Compare(a.health, b.health) })
}

// window is how far back "recent" reaches for a flow: long enough for eight sends and two replies.
func (p *pulse) window(rate float64) time.Duration {
	seconds := 2 * p.lastDuration.Seconds()
	if rate > 0 {
		seconds += sendsInAWindow / rate
	}
	return max(shortestWindow, time.Duration(min(seconds, span.Seconds())*float64(time.Second)))
}

func (p *pulse) isFresh(window, now time.Duration) bool {
	return p.hasSucceeded && now-p.lastSuccess <= window
}

func (p *pulse) isFailing(window, now time.Duration) bool {
	return p.failuresInARow >= failingStreak || p.failuresInARow > 0 && !p.isFresh(window, now)
}

// census sorts the flows of a profile, or of one of its models, by their latest news.
type census struct {
	flows                            []*flow
	window                           time.Duration
	succeeding, starting, resting    int
	failing, silent, hanging, asleep []*flow
	blind                            int
	// waiting counts the requests of the hanging flows, and trouble is why a flow's latest told nothing.
	waiting int
	trouble string
	// slow are the replicas that have missed an SLO recently, if others have not.
	slow []*flow
}

// takeCensus is given each flow's rate, or -1 if it has none. The caller holds the profile's lock.
func takeCensus(rates map[*flow]float64, now time.Duration) census {
	c := census{flows: slices.Collect(maps.Keys(rates)), window: shortestWindow}
	for f, rate := range rates {
		// A backend has no rate, and gets a share of its gateway's requests.
		window := f.pulse.window(rates[f.sender()])
		c.window = max(c.window, window)
		if f.Replica != "" && f.pulse.lastMiss > max(0, now-window) {
			c.slow = append(c.slow, f)
		}
		if f.Backend {
			c.countBackend(f, window, now)
			continue
		}
		fresh := f.pulse.isFresh(window, now)
		switch {
		case f.pulse.asleep:
			c.asleep = append(c.asleep, f)
		case f.pulse.isFailing(window, now):
			c.failing = append(c.failing, f)
		case f.pulse.trouble != "" && (!fresh || now-f.pulse.lastSuccess > leastHang):
			c.trouble = f.pulse.trouble
		case f.pulse.waiting > 0 && f.pulse.hasSucceeded && now-f.pulse.quietSince > max(leastHang, 4*f.pulse.lastDuration):
			c.hanging, c.waiting = append(c.hanging, f), c.waiting+f.pulse.waiting
		case fresh && f.pulse.relayed: // its backends are counted
		case fresh:
			c.succeeding++
		case f.pulse.blind:
			c.blind++
		case rate == 0:
		case now-f.pulse.expectedSince <= window:
			c.starting++
		case rate > 0 && (now-max(f.pulse.lastSuccess, f.pulse.expectedSince)).Seconds() <= sendsInAWindow/rate:
			c.resting++ // so rare that the window, which ends with the history, need hold no request
		default:
			c.silent = append(c.silent, f)
		}
	}
	if len(c.slow) == countReplicas(rates) {
		c.slow = nil
	}
	return c
}

// countBackend passes over a backend with no recent news, since a gateway owes it no request.
func (c *census) countBackend(f *flow, window, now time.Duration) {
	switch {
	case f.sender().pulse.isFailing(window, now): // what it did before its gateway failed is no news
	case f.pulse.isFailing(window, now):
		if now-f.pulse.lastFailure <= window {
			c.failing = append(c.failing, f)
		}
	case f.pulse.isFresh(window, now):
		c.succeeding++
	}
}

// countReplicas counts the flows that have one.
func countReplicas(rates map[*flow]float64) (count int) {
	for f := range rates {
		if f.Replica != "" {
			count++
		}
	}
	return count
}

// judgeFlows finds what the flows' latest results say.
func (c census) judgeFlows() finding {
	switch {
	case len(c.failing) > 0 && c.succeeding == 0:
		class := slices.MaxFunc(c.failing, func(a, b *flow) int { return cmp.Compare(a.pulse.failuresInARow, b.pulse.failuresInARow) }).pulse.lastClass
		if class == loadgen.ClassAuth {
			return finding{keyRefused, "the server refuses llmload's key or account, so its health is unknown"}
		}
		return found(failing, "requests are failing with %s", class)
	case len(c.failing) > 0 && slices.ContainsFunc(c.failing, func(f *flow) bool { return f.Replica == "" }):
		return found(modelsFailing, "requests are failing for %s", nameFlows(c.failing))
	case len(c.failing) > 0:
		return found(replicasFailing, "requests are failing on %s", nameFlows(c.failing))
	case len(c.hanging) > 0:
		return found(hanging, "%d are open on %s, and none has ended for far longer than usual", c.waiting, nameFlows(c.hanging))
	case c.trouble != "":
		return finding{ownTrouble, "the server's health is unknown: " + c.trouble}
	case len(c.silent) > 0 && c.succeeding > 0:
		return found(noRecentSuccess, "nothing from %s in the last %s", nameFlows(c.silent), c.period())
	case len(c.silent) > 0:
		return found(noRecentSuccess, "no request has succeeded in the last %s", c.period())
	case len(c.asleep) > 0:
		return found(asleep, "nothing is sent to %s while it is asleep", cmp.Or(nameFlows(c.asleep), "the server"))
	case c.succeeding > 0:
		return finding{health: healthy}
	case c.resting > 0:
		return found(betweenProbes, "it is asked seldom, and was not in the last %s", c.period())
	case c.blind > 0:
		return finding{idle, "the server does not take what it would ask"}
	case c.starting > 0:
		return finding{noDataYet, "waiting for a first reply"}
	default:
		return finding{idle, "its rate is zero now"}
	}
}

func (c census) period() string {
	if c.window < 2*time.Minute {
		return fmt.Sprintf("%.0f s", c.window.Seconds())
	}
	return fmt.Sprintf("%.0f min", c.window.Minutes())
}

// nameFlows names a few of the flows' replicas, or their models where there is no discovery.
func nameFlows(flows []*flow) string {
	distinct := make(map[string]bool)
	for _, f := range flows {
		distinct[cmp.Or(f.Replica, f.Model)] = true
	}
	return nameSome(slices.Sorted(maps.Keys(distinct)))
}

func nameSome(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// judge finds the worst that can be said of the flows that were counted. The caller holds their profile's lock.
func (n *counts) judge(c census, now time.Duration) finding {
	findings := []finding{c.judgeFlows()}
	note := func(h health, counted tally, what string) {
		if counted.share() >= notableShare {
			findings = append(findings, found(h, "%d of %d %s in the last %s", counted.Some, counted.Total, what, c.period()))
		}
	}
	note(failingChecks, n.wrong.sum(c.window, now), "answers were wrong")
	note(spareAnswering, n.spared.sum(c.window, now), "replies came from another model")
	note(someErrors, n.failed.sum(c.window, now), "requests failed")
	note(remarked, n.odd.sum(c.window, now), "replies were odd ("+n.lastRemark.Explain()+")")
	lossHealth, what := n.lastLoss.explain()
	note(lossHealth, n.lost.sum(c.window, now), what)
	for _, spot := range blindSpots(c.flows, now) {
		if spot.Lost {
			findings = append(findings, found(wentBlind, "%s can no longer be watched", spot.What))
		}
	}
	for _, a := range n.slos {
		if missed := a.missed.sum(c.window, now); a.isMissed(missed) {
			miss := found(missingSLO, "%d of %d requests missed the SLO %s in the last %s", missed.Some, missed.Total, a.slo.Name, c.period())
			if len(c.slow) > 0 {
				miss.reason += ", on " + nameFlows(c.slow)
			}
			findings = append(findings, miss)
		}
	}
	return worst(findings)
}

func (a *attainment) isMissed(missed tally) bool {
	return missed.share() > 1-a.slo.Objective && missed.Some >= min(notableMisses, missed.Total)
}

func (l loss) explain() (health, string) {
	switch l.reason {
	case loadgen.SkipBackoff:
		return backedOff, "sends were held back to spare the server"
	case loadgen.SkipBudget:
		return overBudget, "sends were held back by the budget"
	case loadgen.SkipMaxInFlight:
		return losingSends, "sends were skipped at max_in_flight"
	case loadgen.SkipUnready:
		return losingSends, "sends were skipped for want of the list of models, an OAuth2 token, " +
			"or a gateway's count of requests"
	case loadgen.SkipLate:
		return losingSends, "sends were skipped because llmload itself was late"
	default:
		return losingSends, "sends were lost to llmload's own trouble (" + l.message + ")"
	}
}
