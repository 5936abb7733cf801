package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// maxCards bounds the size of a view. Past it, the targets in the worst health come first and get the cards,
	// and the others have theirs on a page of their own.
	maxCards       = 20
	maxInAttention = 5
)

// view is what the page's script is sent. Only each target's name and health are a promise to anyone else.
type view struct {
	Version     string    `json:"version"`
	Now         time.Time `json:"now"`
	Uptime      float64   `json:"uptime"`
	Span        float64   `json:"span"`
	Paused      bool      `json:"paused"`
	ConfigFile  string    `json:"configFile"`
	LoadedAt    time.Time `json:"loadedAt,omitzero"`
	ReloadError string    `json:"reloadError"`
	Summary     string    `json:"summary"`
	// Attention has the worst few of the targets in trouble, and AlsoTroubled names the rest.
	Attention    []namedView  `json:"attention"`
	AlsoTroubled []string     `json:"alsoTroubled"`
	Targets      []targetView `json:"targets"`
	Failures     []failureRow `json:"failures"`
	Demo         *demoView    `json:"demo,omitempty"`
}

type demoView struct {
	Kinds   []string          `json:"kinds"`
	Servers []SimulatedServer `json:"servers"`
}

// findingView is a finding as it is shown.
type findingView struct {
	Health string `json:"health"`
	Tone   string `json:"tone"`
	Reason string `json:"reason"`
	// Extent counts the requests, and names their profiles.
	Extent string    `json:"extent,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Last is the time that LastLabel names.
	Last      time.Time `json:"last,omitzero"`
	LastLabel string    `json:"lastLabel,omitempty"`
	// Example is the query for a kept request that shows it.
	Example map[string]string `json:"example,omitempty"`
}

// namedView is the worst finding on a target, a model or a replica.
type namedView struct {
	Name string `json:"name"`
	findingView
}

type targetView struct {
	namedView
	// Hop says which side of a gateway its trouble is on.
	Hop  string    `json:"hop,omitempty"`
	Card *cardView `json:"card,omitempty"`
}

// judged is a target with its verdict, and the readings that led to it.
type judged struct {
	Target
	name     string
	profiles []*profile
	readings []reading
	verdict  verdict
	// probed is false while the daemon sends it nothing, whatever its flows last said.
	probed bool
}

// judgePart is the verdict on some of the target's readings.
func (t judged) judgePart(readings []reading) verdict {
	if !t.probed {
		return t.verdict
	}
	return judge(readings)
}

// view describes one target, or all for "".
func (p *Page) view(only string) view {
	state := p.options.State()
	v := view{
		Version:      p.options.Version,
		Now:          time.Now(),
		Uptime:       p.now().Seconds(),
		Span:         span.Seconds(),
		Paused:       state.Paused,
		ConfigFile:   state.ConfigFile,
		LoadedAt:     state.LoadedAt,
		ReloadError:  state.ReloadError,
		Attention:    []namedView{},
		AlsoTroubled: []string{},
		Targets:      []targetView{},
	}
	if faults := p.options.Faults; faults != nil {
		v.Demo = &demoView{faults.Kinds(), faults.Servers()}
	}
	targets, verdicts := p.judgeTargets(state, only)
	v.Summary, v.Failures = summarize(targets, only), p.latestFailures(targets)
	byHealth := slices.Clone(targets)
	slices.SortStableFunc(byHealth, func(a, b judged) int { return cmp.Compare(a.verdict.health(), b.verdict.health()) })
	for _, t := range byHealth {
		// A lone target's card is at the top already.
		if len(targets) == 1 || !t.verdict.health().isTrouble() {
			break
		}
		if len(v.Attention) < maxInAttention {
			v.Attention = append(v.Attention, p.viewNamed(t.name, t.verdict))
		} else {
			v.AlsoTroubled = append(v.AlsoTroubled, t.name)
		}
	}
	if len(targets) > maxCards {
		targets = byHealth
	}
	for i, t := range targets {
		shown := targetView{namedView: p.viewNamed(t.name, t.verdict)}
		if backends := verdicts[t.Backends]; backends != nil {
			shown.Hop = judgeHop(t.verdict, backends, t.Backends)
		}
		if i < maxCards {
			shown.Card = p.viewCard(t, only != "")
		}
		v.Targets = append(v.Targets, shown)
	}
	return v
}

// judgeTargets returns those that were asked for, by name, and the verdicts on them and on their backends.
func (p *Page) judgeTargets(state State, only string) (targets []judged, verdicts map[string]verdict) {
	byTarget := p.profilesByTarget()
	verdicts = make(map[string]verdict)
	for _, name := range slices.Sorted(maps.Keys(state.Targets)) {
		asked := only == "" || name == only
		if !asked && name != state.Targets[only].Backends {
			continue
		}
		t := judged{Target: state.Targets[name], name: name, profiles: byTarget[name]}
		for _, shared := range t.profiles {
			t.readings = append(t.readings, shared.read(p.now)...)
		}
		t.verdict, t.probed = judgeTarget(t.Target, state.Paused, t.readings)
		verdicts[name] = t.verdict
		if asked {
			targets = append(targets, t)
		}
	}
	return targets, verdicts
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

func summarize(targets []judged, only string) string {
	if only != "" && len(targets) == 0 {
		return "No such target"
	}
	well := 0
	for _, t := range targets {
		if t.verdict.health().isWell() {
			well++
		}
	}
	return fmt.Sprintf("%d of %s healthy", well, sayCount(len(targets), "target"))
}

// timeOf is by the wall clock as it is now, which may have been set since the page started.
func (p *Page) timeOf(at time.Duration) time.Time {
	if at == 0 {
		return time.Time{}
	}
	return time.Now().Add(at - p.now()).Round(time.Millisecond)
}

func (p *Page) viewNamed(name string, v verdict) namedView {
	return namedView{Name: name, findingView: p.viewFinding(v[0], name)}
}

func (p *Page) viewFinding(f finding, subject string) findingView {
	v := findingView{Health: f.health.String(), Tone: f.health.tone(), Reason: f.sentence(subject)}
	v.Since = p.timeOf(f.since)
	if f.health.isTrouble() || f.count.Total > 0 || f.health == noDataYet {
		v.Extent = f.extent()
		if len(f.profiles) > 0 {
			v.Extent = joinSome(", ", v.Extent, "in "+nameSome(f.profiles))
		}
	}
	switch {
	case f.since > 0 && f.last > 0:
		v.Last, v.LastLabel = p.timeOf(f.last), "last miss"
		if f.slo == "" {
			v.LastLabel = "latest"
		}
	case f.last > 0 && p.now()-f.last > time.Minute:
		v.Last, v.LastLabel = p.timeOf(f.last), "last reply"
	}
	if kind := healthLooks[f.health].kept; kind != "" && f.example != nil && !f.stillOpen {
		if f.health == missingSLO && f.over == [measures]float64{} {
			kind = healthLooks[failing].kept
		}
		v.Example = keptQuery(f.example.Flow)
		v.Example["kind"] = kind
	}
	return v
}
