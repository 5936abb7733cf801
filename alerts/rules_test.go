package alerts

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/alerts/internal/ruler"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/testkit"
	"github.com/llmload/llmload/loadgen"
)

func TestCommittedFilesAreCurrent(t *testing.T) {
	for name, native := range map[string]bool{"llmload.rules.yml": false, "llmload-native.rules.yml": true} {
		loadRules(t, optionsFor(native))
		want, _ := RuleFile(optionsFor(native))
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is not what the builders give (%v); run `make generate`", name, err)
		}
	}
}

func TestGroupsFitHostedRulers(t *testing.T) {
	for _, g := range groups {
		if len(g.rules) > 20 {
			t.Errorf("%s has %d rules, and Mimir refuses a group of over 20", g.name, len(g.rules))
		}
	}
}

func TestRulesReadOnlyWhatExists(t *testing.T) {
	for _, native := range []bool{false, true} {
		recorded := []string{"up", "ALERTS"}
		rules := loadRules(t, optionsFor(native))
		for _, r := range rules {
			// Only the past of a later rule can be read.
			for _, read := range r.Reads {
				records := func(later ruler.Rule) bool { return later.Record == read.Name }
				if read.OriginalOffset > 0 && slices.ContainsFunc(rules, records) {
					recorded = append(recorded, read.Name)
				}
			}
			recorded = append(recorded, r.Record)
			if err := testkit.CheckQuery(r.Expr, native, recorded...); err != nil {
				t.Errorf("%s%s: %v", r.Record, r.Alert, err)
			}
		}
	}
}

func TestRulesMatchOnlyValuesThatOccur(t *testing.T) {
	values := map[string]string{
		"outcome":     fmt.Sprint(loadgen.Outcomes()),
		"class":       fmt.Sprint(loadgen.Classes()),
		"reason":      strings.Trim(fmt.Sprint(loadgen.SkipReasons()), "[]") + " " + string(loadgen.RemarkFallback),
		"batch_up_to": catalog.Queued + " overall",
	}
	values["reason"] += " " + string(loadgen.BlindMixedMetrics) + " " + string(loadgen.BlindGone)
	for _, f := range floors {
		values["measure"] += " " + string(f.Measure)
	}
	for _, r := range loadRules(t, DefaultOptions()) {
		for _, series := range r.Reads {
			for _, m := range series.LabelMatchers {
				known := strings.Fields(strings.Trim(values[m.Name], "[]"))
				unknown := func(pattern string) bool {
					return !slices.ContainsFunc(known, regexp.MustCompile("^"+pattern+"$").MatchString)
				}
				if len(known) > 0 && slices.ContainsFunc(strings.Split(m.Value, "|"), unknown) {
					t.Errorf("%s%s: %s is not among %v", r.Record, r.Alert, m, known)
				}
			}
		}
	}
}

func TestEachAlertIsDocumented(t *testing.T) {
	runbook, _ := os.ReadFile("../docs/runbook.md")
	reference, _ := os.ReadFile("../docs/alerts.md")
	more, _ := os.ReadFile("../docs/regressions.md")
	reference = append(reference, more...)
	var alerts []string
	for _, r := range loadRules(t, DefaultOptions()) {
		if r.Alert == "" {
			if !bytes.Contains(reference, []byte("`"+r.Record+"`")) {
				t.Errorf("docs/alerts.md does not list %s", r.Record)
			}
			continue
		}
		alerts = append(alerts, r.Alert)
		row := "[" + r.Alert + "](runbook.md#" + strings.ToLower(r.Alert) + ") | " + r.Labels["severity"] + " |"
		if !bytes.Contains(reference, []byte(row)) {
			t.Errorf("docs/alerts.md has no row with %s", row)
		}
	}
	var sections []string
	for _, heading := range regexp.MustCompile(`(?m)^### (LLMLoad\w+)$`).FindAllSubmatch(runbook, -1) {
		sections = append(sections, string(heading[1]))
	}
	slices.Sort(alerts)
	slices.Sort(sections)
	if !slices.Equal(alerts, sections) {
		t.Errorf("the alerts are\n%v, but docs/runbook.md has sections for\n%v", alerts, sections)
	}
}

