package alerts

import (
	"github.com/llmload/llmload/alerts/internal/ruler"

	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"go.yaml.in/yaml/v4"
)

// promtoolCase is a test in testdata. `make e2e` gives most of those to the promtool of Prometheus 2.42;
// here they run in the engine of Prometheus 3, and in variants that promtool's files cannot express.
type promtoolCase struct {
	Name     string
	Interval model.Duration
	Input    []struct{ Series, Values string } `yaml:"input_series"`
	Checks   []promtoolCheck                   `yaml:"alert_rule_test"`
}

type promtoolCheck struct {
	At    model.Duration `yaml:"eval_time"`
	Alert string         `yaml:"alertname"`
	Want  []struct {
		Labels      map[string]string `yaml:"exp_labels"`
		Annotations map[string]string `yaml:"exp_annotations"`
	} `yaml:"exp_alerts"`
}

func promtoolCases(t *testing.T) (cases []promtoolCase) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.test.yml")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var file struct{ Tests []promtoolCase }
		if err := yaml.Load(text, &file); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		cases = append(cases, file.Tests...)
	}
	return cases
}

func (c promtoolCase) input(t *testing.T) *ruler.Store {
	t.Helper()
	s := ruler.NewStore()
	for _, in := range c.Input {
		set, values, err := ruler.Parser.ParseSeriesDesc(in.Series + " " + in.Values)
		if err != nil {
			t.Fatalf("%s: %v", in.Series, err)
		}
		into := s.Series(set.WithoutEmpty())
		for i, v := range values {
			if !v.Omitted {
				into.Add(time.Duration(i)*time.Duration(c.Interval), v.Value)
			}
		}
	}
	return s
}

func (c promtoolCase) run(t *testing.T, rules []ruler.Rule, input *ruler.Store) *ruler.Outcome {
	t.Helper()
	var end time.Duration
	var alerts []string
	for _, check := range c.Checks {
		end, alerts = max(end, time.Duration(check.At)), append(alerts, check.Alert)
	}
	rules = ruler.NeededFor(rules, alerts...)
	if slices.Contains(input.Names(), workDrift.record) {
		// Days of recorded input: only the alert and its hop run, and hourly, as under promtool.
		rules = rules[len(rules)-3:]
		for i := range rules {
			rules[i].Interval = time.Hour
		}
	}
	return runRules(t, rules, input, end)
}

