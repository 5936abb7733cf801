package alerts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/llmload/llmload/internal/promql"
)

// Severities. Only critical is meant to wake anyone.
const (
	critical = "critical"
	warning  = "warning"
	info     = "info"
)

// rule is a recording rule or an alert, as it is written here.
type rule struct {
	record string
	labels map[string]string

	alert       string
	severity    string
	wait        string
	summary     string
	description string

	// expr is a template over fields. An alert about a target ends with the guard for a pause, so that planned
	// work raises nothing.
	expr string
	// with fills the fields that are this rule's own.
	with variant
}

// group is rules that run in order. Some count their own samples, and so depend on the interval.
type group struct {
	name     string
	interval string
	rules    []rule
}

var groups = []group{
	outageGroup,
	replicasGroup,
	canaryGroup,
	sloGroup,
	latencyGroup,
	workGroup,
	costGroup,
	symptomsGroup,
	serverGroup,
	qualityGroup,
	trendsGroup,
}

// trendsGroup has the rules that read days of samples, and so run seldom.
var trendsGroup = group{
	name:     "llmload-trends",
	interval: "2m",
	rules: slices.Concat(sloWindows("3d"), []rule{
		missedRatio,
		burningSlowly.verdict(),
		burningSlowly.hop(),
		overSlowLimit,
		modelsApart(burningSlowly),
		slowBurn,
		creeping.verdict(),
		creeping.hop(),
		latencyCreep,
	}),
}

func build(o Options) (ruleFile, error) {
	if err := o.validate(); err != nil {
		return ruleFile{}, err
	}
	s, err := newScope(o)
	if err != nil {
		return ruleFile{}, err
	}
	var file ruleFile
	for _, g := range groups {
		written := fileGroup{
			Name:     g.name,
			Interval: s.duration(g.interval),
		}
		for _, r := range g.rules {
			rendered, err := r.render(o, s)
			if err != nil {
				return ruleFile{}, fmt.Errorf("writing the rule %s%s: %w", r.record, r.alert, err)
			}
			written.Rules = append(written.Rules, rendered)
		}
		file.Groups = append(file.Groups, written)
	}
	return file, nil
}

func (r rule) render(o Options, s scope) (fileRule, error) {
	f := newFields(o, s, r.with)
	query, err := fillQuery(r.expr, f, s)
	if err != nil {
		return fileRule{}, err
	}
	edits := []promql.Edit{promql.FirstErrors, s.edit}
	if o.NativeHistograms {
		edits = []promql.Edit{promql.FirstErrors, promql.NativeHistograms, s.edit}
	}
	query, err = promql.Fit(query, edits...)
	if err != nil {
		return fileRule{}, err
	}
	if r.record != "" {
		return fileRule{
			Record: r.record,
			Expr:   query,
			Labels: r.labels,
		}, nil
	}
	summary, err := fillAnnotation(r.summary, f, s)
	if err != nil {
		return fileRule{}, err
	}
	description, err := fillAnnotation(r.description, f, s)
	if err != nil {
		return fileRule{}, err
	}
	return fileRule{
		Alert:  r.alert,
		Expr:   query,
		For:    s.duration(r.wait),
		Labels: map[string]string{"severity": r.severity},
		Annotations: map[string]string{
			"summary":     summary,
			"description": description,
			"runbook_url": withoutBraces(o.RunbookURL) + "#" + strings.ToLower(r.alert),
		},
	}, nil
}
