package collector

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/loadgen"
)

func gather(t *testing.T, traffic *Traffic, servers *Servers) []*dto.MetricFamily {
	t.Helper()
	gathered, err := Gatherer{Traffic: traffic, Servers: servers, Others: prometheus.NewRegistry()}.Gather()
	if err != nil {
		t.Fatal(err)
	}
	return gathered
}

func openReplica(traffic *Traffic, name string) loadgen.Recorder {
	flow := fullFlow()
	flow.Replica, flow.Checks = name, nil
	return traffic.Open(flow)
}

// reply is a success that was sent at a given time.
func reply(r loadgen.Recorder, sent time.Time, ttft time.Duration) {
	r.Sent(0)
	r.Output(loadgen.Output{Of: &loadgen.Send{Start: sent}, At: ttft, First: true, FirstAnswer: true})
	for range 20 {
		r.Output(loadgen.Output{Of: new(loadgen.Send), Gap: 20 * time.Millisecond})
	}
	end(r, &loadgen.Result{
		RequestID: "id", Outcome: loadgen.Success, Start: sent, TTFT: ttft, Headers: time.Millisecond,
		TPOT: 20 * time.Millisecond, Duration: time.Second, OutputTokens: 21, Finish: "length", ServedModel: "m",
	})
}

// servedFleet gives pages to a collector of servers.
type servedFleet struct {
	*Servers
	t       *testing.T
	servers []scrape.Server
}

func newServedFleet(t *testing.T, replicas ...string) servedFleet {
	f := servedFleet{Servers: NewServers(nil), t: t}
	for _, name := range replicas {
		server := scrape.Server{ID: scrape.ID{Target: "t", Replica: name}}
		server.Config.SetDefaults()
		server.Config.URL, server.Config.Passthrough = "http://server/metrics", true
		server.Base, _ = url.Parse("http://" + name)
		f.servers = append(f.servers, server)
	}
	f.Sync(f.servers)
	return f
}

func (f servedFleet) serve(i int, text string, options enginepage.Options) {
	page, err := enginepage.Read(strings.NewReader(text), options)
	if err != nil {
		f.t.Fatal(err)
	}
	source, _ := f.servers[i].Source()
	f.Keep(scrape.Reading{Source: source, Server: &f.servers[i], Status: scrape.Up, Page: page})
}

