package collector

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/config"
)

var bothForms = HistogramConfig{Classic: true, Native: true}

func fullFlow() loadgen.Flow {
	return loadgen.Flow{
		Target: "t", Profile: "p", Model: "m", Hash: "1", Streamed: true, Priced: true, Checks: []string{"c"},
		SLOs: []config.SLO{
			{Name: "s", TTFT: 450 * time.Millisecond, Objective: 0.99},
		}, Rate: func() float64 { return 2 },
	}
}

func succeed(r loadgen.Recorder, ttft time.Duration) {
	result := &loadgen.Result{
		RequestID:       "id",
		TraceID:         "trace",
		Outcome:         loadgen.Success,
		TTFT:            ttft,
		FirstAnswer:     ttft,
		TPOT:            20 * time.Millisecond,
		Duration:        time.Second,
		Connect:         time.Millisecond,
		TLS:             time.Millisecond,
		PromptTokens:    30,
		CachedTokens:    16,
		OutputTokens:    4,
		CountedByServer: true,
		Cost:            0.5,
		Checks:          []datasets.Verdict{datasets.Fail},
	}
	r.Sent(time.Millisecond)
	send := &loadgen.Send{RequestID: result.RequestID, TraceID: result.TraceID}
	r.Output(loadgen.Output{Of: send, At: ttft, First: true, FirstAnswer: true})
	r.Output(loadgen.Output{Of: send, Gap: 20 * time.Millisecond})
	end(r, result)
}

func end(r loadgen.Recorder, result *loadgen.Result) {
	r.Done(result, nil)
	r.Ended()
}

func stall(r loadgen.Recorder) {
	r.Sent(0)
	end(r, &loadgen.Result{
		Outcome:      loadgen.Failure,
		Class:        loadgen.ClassStall,
		Duration:     time.Second,
		PromptTokens: -1,
		CachedTokens: -1,
	})
}

func TestAFlowsSeries(t *testing.T) {
	traffic, flow := New(bothForms), fullFlow()
	flow.Labels = map[string]string{"zone": `a"b`}
	r := traffic.Open(flow)
	succeed(r, 100*time.Millisecond)
	succeed(r, 450*time.Millisecond)
	stall(r)
	r.Skipped(loadgen.SkipLate, 3)
	r.Sent(0)
	const labels = `model="m",profile="p",target="t",zone="a\"b"`
	fixture.WantLines(t, fixture.ExposedText(t, traffic),
		`llmload_requests_total{model="m",outcome="success",profile="p",target="t",zone="a\"b"} 2`,
		`llmload_requests_skipped_total{model="m",profile="p",reason="late",target="t",zone="a\"b"} 3`,
		`llmload_slo_requests_total{model="m",profile="p",result="met",slo="s",target="t",zone="a\"b"} 1`,
		`llmload_slo_requests_total{model="m",profile="p",result="missed",slo="s",target="t",zone="a\"b"} 2`,
		`llmload_checks_total{check="c",model="m",profile="p",result="fail",target="t",zone="a\"b"} 2`,
		`llmload_errors_total{class="stall",`+labels+`} 1`, `llmload_errors_total{class="dns",`+labels+`} 0`,
		`llmload_requests_in_flight{`+labels+`} 1`, `llmload_prompt_tokens_total{`+labels+`} 60`,
		`llmload_cached_prompt_tokens_total{`+labels+`} 32`, `llmload_spend_total{`+labels+`} 1`,
		`llmload_configured_requests_per_second{`+labels+`} 2`, `llmload_request_duration_seconds_count{`+labels+`} 2`,
		`llmload_normalized_time_per_output_token_seconds_sum{`+labels+`} 0.5`,
		`llmload_time_to_first_token_seconds_bucket{`+labels+`,le="0.125"} 1`,
	)
	if problems, err := testutil.CollectAndLint(traffic); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
}

func TestASubjectIsWatchedOnlyWhileNoReplicaIsBlindToIt(t *testing.T) {
	traffic := New(bothForms)
	open := func(replica string, decode loadgen.Blindness) loadgen.Recorder {
		return traffic.Open(
			loadgen.Flow{Target: "t", Model: "m", Profile: "p", Replica: replica, Sights: func() []loadgen.Sight {
				return []loadgen.Sight{{What: loadgen.SubjectPrefill}, {What: loadgen.SubjectDecode, Reason: decode}}
			}},
		)
	}
	const watched = `llmload_watched{model="m",profile="p",target="t",what=`
	open("a", "")
	blind := open("b", loadgen.BlindBuffered)
	fixture.WantLines(t, fixture.ExposedText(t, traffic), watched+`"prefill"} 1`, "!"+watched+`"decode"}`,
		`llmload_blind{model="m",profile="p",reason="buffered",target="t",what="decode"} 1`)
	blind.Retire()
	fixture.WantLines(t, fixture.ExposedText(t, traffic), watched+`"decode"} 1`, "!llmload_blind")
}

