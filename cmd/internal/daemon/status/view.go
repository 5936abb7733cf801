package status

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// maxCharted bounds the size of a view. Past it, the targets in the worst health come first and
// get the charts, and the others have them on a page of their own.
const maxCharted = 20

const maxReplicasShown = 6

// view is what the page's script is sent. Its shape is no promise to anyone else.
type view struct {
	Version     string       `json:"version"`
	Now         time.Time    `json:"now"`
	Uptime      float64      `json:"uptime"`
	Span        float64      `json:"span"`
	Paused      bool         `json:"paused"`
	ConfigFile  string       `json:"configFile"`
	LoadedAt    time.Time    `json:"loadedAt,omitzero"`
	ReloadError string       `json:"reloadError"`
	Targets     []targetView `json:"targets"`
	Failures    []failure    `json:"failures"`
	Demo        *demoView    `json:"demo,omitempty"`
}

type demoView struct {
	Kinds   []string          `json:"kinds"`
	Servers []SimulatedServer `json:"servers"`
}

// verdictView is a finding as it is shown. A lower Rank is worse.
type verdictView struct {
	Health string `json:"health"`
	Tone   string `json:"tone"`
	Reason string `json:"reason"`
	Rank   health `json:"rank"`
}

func (f finding) view() verdictView {
	looks := healthLooks[f.health]
	return verdictView{Health: looks.name, Tone: looks.tone, Reason: f.reason, Rank: f.health}
}

type modelView struct {
	Name string `json:"name"`
	verdictView
}

type targetView struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
	verdictView
	// Models has the worst first. Like Profiles, it is absent for a target that is not charted.
	Models   []modelView   `json:"models,omitempty"`
	Profiles []profileView `json:"profiles,omitempty"`

	models   []modelVerdict
	profiles []*profile
}

type profileView struct {
	Name string `json:"name"`
	// Window is how long, in seconds, its results count as recent.
	Window   float64      `json:"window"`
	Failed   tally        `json:"failed"`
	Wrong    tally        `json:"wrong"`
	Lost     tally        `json:"lost"`
	SLOs     []sloView    `json:"slos"`
	TTFT     [][3]float32 `json:"ttft"`
	TPOT     [][3]float32 `json:"tpot"`
	Duration [][3]float32 `json:"duration"`
	// Replicas has the slowest few, if there are several.
	Replicas []replicaView `json:"replicas"`
	Blind    []blindSpot   `json:"blind"`
	// NewBaseline is when a reload last made the alerts learn the profile afresh.
	NewBaseline time.Time `json:"newBaseline,omitzero"`
	// FailedAt has the age of each step with an error.
	FailedAt []float32 `json:"failedAt"`
}

type replicaView struct {
	Name  string  `json:"name"`
	Model string  `json:"model"`
	TTFT  float64 `json:"ttft"`
	TPOT  float64 `json:"tpot"`
	// Waiting is absent for a backend, which is not known until it replies.
	Waiting *int `json:"waiting,omitempty"`
}

type sloView struct {
	Name      string  `json:"name"`
	Objective float64 `json:"objective"`
	TTFT      float64 `json:"ttft"`
	TPOT      float64 `json:"tpot"`
	// Missed is over the window that the target's health is judged by, so that the two agree.
	Missed tally `json:"missed"`
	Met    bool  `json:"met"`
	// MissedBy names a few of the models that miss it, if there are others that do not.
	MissedBy string `json:"missedBy"`
}

// view describes one target, or all for "".
func (p *Page) view(only string) view {
	state := p.options.State()
	v := view{
		Version: p.options.Version, Now: time.Now(), Uptime: p.now().Seconds(), Span: span.Seconds(),
		Paused: state.Paused, ConfigFile: state.ConfigFile, LoadedAt: state.LoadedAt, ReloadError: state.ReloadError,
		Targets: []targetView{},
	}
	if faults := p.options.Faults; faults != nil {
		v.Demo = &demoView{faults.Kinds(), faults.Servers()}
	}
	byTarget := p.profilesByTarget()
	for _, name := range slices.Sorted(maps.Keys(state.Targets)) {
		if only == "" || name == only {
			v.Targets = append(v.Targets, p.viewTarget(name, state, byTarget[name]))
		}
	}
	v.Failures = latestFailures(v.Targets)
	if len(v.Targets) > maxCharted {
		slices.SortStableFunc(v.Targets, func(a, b targetView) int { return cmp.Compare(a.Rank, b.Rank) })
	}
	for i := range min(len(v.Targets), maxCharted) {
		for _, shared := range v.Targets[i].profiles {
			v.Targets[i].Profiles = append(v.Targets[i].Profiles, p.viewProfile(shared))
		}
		sayBlindSpotsOnce(v.Targets[i].Profiles)
		for _, m := range v.Targets[i].models {
			v.Targets[i].Models = append(v.Targets[i].Models, modelView{m.name, m.view()})
		}
	}
	return v
}

func (p *Page) profilesByTarget() map[string][]*profile {
	p.mu.Lock()
	all := slices.Collect(maps.Values(p.profiles))
	p.mu.Unlock()
	slices.SortFunc(all, func(a, b *profile) int { return cmp.Compare(a.profile, b.profile) })
	byTarget := make(map[string][]*profile)
	for _, shared := range all {
		byTarget[shared.target] = append(byTarget[shared.target], shared)
	}
	return byTarget
}