func TestEachAlertAboutATargetYieldsToAPauseAndLinksToItsPage(t *testing.T) {
	for _, r := range loadRules(t, DefaultOptions()) {
		if r.Alert == "" || slices.Contains(processAlerts, r.Alert) {
			continue
		}
		// At the root, since an `or` above the guard would get round it.
		expr, _ := ruler.Parser.ParseExpr(r.Expr)
		root, ok := expr.(*parser.BinaryExpr)
		const guard = "unless on (target) llmload_target_paused == 1"
		if !ok || root.String() != root.LHS.String()+" "+guard {
			t.Errorf("%s must end with `%s`, with any `or` before it in brackets", r.Alert, guard)
		}
		if !strings.Contains(r.Annotations["description"], "/?target=") {
			t.Errorf("%s does not link to its target's page", r.Alert)
		}
	}
}

func TestHistogramsInTheOtherFormAreNoticed(t *testing.T) {
	const missing = "LLMLoadHistogramsMissing"
	stored := func(edges ...string) *ruler.Store {
		s := ruler.NewStore()
		for at := time.Duration(0); at <= 15*time.Minute; at += time.Minute {
			s.Named("llmload_requests_total", "target", "a", "outcome", "success").Add(at, at.Seconds())
			for _, edge := range edges {
				s.Named("llmload_request_duration_seconds_bucket", "target", "a", "le", edge).Add(at, at.Seconds())
			}
		}
		return s
	}
	for name, test := range map[string]struct {
		native bool
		input  *ruler.Store
	}{
		"classic rules, native histograms":            {false, asNative(stored("1", "+Inf"))},
		"native rules, classic histograms":            {true, stored("1", "+Inf")},
		"classic rules, only the +Inf bucket scraped": {false, stored("+Inf")},
	} {
		rules := ruler.NeededFor(loadRules(t, optionsFor(test.native)), missing)
		if r := runRules(t, rules, test.input, 15*time.Minute); len(r.Firing) != 1 {
			t.Errorf("%s: %d alerts, want one", name, len(r.Firing))
		}
	}
}

func durations(r ruler.Rule) []time.Duration {
	all := []time.Duration{r.Interval, time.Duration(r.For)}
	expr, _ := ruler.Parser.ParseExpr(r.Expr)
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		switch selector := node.(type) {
		case *parser.MatrixSelector:
			all = append(all, selector.Range)
		case *parser.VectorSelector:
			all = append(all, selector.OriginalOffset)
		}
		return nil
	})
	return all
}