func TestARefusalInDoubtIsNotInFlight(t *testing.T) {
	traffic := New(bothForms)
	r := traffic.Open(fullFlow())
	const none = `llmload_requests_in_flight{model="m",profile="p",target="t"} 0`
	r.Sent(0)
	r.Ended()
	fixture.WantLines(t, fixture.ExposedText(t, traffic), none)
	r.Done(&loadgen.Result{Outcome: loadgen.Incomplete}, nil)
	fixture.WantLines(t, fixture.ExposedText(t, traffic), none)
}

func TestWhatCannotBeMeasuredIsAbsent(t *testing.T) {
	traffic := New(bothForms)
	r := traffic.Open(loadgen.Flow{Target: "t", Profile: "p"})
	r.Sent(0)
	end(r, &loadgen.Result{
		Outcome:      loadgen.Success,
		Untimed:      true,
		Duration:     time.Hour,
		PromptTokens: -1,
		CachedTokens: -1,
	})
	page := fixture.ExposedText(t, traffic)
	fixture.WantLines(t, page, `llmload_request_duration_seconds_count{model="",profile="p",target="t"} 0`)
	absent := []*catalog.Metric{
		catalog.TTFT, catalog.TPOT, catalog.ITL, catalog.CachedTokens,
		catalog.ConfiguredRate, catalog.Spend, catalog.ErrorDuration,
	}
	for _, metric := range absent {
		if strings.Contains(page, metric.Name) {
			t.Errorf("%s is there", metric.Name)
		}
	}
}

func TestSeriesCarryOnThroughAReloadAndGoWhenDrained(t *testing.T) {
	traffic, flow := New(bothForms), fullFlow()
	old := traffic.Open(flow)
	flow.Hash = "2"
	current := traffic.Open(flow)
	old.Retire()
	if page := fixture.ExposedText(t, traffic); strings.Contains(page, `hash="1"`) ||
		!strings.Contains(page, `hash="2"`) {
		t.Error("profile_info does not show the new hash alone")
	}
	succeed(old, time.Second)
	stall(old)
	old.Close()
	succeed(current, time.Second)
	fixture.WantLines(t, fixture.ExposedText(t, traffic),
		`llmload_time_to_first_token_seconds_count{model="m",profile="p",target="t"} 2`,
		`llmload_cached_prompt_tokens_total{model="m",profile="p",target="t"} 32`,
		`llmload_error_duration_seconds_count{class="stall",model="m",profile="p",target="t"} 1`,
	)
	current.Retire()
	current.Close()
	if page := fixture.ExposedText(t, traffic); page != "" {
		t.Errorf("left behind:\n%s", page)
	}
}

// If a recorder took a lock that Collect or Configure holds for a loop over the fleet, this test would hang.
func TestRecordersGoOnWhileAllSeriesAreLocked(t *testing.T) {
	traffic := New(bothForms)
	traffic.MeasureWork(steadyLoad{Running: 1})
	r := traffic.Open(fullFlow())
	lookout := r.(*recorder).lookout
	traffic.mu.Lock()
	lookout.mu.Lock()
	r.Skipped(loadgen.SkipLate, 1)
	succeed(r, time.Second)
	stall(r)
	r.Retire()
	r.Close()
	lookout.mu.Unlock()
	traffic.mu.Unlock()
	if page := fixture.ExposedText(t, traffic); page != "" {
		t.Errorf("left behind:\n%s", page)
	}
}

func TestNewEdgesReachASeriesThatAppearedLate(t *testing.T) {
	traffic := New(bothForms)
	stall(traffic.Open(fullFlow()))
	edges := map[string][]time.Duration{"error_duration": {7 * time.Second}}
	traffic.Configure(HistogramConfig{Classic: true, Buckets: edges}, nil)
	fixture.WantLines(t, fixture.ExposedText(t, traffic),
		`llmload_error_duration_seconds_bucket{class="stall",model="m",profile="p",target="t",le="7"} 1`)
}

