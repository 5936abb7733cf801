package alerts

import (
	"cmp"
	"slices"
	"strings"
)

// A mute says that while one of some alerts fires, the others that it explains add nothing.
type mute struct {
	// causes and effects are names without LLMLoad. No effects means all other alerts but those in spared.
	causes, effects, spared string
	// equal are the labels that the two must share, beside those that are kept.
	equal []string
	// causesWith and effectsWith are more matchers for each side.
	causesWith, effectsWith []string
}

// When a pair's backends are at fault, these match the alerts of either target, of the gateway and of the backends.
var (
	ofEither   = []string{`hop="backends"`}
	ofGateway  = []string{`hop="backends"`, `via="gateway"`}
	ofBackends = []string{`hop="backends"`, `via!="gateway"`}
)

// An outage with no model label is the whole target's.
var ofAllModels = []string{`model=""`}

const effectsOfABurn = "SLOSlowBurn RequestsFailing LatencyRegression LatencyCreep " +
	"StreamsStalling StreamsStuttering QueueFull KVCacheFull Skipping BackedOff Busier"

// No warning mutes a page. A page that mutes LLMLoadQueueFull names the queue itself.
var mutes = []mute{
	{
		causes: "NoReplicas",
		equal:  []string{"target"},
	},
	{
		causes:     "TargetDown",
		causesWith: ofAllModels,
		spared:     "NoReplicas",
		equal:      []string{"target"},
	},
	{
		causes: "TargetDown",
		spared: "NoReplicas",
		equal:  []string{"target", "model"},
	},
	// One model's burn says nothing of another model.
	{
		causes:     "SLOFastBurn",
		causesWith: []string{`model=""`},
		effects:    effectsOfABurn,
		equal:      []string{"target"},
	},
	{
		causes:  "SLOFastBurn",
		effects: effectsOfABurn,
		equal:   []string{"target", "model"},
	},
	{
		causes:      "SLOFastBurn",
		effects:     effectsOfABurn,
		effectsWith: []string{`model=""`},
		equal:       []string{"target"},
	},
	{
		causes: "ReplicaDown",
		spared: "NoReplicas TargetDown SLOFastBurn",
		equal:  []string{"target", "replica"},
	},
	{
		causes:  "ReplicaDown ReplicaFailing ReplicaSlow",
		effects: "RequestsFailing SLOSlowBurn Skipping",
		equal:   []string{"target"},
	},
	{
		causes:  "LatencyRegression",
		effects: "ReplicaSlow LatencyCreep Busier",
		equal:   []string{"target"},
	},
	{
		causes:  "QueueFull",
		effects: "KVCacheFull Busier SLOSlowBurn StreamsStuttering Skipping BackedOff",
		equal:   []string{"target"},
	},
	{
		causes:  "ModelChanged",
		effects: "ChecksRegressed ChecksFailing",
		equal:   []string{"target", "model"},
	},
	{
		causes:  "ChecksRegressed",
		effects: "ChecksFailing",
		equal:   []string{"target", "model", "check"},
	},
	{
		causes:  "KeyRefused",
		effects: "ServerMetricsDown Skipping BackedOff WentBlind",
		equal:   []string{"target"},
	},
	{
		causes:  "ProcessDown",
		effects: "Absent ReplicasUnprobed",
	},
	{
		causes:     "ModelChanged",
		causesWith: []string{`reason="fallback"`},
		effects: "ReplicaDown ReplicaFailing RequestsFailing StreamsStalling SLOSlowBurn " +
			"ChecksInconclusive WentBlind",
		equal: []string{"target"},
	},

	// Of two like pages the gateway's stands, since it is the last to recover.
	{
		causes:      "TargetDown",
		causesWith:  slices.Concat(ofGateway, ofAllModels),
		effects:     "TargetDown SLOFastBurn",
		effectsWith: ofBackends,
		equal:       []string{"backends"},
	},
	{
		causes:      "TargetDown",
		causesWith:  ofGateway,
		effects:     "TargetDown SLOFastBurn",
		effectsWith: ofBackends,
		equal:       []string{"backends", "model"},
	},
	{
		causes:      "SLOFastBurn",
		causesWith:  ofGateway,
		effects:     "SLOFastBurn",
		effectsWith: ofBackends,
		equal:       []string{"backends"},
	},
	{
		causes:      "TargetDown NoReplicas",
		causesWith:  slices.Concat(ofBackends, ofAllModels),
		effectsWith: ofGateway,
		equal:       []string{"backends"},
	},
	{
		causes:      "TargetDown",
		causesWith:  ofBackends,
		effectsWith: ofGateway,
		equal:       []string{"backends", "model"},
	},
	{
		causes:      "SLOFastBurn",
		causesWith:  ofEither,
		effects:     "SLOSlowBurn RequestsFailing LatencyRegression LatencyCreep StreamsStalling StreamsStuttering",
		effectsWith: ofEither,
		equal:       []string{"backends"},
	},

	// Of two like warnings the backends' stands, since it is nearer to the fault.
	{
		causes:      "ReplicaDown ReplicaFailing RequestsFailing StreamsStalling",
		causesWith:  ofBackends,
		effects:     "ReplicaDown ReplicaFailing RequestsFailing StreamsStalling SLOSlowBurn",
		effectsWith: ofGateway,
		equal:       []string{"backends"},
	},
	{
		causes:      "ReplicaSlow LatencyRegression StreamsStuttering",
		causesWith:  ofBackends,
		effects:     "ReplicaSlow LatencyRegression StreamsStuttering LatencyCreep SLOSlowBurn",
		effectsWith: ofGateway,
		equal:       []string{"backends"},
	},
	{
		causes:      "SLOSlowBurn LatencyCreep",
		causesWith:  ofBackends,
		effects:     "SLOSlowBurn LatencyCreep",
		effectsWith: ofGateway,
		equal:       []string{"backends"},
	},
}