func TestSpeedupShortensEveryDuration(t *testing.T) {
	o := DefaultOptions()
	normal := loadRules(t, o)
	for _, o.Speedup = range []int{7, maxSpeedup} {
		for i, fast := range loadRules(t, o) {
			shortened := func(got, whole time.Duration) bool {
				return (got - whole/time.Duration(o.Speedup)).Abs() < time.Millisecond
			}
			if !slices.EqualFunc(durations(fast), durations(normal[i]), shortened) {
				t.Errorf("%s%s at %d times the speed has %v, from %v",
					fast.Record, fast.Alert, o.Speedup, durations(fast), durations(normal[i]))
			}
		}
	}
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	for want, spoil := range map[string]func(*Options){
		"--speedup is 0":                func(o *Options) { o.Speedup = 0 },
		"--speedup is 61":               func(o *Options) { o.Speedup = 61 },
		"--threshold.errors is 5":       func(o *Options) { o.ErrorRatio = 5 },
		"--threshold.creep is NaN":      func(o *Options) { o.Creep = math.NaN() },
		"--threshold.gap (0s)":          func(o *Options) { o.Gap = 0 },
		"--runbook-url":                 func(o *Options) { o.RunbookURL = "runbook.md" },
		"is not a label name":           func(o *Options) { o.KeepLabels = []string{"team) or vector(1"} },
		"the rules use themselves":      func(o *Options) { o.KeepLabels = []string{"model"} },
		"keep the shell from removing":  func(o *Options) { o.Selector = "job=llmload" },
		`label matchers in "job=\"a\"}`: func(o *Options) { o.Selector = `job="a"} or up{job="b"` },
		"a plain label name":            func(o *Options) { o.Selector = `"a.b"="c"` },
		`__name__="up" does not`:        func(o *Options) { o.Selector = `__name__="up"` },
		"missing closing )":             func(o *Options) { o.Selector = `job=~"("` },
		"write a backslash as two":      func(o *Options) { o.Selector = `job=~"a\.b"` },
		"longer than 4096 bytes":        func(o *Options) { o.Selector = strings.Repeat(`job="a",`, 1000) },
		"that have no profile label":    func(o *Options) { o.Selector = `profile="chat"` },
	} {
		o := DefaultOptions()
		spoil(&o)
		if _, err := RuleFile(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestRunbookURLStaysText(t *testing.T) {
	o := DefaultOptions()
	o.RunbookURL = "https://wiki.example.com/{{ fail }}/5m"
	for _, r := range loadRules(t, o) {
		want := "https://wiki.example.com/%7B%7B fail %7D%7D/5m#" + strings.ToLower(r.Alert)
		if got := r.Annotations["runbook_url"]; r.Alert != "" && got != want {
			t.Errorf("%s links to %s", r.Alert, got)
		}
	}
}

func TestPrometheusRuleHoldsTheSameGroups(t *testing.T) {
	metadata := Metadata{
		Name:      "canary",
		Namespace: "monitoring",
		Labels:    map[string]string{"release": "true", "note": awkward},
	}
	text, err := PrometheusRule(DefaultOptions(), metadata)
	if err != nil {
		t.Fatal(err)
	}
	var object struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string
		Metadata   Metadata
		Spec       ruleFile
	}
	if err := yaml.Load(text, &object, yaml.WithKnownFields()); err != nil {
		t.Fatal(err)
	}
	for _, group := range object.Spec.Groups {
		for _, r := range group.Rules {
			if routed := r.Labels["namespace"] == "monitoring"; routed != (r.Alert != "") {
				t.Errorf("%s%s has the labels %v, but alerts alone need the namespace", r.Alert, r.Record, r.Labels)
			}
			delete(r.Labels, "namespace")
		}
	}
	spec, _ := encode(object.Spec)
	plain, _ := RuleFile(DefaultOptions())
	if !bytes.Equal(spec, plain) || object.Kind != "PrometheusRule" || object.Metadata.Labels["note"] != awkward {
		t.Errorf("got\n%.600s", text)
	}
	if _, err := PrometheusRule(DefaultOptions(), Metadata{Name: "My Rules"}); err == nil {
		t.Error("a name that Kubernetes would refuse was accepted")
	}
}

// TestChanceAloneRegressesNoCheck draws answers at one a second. It is a simulation of independent failures.
func TestChanceAloneRegressesNoCheck(t *testing.T) {
	const day = 24 * time.Hour
	length := time.Duration(*studyDays) * day
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), "LLMLoadChecksRegressed")
	for _, shares := range [][2]float64{{0.002, 0.03}, {0.1, 0.25}} {
		random := rand.New(rand.NewPCG(1, 2))
		s := ruler.NewStore()
		flow := []string{"target", "a", "model", "m", "profile", "p"}
		info := s.Named("llmload_profile_info", append(flow, "hash", "h")...)
		failures := s.Named("llmload_checks_total", append(flow, "check", "c", "result", "fail")...)
		passes := s.Named("llmload_checks_total", append(flow, "check", "c", "result", "pass")...)
		var failed float64
		for at := time.Duration(0); at <= length+time.Hour; at += time.Minute {
			info.Add(at, 1)
			failures.Add(at, failed)
			passes.Add(at, at.Seconds()-failed)
			for range 60 {
				if random.Float64() < shares[min(1, at/length)] {
					failed++
				}
			}
		}
		firing := runRules(t, rules, s, length+time.Hour).Firing
		if len(firing) != 1 || firing[0].From < length {
			t.Fatalf("from %v to %v: %d alerts, want one, after the change", shares[0], shares[1], len(firing))
		}
		t.Logf("from %v to %v: no false alert in %d days, and an alert after %s",
			shares[0], shares[1], *studyDays, firing[0].From-length)
	}
}

var studyDays = flag.Int("days", 1, "how long the checks stay healthy")