func TestNewEdgesLoseNoCount(t *testing.T) {
	traffic := New(bothForms)
	r := traffic.Open(fullFlow())
	succeed(r, 100*time.Millisecond)
	succeed(r, time.Hour)
	traffic.Configure(bothForms, fullFlow().SLOs)
	succeed(r, 440*time.Millisecond)
	succeed(r, time.Hour)
	const bucket = `llmload_time_to_first_token_seconds_bucket{model="m",profile="p",target="t",le=`
	fixture.WantLines(
		t,
		fixture.ExposedText(t, traffic),
		bucket+`"0.4"} 1`,
		bucket+`"0.45"} 2`,
		bucket+`"80"} 2`,
		bucket+`"+Inf"} 4`,
	)
	traffic.Configure(
		HistogramConfig{
			Classic: true,
			Buckets: map[string][]time.Duration{"time_to_first_token": {time.Second, 300 * time.Millisecond}},
		},
		nil,
	)
	page := fixture.ExposedText(t, traffic)
	if fixture.WantLines(t, page, bucket+`"0.3"} 1`, bucket+`"1"} 2`, bucket+`"+Inf"} 4`); strings.Count(
		page,
		bucket,
	) != 3 {
		t.Errorf("%d buckets", strings.Count(page, bucket))
	}
}

func TestHistogramForms(t *testing.T) {
	for _, config := range []HistogramConfig{bothForms, {Classic: true}, {Native: true}} {
		h := newHistogram(config, []float64{1})
		h.observe(0.5)
		got, err := h.snapshot()
		if err != nil || (len(got.GetBucket()) > 0) != config.Classic ||
			(len(got.GetPositiveSpan()) > 0) != config.Native ||
			got.GetSampleCount() != 1 {
			t.Errorf("%+v: got %v, %v", config, got, err)
		}
	}
}

func TestEverySeriesHasItsDeclaredLabels(t *testing.T) {
	traffic, flow := New(bothForms), fullFlow()
	flow.Replica = "r"
	r := traffic.Open(flow)
	succeed(r, time.Second)
	stall(r)
	for _, gathered := range gather(t, traffic, NewServers(nil)) {
		i := slices.IndexFunc(catalog.All(), func(m *catalog.Metric) bool { return m.Name == gathered.GetName() })
		for _, series := range gathered.GetMetric() {
			var names []string
			for _, label := range series.GetLabel() {
				names = append(names, label.GetName())
			}
			declared := catalog.All()[i]
			want := slices.Sorted(slices.Values(declared.Labels))
			shared := declared == catalog.TTFT || declared == catalog.TPOT ||
				declared == catalog.Skipped && !strings.Contains(series.String(), "asleep")
			if shared {
				want = slices.DeleteFunc(want, func(name string) bool { return name == "replica" })
			}
			if !slices.Equal(names, want) {
				t.Errorf("%s has %v, want %v", declared.Name, names, want)
			}
		}
	}
}

func TestNoTargetMayTakeOneOfOurLabels(t *testing.T) {
	var target config.Target
	target.SetDefaults()
	target.Name, target.URL = "t", "server"
	// Released configs may have the labels of these, which then give way.
	overriding := []*catalog.Metric{
		catalog.BuildInfo, catalog.Work, catalog.ServedInfo, catalog.Blind, catalog.Watched, catalog.Phase,
		catalog.BackendsInfo, catalog.FingerprintReference, catalog.FingerprintLatest, catalog.ServerStartTime,
	}
	for _, metric := range catalog.All() {
		for _, label := range metric.Labels {
			if target.Labels = map[string]string{label: "x"}; !slices.Contains(overriding, metric) &&
				target.Validate() == nil {
				t.Errorf("%s of %s is not reserved", label, metric.Name)
			}
		}
	}
}

func TestAnOutputAllocatesNothing(t *testing.T) {
	r, output := New(bothForms).Open(fullFlow()), loadgen.Output{Gap: 20 * time.Millisecond}
	if allocations := testing.AllocsPerRun(100, func() { r.Output(output) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestTheDocsListTheCatalogue(t *testing.T) {
	manual, err := os.ReadFile("../docs/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]string{}
	metricRow := regexp.MustCompile("(?m)^\\| `(llmload_\\w+)` (\\|.*)")
	for _, row := range metricRow.FindAllStringSubmatch(string(manual), -1) {
		rows[row[1]] = row[2]
	}
	for _, metric := range catalog.All() {
		want := "| " + string(metric.Type) + " | " + strings.Join(metric.Labels, ", ") + " |"
		if !strings.HasPrefix(rows[metric.Name], want) {
			t.Errorf("the row of %s must begin %q", metric.Name, want)
		}
		delete(rows, metric.Name)
	}
	for name := range rows {
		t.Errorf("%s is not a metric", name)
	}
	values := slices.Concat(
		stringsOf(classes),
		stringsOf(skipReasons),
		stringsOf(outcomes),
		stringsOf(loadgen.Remarks()),
		stringsOf(loadgen.Subjects()),
	)
	for _, value := range values {
		if !strings.Contains(string(manual), "`"+value+"`") {
			t.Errorf("the label value %s is not explained", value)
		}
	}
}

func stringsOf[T ~string](values []T) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}