// verify compares the labels of what fires with the check's, to which it adds extra.
func (c promtoolCheck) verify(t *testing.T, r *ruler.Outcome, extra map[string]string, ignored ...string) {
	t.Helper()
	var got, want []string
	for _, e := range r.FiringAt(c.Alert, time.Duration(c.At)) {
		got = append(got, labels.NewBuilder(e.Labels).Del(ignored...).Labels().String())
	}
	for _, alert := range c.Want {
		all := maps.Clone(alert.Labels)
		maps.Copy(all, extra)
		want = append(want, labels.NewBuilder(labels.FromMap(all)).Del(ignored...).Labels().String())
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(slices.Compact(got), want) {
		t.Errorf("%s at %s fires for %v, want %v", c.Alert, c.At, got, want)
	}
}

func (c promtoolCheck) verifyAnnotations(t *testing.T, r *ruler.Outcome) {
	t.Helper()
	for _, e := range r.FiringAt(c.Alert, time.Duration(c.At)) {
		got, err := r.Annotations(e, time.Duration(c.At))
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range c.Want {
			// Only a process with an instance label has a page to link to, and a variant may give it one.
			if e.Labels.Has("env") {
				got["description"], _, _ = strings.Cut(got["description"], " See http://")
				want.Annotations["description"], _, _ = strings.Cut(want.Annotations["description"], " See http://")
			}
			if want.Labels["target"] == e.Labels.Get("target") && !maps.Equal(got, want.Annotations) {
				t.Errorf("%s at %s says\n%q, want\n%q", c.Alert, c.At, got, want.Annotations)
			}
		}
	}
}

func eachCase(t *testing.T, o Options, test func(*testing.T, promtoolCase, []ruler.Rule)) {
	t.Parallel()
	rules := loadRules(t, o)
	for _, c := range promtoolCases(t) {
		t.Run(c.Name, func(t *testing.T) { test(t, c, rules) })
	}
}

func TestCases(t *testing.T) {
	eachCase(t, DefaultOptions(), func(t *testing.T, c promtoolCase, rules []ruler.Rule) {
		r := c.run(t, rules, c.input(t))
		for _, check := range c.Checks {
			check.verify(t, r, nil)
			check.verifyAnnotations(t, r)
		}
	})
}

func TestCasesWithNativeHistograms(t *testing.T) {
	eachCase(t, optionsFor(true), func(t *testing.T, c promtoolCase, rules []ruler.Rule) {
		r := c.run(t, rules, asNative(c.input(t)))
		for _, check := range c.Checks {
			check.verify(t, r, nil)
		}
	})
}

// awkward would end a string, a selector or a template, or be taken for a series or a duration,
// if it were ever read as code.
const awkward = "a\"b\\ '`} {{ $x }} %s llmload_paused 5m by (target\n# é"

// processAlerts are about llmload itself, and not about any one target.
var processAlerts = []string{"LLMLoadAbsent", "LLMLoadProcessDown", "LLMLoadPaused", "LLMLoadReloadFailed"}

func TestCasesOverTwoProcessesWithASelector(t *testing.T) {
	o := DefaultOptions()
	o.Selector, o.KeepLabels = "env="+strconv.Quote(awkward)+`, zone=~"east|west"`, []string{"team"}
	eachCase(t, o, func(t *testing.T, c promtoolCase, rules []ruler.Rule) {
		input := ruler.NewStore()
		for _, zone := range []string{"east", "west"} {
			addHalf(input, c.input(t), "env", awkward, "zone", zone, "team", awkward)
		}
		// The selector leaves these out. Counted, they would fire under their own team, or move a figure.
		addHalf(input, c.input(t), "env", "other", "zone", "east", "team", "other")
		r := c.run(t, rules, input)
		for _, check := range c.Checks {
			kept, ignored := map[string]string{"env": awkward, "team": awkward}, []string{"zone", "instance"}
			if slices.Contains(processAlerts, check.Alert) {
				check.verify(t, r, kept, append(ignored, "team")...) // a target's label is not on a process
				continue
			}
			check.verify(t, r, kept, ignored...)
			check.verifyAnnotations(t, r)
		}
	})
}

// addHalf adds the series of a process that sends half of the traffic, and sees the same servers.
func addHalf(into, whole *ruler.Store, pairs ...string) {
	same := []string{
		"up", "llmload_target_replicas", "llmload_target_paused", "llmload_profile_info", "llmload_slo_objective_ratio",
		"llmload_fingerprint_reference", "llmload_fingerprint_latest", "llmload_fingerprint_limit",
	}
	for _, name := range whole.Names() {
		shared := strings.HasPrefix(name, "llmload:") || strings.HasPrefix(name, "llmload_server_") ||
			slices.Contains(processMetrics, name) || slices.Contains(same, name)
		for _, source := range whole.ByName[name] {
			builder := labels.NewBuilder(source.Set)
			for pair := range slices.Chunk(pairs, 2) {
				builder.Set(pair[0], pair[1])
			}
			builder.Set("instance", source.Set.Get("instance")+builder.Get("env")+builder.Get("zone"))
			if name == workDrift.record {
				builder.Del("instance", "zone")
			}
			half := into.Series(builder.Labels())
			half.Times, half.Floats = source.Times, slices.Clone(source.Floats)
			for i, v := range half.Floats {
				if !shared && !math.IsNaN(v) {
					half.Floats[i] = v / 2
				}
			}
		}
	}
}

// asNative replaces each classic histogram with a native one that has the same edges.
func asNative(s *ruler.Store) *ruler.Store {
	for _, name := range s.Names() {
		family, isBucket := strings.CutSuffix(name, "_bucket")
		if !isBucket {
			continue
		}
		for _, bucket := range s.ByName[name] {
			addBucket(s, family, bucket)
		}
		for _, suffix := range []string{"_bucket", "_sum", "_count"} {
			delete(s.ByName, family+suffix)
		}
	}
	return s
}

// addBucket takes the buckets of a histogram in rising order.
func addBucket(s *ruler.Store, family string, bucket *ruler.Series) {
	named := func(name string) *ruler.Series {
		return s.Series(labels.NewBuilder(bucket.Set).Del("le").Set("__name__", name).Labels())
	}
	whole, sums := named(family), named(family+"_sum")
	edge, _ := strconv.ParseFloat(bucket.Set.Get("le"), 64)
	for i, cumulative := range bucket.Floats {
		if i == len(whole.Histograms) {
			whole.AddHistogram(time.Duration(bucket.Times[i])*time.Millisecond, &histogram.FloatHistogram{
				Schema:        histogram.CustomBucketsSchema,
				PositiveSpans: []histogram.Span{{}},
			})
		}
		h := whole.Histograms[i]
		h.PositiveBuckets, h.Count = append(h.PositiveBuckets, cumulative-h.Count), cumulative
		h.PositiveSpans[0].Length++
		if !math.IsInf(edge, 1) {
			h.CustomValues = append(h.CustomValues, edge)
		}
		if i < len(sums.Floats) {
			h.Sum = sums.Floats[i]
		}
	}
}

func TestEachAlertHasACaseThatFiresAndOneThatIsQuiet(t *testing.T) {
	fires, quiet := make(map[string]bool), make(map[string]bool)
	for _, c := range promtoolCases(t) {
		for _, check := range c.Checks {
			fires[check.Alert] = fires[check.Alert] || len(check.Want) > 0
			quiet[check.Alert] = quiet[check.Alert] || len(check.Want) == 0
		}
	}
	for _, r := range loadRules(t, DefaultOptions()) {
		if r.Alert != "" && (!fires[r.Alert] || !quiet[r.Alert]) {
			t.Errorf("%s: a case that fires: %v; one that is quiet: %v", r.Alert, fires[r.Alert], quiet[r.Alert])
		}
		delete(quiet, r.Alert)
	}
	for name := range quiet {
		t.Errorf("a case checks %s, which is no alert", name)
	}
}