func (p *Page) viewTarget(name string, state State, profiles []*profile) targetView {
	var findings []finding
	var models []modelVerdict
	for _, shared := range profiles {
		if rates := shared.rates(); len(rates) > 0 {
			shared.mu.Lock()
			now := p.now()
			findings = append(findings, shared.judge(takeCensus(rates, now), now).in(shared.profile))
			models = append(models, shared.judgeModels(rates, now)...)
			shared.mu.Unlock()
		}
	}
	models = worstOfEach(models)
	known := state.Targets[name]
	if len(findings) > 0 {
		findings = append(findings, judgeUnprobed(known.Unprobed)...)
	}
	if known.DiscoveryError != "" {
		findings = append(findings, finding{staleReplicas, known.DiscoveryError})
	}
	var verdict finding
	switch {
	case !known.PausedUntil.IsZero():
		verdict = found(paused, "Planned work, for another %s", time.Until(known.PausedUntil).Round(time.Second))
	case known.Replicas == 0 && known.ScaleToZero && known.DiscoveryError == "":
		verdict = finding{asleep, "It has scaled to zero"}
	case known.Replicas == 0:
		verdict = finding{noReplicas, strings.TrimSuffix("Discovery has found no address. "+known.DiscoveryError, ". ")}
	case state.Paused:
		verdict = finding{paused, "Nothing is being sent, so its health is unknown"}
	case len(findings) == 0:
		verdict = finding{noTraffic, "No profile sends to it from this process"}
	default:
		verdict = judgeTarget(worst(findings), models)
	}
	if verdict.health == paused {
		for i := range models {
			models[i].finding = verdict
		}
	}
	return targetView{
		Name:        name,
		Replicas:    known.Replicas,
		verdictView: verdict.view(),
		models:      models,
		profiles:    profiles,
	}
}

// rates has each running flow's rate, or -1 if it has none. The engine is asked with no lock held.
func (p *profile) rates() map[*flow]float64 {
	p.mu.Lock()
	flows := slices.Collect(maps.Keys(p.flows))
	p.mu.Unlock()
	rates := make(map[*flow]float64, len(flows))
	for _, f := range flows {
		rates[f] = -1
		if f.Rate != nil {
			rates[f] = f.Rate()
		}
	}
	return rates
}

func (p *Page) viewProfile(shared *profile) profileView {
	rates := shared.rates()
	shared.mu.Lock()
	defer shared.mu.Unlock()
	now := p.now()
	all := takeCensus(rates, now)
	v := profileView{
		Name: shared.profile, Window: all.window.Seconds(),
		Duration: shared.duration.points(now), Replicas: []replicaView{},
		Failed: shared.failed.sum(span, now), Wrong: shared.wrong.sum(span, now), Lost: shared.lost.sum(span, now),
		TTFT: shared.ttft.points(now), TPOT: shared.tpot.points(now), FailedAt: []float32{},
	}
	v.Blind = blindSpots(all.flows, now)
	v.NewBaseline = shared.newBaseline
	v.SLOs = shared.viewSLOs(rates, all.window, now)
	replicas := make(map[string]bool)
	for f := range rates {
		replicas[f.Replica] = true
	}
	delete(replicas, "")
	for f := range rates {
		if f.Replica != "" && len(replicas) > 1 {
			v.Replicas = append(v.Replicas, f.viewReplica())
		}
	}
	slices.SortFunc(v.Replicas, func(a, b replicaView) int { return cmp.Compare(b.TTFT+b.TPOT, a.TTFT+a.TPOT) })
	v.Replicas = v.Replicas[:min(len(v.Replicas), maxReplicasShown)]
	slices.SortFunc(v.Replicas, func(a, b replicaView) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Model, b.Model))
	})
	for start, failed := range shared.failed.last(span, now) {
		if failed.Some > 0 {
			v.FailedAt = append(v.FailedAt, age(start, now))
		}
	}
	return v
}

// viewSLOs calls an SLO missed if any model misses it, as the target's verdict does. It needs the profile's lock.
func (p *profile) viewSLOs(rates map[*flow]float64, window, now time.Duration) []sloView {
	models, missedBy := byModel(rates), make(map[string][]string)
	for m, own := range models {
		ownWindow := takeCensus(own, now).window
		for _, a := range m.slos {
			if a.isMissed(a.missed.sum(ownWindow, now)) {
				missedBy[a.slo.Name] = append(missedBy[a.slo.Name], m.name)
			}
		}
	}
	views := []sloView{}
	for _, a := range p.slos {
		missed, by := a.missed.sum(window, now), missedBy[a.slo.Name]
		v := sloView{
			Name:      a.slo.Name,
			Objective: a.slo.Objective,
			TTFT:      a.slo.TTFT.Seconds(),
			TPOT:      a.slo.TPOT.Seconds(),
			Missed:    missed,
			Met:       !a.isMissed(missed) && len(by) == 0,
		}
		if len(by) < len(models) {
			slices.Sort(by)
			v.MissedBy = nameSome(by)
		}
		views = append(views, v)
	}
	return views
}

// viewReplica needs the profile's lock.
func (f *flow) viewReplica() replicaView {
	v := replicaView{
		Name:  f.Replica,
		Model: f.Model,
		TTFT:  f.pulse.ttft,
		TPOT:  f.pulse.tpot,
	}
	if !f.Backend {
		v.Waiting = new(f.pulse.waiting)
	}
	return v
}
