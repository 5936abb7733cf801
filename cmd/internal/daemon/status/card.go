package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	maxFindings = 6
	// A target's own page has room for more replicas than its card among others.
	maxReplicasOnCard, maxReplicasOnPage = 6, 50
)

// cardView has the details of a target. Each part is the verdict on some of the same readings.
type cardView struct {
	Facts string `json:"facts"`
	// Findings are those after the first, which the heading has.
	Findings []findingView `json:"findings"`
	// Models and Replicas have the worst first, and are empty unless there are several.
	Models   []namedView   `json:"models"`
	Replicas []replicaView `json:"replicas"`
	// OtherReplicas counts those that there was no room for.
	OtherReplicas string        `json:"otherReplicas"`
	Charts        []chartView   `json:"charts"`
	Profiles      []profileView `json:"profiles"`
	Blind         []blindSpot   `json:"blind"`
}

type replicaView struct {
	namedView
	// Figures are of one Profile, since those of two can't be compared.
	Profile string       `json:"profile"`
	Figures []figureView `json:"figures"`
	Load    string       `json:"load"`
}

type profileView struct {
	Name string `json:"name"`
	// Figures are of now, and Counts of the last span.
	Figures []figureView `json:"figures"`
	Counts  []figureView `json:"counts"`
	SLOs    []sloView    `json:"slos"`
	// NewBaseline is when a reload last made the alerts learn the profile afresh.
	NewBaseline time.Time `json:"newBaseline,omitzero"`
}

// part is a model's or a replica's share of a target.
type part struct {
	name     string
	readings []reading
	verdict  verdict
}

// partsBy has the worst first, and leaves out the flows with no such name.
func (t judged) partsBy(nameOf func(*flow) string) (parts []part) {
	byName := make(map[string][]reading)
	for _, r := range t.readings {
		byName[nameOf(r.flow)] = append(byName[nameOf(r.flow)], r)
	}
	delete(byName, "")
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, part{name, byName[name], t.judgePart(byName[name])})
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.verdict.health(), b.verdict.health()) })
	return parts
}

func inProfile(readings []reading, name string) (own []reading) {
	for _, r := range readings {
		if r.flow.Profile == name {
			own = append(own, r)
		}
	}
	return own
}

// viewCard says more on a target's own page.
func (p *Page) viewCard(t judged, ownPage bool) *cardView {
	card := &cardView{
		Findings: []findingView{},
		Models:   []namedView{},
		Replicas: []replicaView{},
		Charts:   []chartView{},
		Profiles: []profileView{},
		Blind:    blindSpotsOf(t.readings),
	}
	for _, f := range t.verdict[1:] {
		// Beside trouble, doubt and good news are noise.
		worthSaying := f.health.isTrouble() || f.words != "" || f.health != healthy && !t.verdict.health().isTrouble()
		if worthSaying && len(card.Findings) < maxFindings {
			shown := p.viewFinding(f, t.name)
			if f.health.isWell() {
				shown.Health, shown.Tone = "Note", toneUnknown
			}
			card.Findings = append(card.Findings, shown)
		}
	}
	models := t.partsBy(func(f *flow) string { return f.Model })
	replicas := t.partsBy(func(f *flow) string { return f.Replica })
	card.Facts = t.facts(models, replicas)
	if len(replicas) < 2 && len(t.readings) > 0 {
		card.Facts = joinSome(" · ", card.Facts, p.sayLoad(t.name, t.readings[0].flow.Replica))
	}
	if len(models) > 1 {
		for _, m := range models {
			card.Models = append(card.Models, p.viewNamed(m.name, m.verdict))
		}
	}
	var plots []plot
	for _, shared := range t.profiles {
		if own := inProfile(t.readings, shared.profile); len(own) > 0 {
			plots = append(plots, plotOf(len(card.Profiles), own, t.judgePart(own)))
			card.Profiles = append(card.Profiles, p.viewProfile(t, shared, own))
		}
	}
	if len(plots) > 0 {
		card.Charts = viewCharts(plots, ownPage, p.now)
	}
	if len(replicas) > 1 {
		room := maxReplicasOnCard
		if ownPage {
			room = maxReplicasOnPage
		}
		card.Replicas, card.OtherReplicas = p.viewReplicas(t, replicas, room, leadOf(plots).profile.profile)
	}
	return card
}