// The receivers. The last is meant to stay empty.
const (
	toPager   = "llmload-page"
	toTickets = "llmload-ticket"
	toNobody  = "llmload-nobody"
)

type alertmanagerConfig struct {
	Templates []string      `yaml:"templates,flow"`
	Route     route         `yaml:"route"`
	Receivers []receiver    `yaml:"receivers"`
	Inhibit   []inhibitRule `yaml:"inhibit_rules"`
}

type receiver struct {
	Name string `yaml:"name"`
}

type inhibitRule struct {
	Source []string `yaml:"source_matchers"`
	Target []string `yaml:"target_matchers"`
	Equal  []string `yaml:"equal,flow,omitempty"`
}

// A route takes from its parent what it leaves empty. Each has groups of its own, and so incidents of its own.
type route struct {
	Matchers      []string `yaml:"matchers,omitempty"`
	Receiver      string   `yaml:"receiver"`
	GroupBy       []string `yaml:"group_by,flow,omitempty"`
	GroupWait     string   `yaml:"group_wait,omitempty"`
	GroupInterval string   `yaml:"group_interval,omitempty"`
	Routes        []route  `yaml:"routes,omitempty"`
}

// bySeverity makes a ticket of all that is neither a page nor info. Both targets of a pair share a group, which
// waits for the later of their alerts.
func bySeverity(s scope) route {
	byPair := append([]string{"backends"}, s.kept...)
	return route{
		Receiver:      toTickets,
		GroupBy:       append([]string{"target"}, s.kept...),
		GroupWait:     s.duration("30s"),
		GroupInterval: s.duration("5m"),
		Routes: []route{
			{
				Matchers: []string{`severity="info"`},
				Receiver: toNobody,
			},
			{
				Matchers:  []string{`severity="critical"`, `hop="backends"`},
				Receiver:  toPager,
				GroupBy:   byPair,
				GroupWait: s.duration("1m"),
			},
			{
				Matchers: []string{`severity="critical"`},
				Receiver: toPager,
			},
			{
				Matchers:  ofEither,
				Receiver:  toTickets,
				GroupBy:   byPair,
				GroupWait: s.duration("5m"),
			},
		},
	}
}

// Alertmanager returns a config in which one incident is one notification. Its receivers tell nobody until they
// are given a webhook or the like.
func Alertmanager(o Options) ([]byte, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	s, err := newScope(o)
	if err != nil {
		return nil, err
	}
	named := func(operator, names string) string {
		return "alertname" + operator + `"LLMLoad(` + strings.Join(strings.Fields(names), "|") + `)"`
	}
	var inhibitions []inhibitRule
	for _, m := range mutes {
		r := inhibitRule{
			Source: []string{named("=~", m.causes)},
			Target: []string{named("=~", cmp.Or(m.effects, ".*"))},
		}
		if m.effects == "" {
			r.Target = append(r.Target, named("!~", m.causes+" "+m.spared))
		}
		r.Source = append(r.Source, m.causesWith...)
		r.Target = append(r.Target, m.effectsWith...)
		if m.equal != nil {
			r.Equal = slices.Concat(m.equal, s.kept)
		}
		inhibitions = append(inhibitions, r)
	}
	return encode(alertmanagerConfig{
		Templates: []string{"llmload.tmpl"},
		Route:     bySeverity(s),
		Receivers: []receiver{{Name: toPager}, {Name: toTickets}, {Name: toNobody}},
		Inhibit:   inhibitions,
	})
}
