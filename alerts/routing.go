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
}

// No warning mutes a page. A page that mutes LLMLoadQueueFull names the queue itself.
var mutes = []mute{
	{
		causes: "NoReplicas",
		equal:  []string{"target"},
	},
	{
		causes: "TargetDown",
		spared: "NoReplicas",
		equal:  []string{"target"},
	},
	{
		causes: "SLOFastBurn",
		effects: "SLOSlowBurn RequestsFailing LatencyRegression LatencyCreep " +
			"StreamsStalling StreamsStuttering QueueFull KVCacheFull Skipping BackedOff Busier",
		equal: []string{"target"},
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
		equal:   []string{"target"},
	},
	{
		causes:  "ChecksRegressed",
		effects: "ChecksFailing",
		equal:   []string{"target", "check"},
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
}

type alertmanagerConfig struct {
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

type route struct {
	Receiver      string   `yaml:"receiver"`
	GroupBy       []string `yaml:"group_by,flow"`
	GroupWait     string   `yaml:"group_wait"`
	GroupInterval string   `yaml:"group_interval"`
}

// Alertmanager returns a config in which one incident is one notification. Its receiver, llmload,
// tells nobody until it is given a webhook or the like.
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
		if m.equal != nil {
			r.Equal = slices.Concat(m.equal, s.kept)
		}
		inhibitions = append(inhibitions, r)
	}
	return encode(alertmanagerConfig{
		Route: route{
			Receiver:      "llmload",
			GroupBy:       append([]string{"target"}, s.kept...),
			GroupWait:     s.duration("30s"),
			GroupInterval: s.duration("5m"),
		},
		Receivers: []receiver{{Name: "llmload"}},
		Inhibit:   inhibitions,
	})
}