func (t judged) facts(models, replicas []part) string {
	var model, behind, pair string
	if len(models) == 1 {
		model = models[0].name
	} else if len(models) > 1 {
		model = sayCount(len(models), "model")
	}
	if len(replicas) > 0 && replicas[0].readings[0].flow.Backend {
		behind = sayCount(len(replicas), "backend")
	} else if t.Replicas != 1 {
		behind = sayCount(t.Replicas, "replica")
	}
	if t.Backends != "" {
		pair = "in front of " + t.Backends
	}
	return joinSome(" · ", model, behind, pair)
}

// sayLoad is the server's own count of everyone's requests, which tells a busier server from a slower one.
func (p *Page) sayLoad(target, replica string) string {
	loads := p.options.Loads(target, replica)
	if len(loads) == 0 || time.Since(loads[len(loads)-1].At) > time.Minute {
		return ""
	}
	load := loads[len(loads)-1]
	return fmt.Sprintf("the server has %.0f running, %.0f queued", load.Running, load.Waiting)
}

// viewReplica gives the figures of the lead profile, unless the replica has none or is in trouble only in others.
func (p *Page) viewReplica(t judged, r part, lead string) replicaView {
	worst, own := r.verdict[0], inProfile(r.readings, lead)
	if worst.example != nil && worst.health.isTrouble() && !slices.Contains(worst.profiles, lead) {
		own = inProfile(r.readings, worst.example.Profile)
	} else if own == nil {
		own = inProfile(r.readings, r.readings[0].flow.Profile)
	}
	first := own[0].flow
	v := replicaView{namedView: p.viewNamed(r.name, r.verdict), Profile: first.Profile}
	v.Figures = slices.DeleteFunc(t.figuresOf(own), func(f figureView) bool { return f.Value == noValue })
	if first.Backend {
		// A gateway's name for a backend may be a hash, which says nothing of what it serves.
		if len(own) == 1 {
			v.Profile = joinSome(", ", first.Model, first.Profile)
		}
		return v
	}
	waiting := 0
	for _, one := range own {
		waiting += one.waiting
	}
	v.Figures = append(v.Figures, figureView{Label: "open", Value: fmt.Sprint(waiting)})
	v.Load = p.sayLoad(t.name, r.name)
	return v
}

func (p *Page) viewReplicas(t judged, replicas []part, room int, lead string) (shown []replicaView, others string) {
	for _, r := range replicas[:min(len(replicas), room)] {
		shown = append(shown, p.viewReplica(t, r, lead))
	}
	rest := replicas[len(shown):]
	var counts []string
	for len(rest) > 0 {
		name := rest[0].verdict.health().String()
		alike := slices.IndexFunc(rest, func(r part) bool { return r.verdict.health().String() != name })
		if alike < 0 {
			alike = len(rest)
		}
		counts, rest = append(counts, fmt.Sprintf("%s: %d more", name, alike)), rest[alike:]
	}
	return shown, joinSome(" · ", counts...)
}

func (p *Page) viewProfile(t judged, shared *profile, own []reading) profileView {
	v := profileView{Name: shared.profile, Figures: t.figuresOf(own), SLOs: []sloView{}}
	slos := own[len(own)-1].flow.SLOs
	lastMisses := make([]time.Duration, len(slos))
	shared.mu.Lock()
	now := p.now()
	failed, wrong, lost := shared.past.failed.sum(now), shared.past.wrong.sum(now), shared.past.lost.sum(now)
	v.NewBaseline = shared.newBaseline
	for i, slo := range slos {
		if a := shared.attainmentOf(slo); a != nil {
			lastMisses[i] = a.lastBad
		}
	}
	shared.mu.Unlock()
	v.Counts = countsOf(t.judgePart(own), failed, wrong, lost)
	for i, slo := range slos {
		v.SLOs = append(v.SLOs, p.viewSLO(t, slo, own, lastMisses[i]))
	}
	return v
}