func TestTheGathererGivesWhatARegistryWould(t *testing.T) {
	traffic, servers := New(bothForms), newServedFleet(t, "b", "a")
	traffic.MeasureWork(steadyLoad{Running: 5})
	succeed(traffic.Open(fullFlow()), time.Second)
	for i, name := range []string{`b"\`, "a"} {
		r := openReplica(traffic, name)
		for range 5 {
			reply(r, time.Now(), time.Second)
		}
		stall(r)
		servers.serve(i, fixture.EnginePage(t, "vllm-0.10.2"), enginepage.Options{Passthrough: true})
	}
	openReplica(traffic, "not UTF-8: \xff")
	registry := prometheus.NewRegistry()
	registry.MustRegister(traffic, servers.Servers)
	want, _ := registry.Gather() // which tells of that label
	got := gather(t, traffic, servers.Servers)
	// Protobuf's text has all that a scrape can carry, native buckets and exemplars too.
	described := func(gathered []*dto.MetricFamily) (lines []string) {
		for _, family := range gathered {
			for _, metric := range family.GetMetric() {
				lines = append(lines, fmt.Sprint(family.GetName(), family.GetHelp(), family.GetType(), metric))
			}
		}
		return slices.Sorted(slices.Values(lines))
	}
	if !slices.Equal(described(got), described(want)) || len(described(got)) < 200 {
		t.Errorf("got %d series, which differ from the registry's %d", len(described(got)), len(described(want)))
	}
}

func TestAPageIsEncodedAsTheLibraryWould(t *testing.T) {
	traffic, servers := New(bothForms), newServedFleet(t, "odd")
	traffic.MeasureWork(steadyLoad{Running: 5})
	for i := range 100 {
		reply(openReplica(traffic, fmt.Sprint(i, "\"\\\né")), time.Now(), time.Second)
	}
	var odd strings.Builder
	for i, value := range []string{"1", "0", "-1", "12", "1e21", "1e-9", "0.25", "NaN", "+Inf", "-Inf"} {
		fmt.Fprintf(&odd, "vllm:odd{n=\"%d\"} %s\n", i, value)
	}
	servers.serve(0, fixture.EnginePage(t, "vllm-0.10.2")+odd.String(), enginepage.Options{Passthrough: true})
	page, err := Gatherer{Traffic: traffic, Servers: servers.Servers, Others: prometheus.NewRegistry()}.Page()
	if err != nil {
		t.Fatal(err)
	}
	for _, bare := range []expfmt.FormatType{expfmt.TypeTextPlain, expfmt.TypeOpenMetrics, expfmt.TypeProtoDelim} {
		for _, escaping := range []model.EscapingScheme{model.NoEscaping, model.UnderscoreEscaping, model.DotsEscaping} {
			format := expfmt.NewFormat(bare).WithEscapingScheme(escaping)
			var got, want strings.Builder
			library := expfmt.NewEncoder(&want, format)
			for _, family := range page {
				_ = library.Encode(family.whole())
			}
			_ = library.(expfmt.Closer).Close()
			if err := page.Encode(&got, format); err != nil || got.String() != want.String() {
				t.Errorf("%s: %d bytes differ from the library's %d: %v", format, got.Len(), want.Len(), err)
			}
			if bare == expfmt.TypeTextPlain && escaping == model.NoEscaping {
				fixture.WantLines(t, got.String(), `vllm:odd{n="9",replica="odd",target="t"} -Inf`)
			}
		}
	}
}

func TestNoNameThatNeedsQuotesIsPassedThrough(t *testing.T) {
	for _, page := range []string{`vllm:odd{"a.b"="1"} 1`, `{"vllm:odd.name"} 1`} {
		read, err := enginepage.Read(strings.NewReader(page+"\n"), enginepage.Options{Passthrough: true})
		if err == nil && len(read.Passthrough) > 0 {
			t.Errorf("%s gave %v", page, read.Passthrough)
		}
	}
}

func TestSharedLabelsAreBounded(t *testing.T) {
	for i := range 2 * maxSharedPairs {
		pairOf("replica", strconv.Itoa(i))
	}
	long := strings.Repeat("x", maxSharedPairBytes)
	pairOf("model", long)
	if kept := sharedPairs.byText; len(kept) > maxSharedPairs || kept[[2]string{"model", long}] != nil {
		t.Errorf("%d are kept", len(kept))
	}
}

func TestAReplicaCostsFewSeries(t *testing.T) {
	traffic, servers := New(bothForms), newServedFleet(t, "r")
	traffic.MeasureWork(steadyLoad{Running: 5})
	servers.serve(0, fixture.EnginePage(t, "vllm-0.10.2"), enginepage.Options{})
	probe := loadgen.Flow{Target: "t", Profile: "probe", Replica: "r", Streamed: true, Probe: true}
	for _, r := range []loadgen.Recorder{openReplica(traffic, "r"), traffic.Open(probe)} {
		for range 20 {
			reply(r, time.Now(), time.Second)
		}
	}
	var page strings.Builder
	for _, family := range gather(t, traffic, servers.Servers) {
		_, _ = expfmt.MetricFamilyToText(&page, family)
	}
	if all := strings.Count(page.String(), `replica="r"`); all > 60 {
		t.Errorf("%d series", all)
	}
	if probes := len(regexp.MustCompile(`profile="probe".*replica=`).FindAllString(page.String(), -1)); probes != 8 {
		t.Errorf("the probe has %d series", probes)
	}
	fixture.WantLines(t, page.String(),
		`llmload_time_to_first_token_seconds_count{model="m",profile="p",target="t"} 20`,
		`!llmload_time_to_first_token_seconds_count{model="",profile="probe"`,
		`llmload_request_duration_seconds_count{model="",profile="probe",target="t"} 20`)
}

func TestAReplicasMedianIsOfItsLatestMinute(t *testing.T) {
	traffic, began := New(bothForms), time.Now()
	r := openReplica(traffic, "r")
	const name, labels = "llmload_replica_time_to_first_token_seconds", `{model="m",profile="p",replica="r",target="t"`
	fixture.WantLines(t, fixture.ExposedText(t, traffic), name+"_count"+labels+"} 0", "!quantile")
	for i, seconds := range []int{50, 50, 50, 1, 90, 2} {
		reply(r, began.Add(time.Duration(i)*25*time.Second), time.Duration(seconds)*time.Second)
	}
	fixture.WantLines(t, fixture.ExposedText(t, traffic), name+labels+`,quantile="0.5"} 2`, name+"_sum"+labels+"} 243")
	for range maxInMedian {
		reply(r, began.Add(125*time.Second), 4*time.Second)
	}
	if kept := len(r.(*recorder).replicaTTFT.latest); kept != maxInMedian {
		t.Errorf("%d values are kept", kept)
	}
}

func TestAReplicaShowsAClassOnceAPeerHasHadIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		traffic := New(bothForms)
		sick := openReplica(traffic, "a")
		openReplica(traffic, "b")
		fixture.WantLines(t, fixture.ExposedText(t, traffic), "!llmload_errors_total")
		stall(sick)
		const stalls = `llmload_errors_total{class="stall",model="m",profile="p",replica=`
		fixture.WantLines(t, fixture.ExposedText(t, traffic),
			stalls+`"a",target="t"} 1`, stalls+`"b",target="t"} 0`, `!class="dns"`)
		time.Sleep(zerosLast)
		fixture.WantLines(t, fixture.ExposedText(t, traffic), stalls+`"a",target="t"} 1`, "!"+stalls+`"b"`)
	})
}

func TestAProfilesRateCountsEachReplicaOnceThroughAReload(t *testing.T) {
	traffic := New(bothForms)
	old, leaving := openReplica(traffic, "a"), openReplica(traffic, "b")
	openReplica(traffic, "a")
	const rate = `llmload_configured_requests_per_second{model="m",profile="p",target="t"} `
	fixture.WantLines(t, fixture.ExposedText(t, traffic), rate+"4")
	old.Retire()
	leaving.Retire()
	fixture.WantLines(t, fixture.ExposedText(t, traffic), rate+"2")
}

func TestAFleetsTimingsNeitherFallNorLeap(t *testing.T) {
	fleet := newServedFleet(t, "a", "b")
	step := func(replica, count, want int) {
		t.Helper()
		const page = "vllm:time_to_first_token_seconds_sum{model_name=\"m\"} %d\n" +
			"vllm:time_to_first_token_seconds_count{model_name=\"m\"} %d\n"
		fleet.serve(replica, fmt.Sprintf(page, 2*count, count), enginepage.Options{})
		fixture.WantLines(t, fixture.ExposedText(t, fleet.Servers),
			fmt.Sprint(`llmload_server_time_to_first_token_seconds_count{model="m",target="t"} `, want),
			fmt.Sprint(`llmload_server_time_to_first_token_seconds_sum{model="m",target="t"} `, 2*want))
	}
	step(0, 100, 0)
	step(0, 105, 5)
	step(1, 900, 5) // it comes
	step(1, 901, 6)
	step(0, 2, 8) // it restarts
	fleet.Sync(fleet.servers[:1])
	step(0, 3, 9)
	fleet.Sync(nil)
	if page := fixture.ExposedText(t, fleet.Servers); page != "" {
		t.Errorf("left behind:\n%s", page)
	}
}
