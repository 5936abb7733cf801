package alerts

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/internal/promql"
)

//go:generate go run ../cmd/llmload rules --output=llmload.rules.yml
//go:generate go run ../cmd/llmload rules --histograms=native --output=llmload-native.rules.yml

type ruleFile struct {
	Groups []group `yaml:"groups"`
}

type group struct {
	Name     string `yaml:"name"`
	Interval string `yaml:"interval"`
	Rules    []rule `yaml:"rules"`
}

type rule struct {
	Record      string            `yaml:"record,omitempty"`
	Alert       string            `yaml:"alert,omitempty"`
	Expr        string            `yaml:"expr"`
	For         string            `yaml:"for,omitempty"`
	Labels      map[string]string `yaml:"labels,omitempty"`
	Annotations map[string]string `yaml:"annotations,omitempty"`
}

// Severities. Only critical is meant to wake anyone.
const (
	critical = "critical"
	warning  = "warning"
	info     = "info"
)

// alert is an alerting rule as it is written here, in plain PromQL; see scope.apply.
type alert struct {
	name, severity, expr, wait string
	summary, description       string
}

// builder has a method for each rule, or for a few that belong together.
type builder struct {
	Options
	scope      scope
	histograms promql.Histograms
}

func build(o Options) (ruleFile, error) {
	if err := o.validate(); err != nil {
		return ruleFile{}, err
	}
	s, err := newScope(o)
	if err != nil {
		return ruleFile{}, err
	}
	b := builder{Options: o, scope: s, histograms: promql.Histograms{Native: o.NativeHistograms}}
	return ruleFile{Groups: []group{
		b.group("outage", "15s", b.outageRules()),
		b.group("canary", "30s", b.canaryRules()),
		b.group("slo", "30s", b.fastBurnRules()),
		b.group("latency", "1m", b.latencyRules()),
		b.group("work", "1m", b.workRules()),
		b.group("symptoms", "1m", b.symptomRules()),
		b.group("server", "1m", b.serverRules()),
		b.group("quality", "2m", b.qualityRules()),
		b.group("trends", "2m", append(b.slowBurnRules(), b.creep())),
	}}, nil
}

func (b builder) group(name, interval string, rules []rule) group {
	return group{Name: "llmload-" + name, Interval: b.scope.duration(interval), Rules: rules}
}

// record makes a recording rule, with a label if one is given as a name and a value.
func (b builder) record(name, expr string, label ...string) rule {
	r := rule{Record: name, Expr: b.expression(expr)}
	if len(label) == 2 {
		r.Labels = map[string]string{label[0]: label[1]}
	}
	return r
}

func (b builder) alert(a alert) rule {
	// The URL is the user's text, inside a template.
	runbook := strings.NewReplacer("{", "%7B", "}", "%7D").Replace(b.RunbookURL)
	link := ""
	if strings.Contains(a.summary, theTarget) {
		a.expr, link = "(\n"+strings.TrimSpace(a.expr)+"\n)\n"+unlessPaused, b.whereToLook()
	}
	return rule{
		Alert:  a.name,
		Expr:   b.expression(a.expr),
		For:    b.scope.duration(a.wait),
		Labels: map[string]string{"severity": a.severity},
		Annotations: map[string]string{
			"summary":     a.summary,
			"description": b.scope.prose(a.description) + link,
			"runbook_url": runbook + "#" + strings.ToLower(a.name),
		},
	}
}

// unlessPaused keeps planned work from raising anything about its target.
const unlessPaused = "unless on (target) llmload_target_paused == 1"

// whereToLook links to the target's page on a process that probes it, with its kept requests.
func (b builder) whereToLook() string {
	const page = "/?target={{ $labels.target | urlquery }}"
	if b.StatusURL != "" {
		return " See " + strings.NewReplacer("{", "%7B", "}", "%7D").Replace(strings.TrimRight(b.StatusURL, "/")) + page
	}
	return "{{ with or (" + b.scope.lookup(`llmload_requests_in_flight{LABELS,instance!=""}`, "target", "replica") + ") (" +
		b.scope.lookup(`llmload_target_replicas{LABELS,instance!=""}`, "target") + `) }} See http://{{ . | first | label "instance" }}` + page + "{{ end }}"
}

// likelyCause names a queue, since the alert for that is muted under the one that pages.
func (b builder) likelyCause() string {
	return "{{ with " + b.scope.lookup("max(max_over_time(llmload_server_requests_waiting{LABELS}["+b.scope.duration("5m")+"])) > "+strconv.Itoa(b.Waiting), "target") +
		" }} It is probably overloaded: up to {{ . | first | value }} requests were in its queue.{{ end }}"
}

// expression drops the tabs that indent expr in the Go source, and fits it to the options.
func (b builder) expression(expr string) string {
	return b.scope.apply(strings.TrimSpace(strings.ReplaceAll(expr, "\t", "")))
}

// count is the increase of a counter, summed.
func count(series, window, by string) string {
	return fmt.Sprintf("sum by (%s) (increase(%s[%s]))", by, series, window)
}

func percent(share float64) string { return strconv.FormatFloat(100*share, 'g', 4, 64) + "%" }

// Pieces of annotations.
const (
	theTarget  = "{{ $labels.target }}"
	theProfile = theTarget + " (profile {{ $labels.profile }})"
	theReplica = "{{ $labels.replica }} of " + theTarget
	theServer  = "{{ with $labels.replica }}{{ . }} of {{ end }}" + theTarget
	theShare   = "{{ $value | humanizePercentage }}"
	theCount   = `{{ $value | printf "%.0f" }}`
)

// RuleFile returns the rules as a file for Prometheus's rule_files.
func RuleFile(o Options) ([]byte, error) {
	file, err := build(o)
	if err != nil {
		return nil, err
	}
	return encode(file)
}

// Metadata names a Kubernetes object.
type Metadata struct {
	Name      string            `yaml:"name"`
	Namespace string            `yaml:"namespace,omitempty"`
	Labels    map[string]string `yaml:"labels,omitempty"`
}

// PrometheusRule returns the rules as an object for the Prometheus Operator.
func PrometheusRule(o Options, metadata Metadata) ([]byte, error) {
	name := regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$`)
	if !name.MatchString(metadata.Name) || (metadata.Namespace != "" && !name.MatchString(metadata.Namespace)) {
		return nil, fmt.Errorf("--name (%q) and --namespace (%q) must be Kubernetes names: lower-case letters, digits, - and dots", metadata.Name, metadata.Namespace)
	}
	file, err := build(o)
	if err != nil {
		return nil, err
	}
	// By default the Operator routes an alert only within the namespace that this label names.
	for _, group := range file.Groups {
		for _, r := range group.Rules {
			if r.Alert != "" && metadata.Namespace != "" && !slices.Contains(o.KeepLabels, "namespace") {
				r.Labels["namespace"] = metadata.Namespace
			}
		}
	}
	return encode(struct {
		APIVersion string   `yaml:"apiVersion"`
		Kind       string   `yaml:"kind"`
		Metadata   Metadata `yaml:"metadata"`
		Spec       ruleFile `yaml:"spec"`
	}{"monitoring.coreos.com/v1", "PrometheusRule", metadata, file})
}

func encode[T any](document T) ([]byte, error) {
	text, err := yaml.Dump(document, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return nil, fmt.Errorf("writing the rules: %w", err)
	}
	return append([]byte("# Written by `llmload rules`. To change it, run that with other flags.\n"), text...), nil
}
