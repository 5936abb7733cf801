//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

const day = 24 * time.Hour

// archive is a made-up past for a real Prometheus. It has each series' samples, as lines of OpenMetrics.
type archive map[string]*strings.Builder

func (a archive) add(series string, at time.Time, value float64) {
	if a[series] == nil {
		a[series] = new(strings.Builder)
	}
	fmt.Fprintf(a[series], "llmload_%s %v %d\n", series, value, at.Unix())
}

func (a archive) serve(t *testing.T, release prometheusRelease) prometheusServer {
	var text strings.Builder
	for _, series := range slices.Sorted(maps.Keys(a)) {
		text.WriteString(a[series].String())
	}
	blocks, address := t.TempDir(), freeAddress(t)
	mustRun(t, tool(t, release.promtool), "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=2000h",
		writeFile(t, "past.txt", text.String()+"# EOF\n"), blocks)
	command := exec.Command(tool(t, release.server), "--config.file="+writeFile(t, "prometheus.yml", "{}"),
		"--storage.tsdb.path="+blocks, "--storage.tsdb.retention.time=63d", "--web.listen-address="+address)
	return prometheusServer{startServer(t, command, address, "/-/ready")}
}

// sloPanel asks each query of a panel on the SLO dashboard, as Grafana would for a period that ends at a time.
func (p prometheusServer) sloPanel(title string, period time.Duration, end time.Time) (answers []model.Vector) {
	p.t.Helper()
	var dashboard grafanaDashboard
	if err := json.Unmarshal([]byte(mustRun(p.t, llmload, "dashboards", "slo")), &dashboard); err != nil {
		p.t.Fatal(err)
	}
	variables := strings.NewReplacer("$__range", fmt.Sprintf("%.0fs", period.Seconds()),
		"$target", ".*", "$model", ".*", "$profile", ".*", "$slo", "(fast|up)")
	for _, panel := range dashboard.Panels {
		if !strings.HasPrefix(panel.Title, title) {
			continue
		}
		for _, target := range panel.Targets {
			asked := url.Values{"query": {variables.Replace(target.Expr)}, "time": {fmt.Sprint(end.Unix())}}
			var answer struct{ Data struct{ Result model.Vector } }
			body := must(fetch(http.MethodGet, p.url+"/api/v1/query?"+asked.Encode()))(p.t)
			if err := json.Unmarshal([]byte(body), &answer); err != nil {
				p.t.Fatal(err)
			}
			answers = append(answers, answer.Data.Result)
		}
	}
	if answers == nil {
		p.t.Fatalf("no panel's title begins with %q", title)
	}
	return answers
}

// figureOf is NaN for an empty cell.
func figureOf(column model.Vector, name string) float64 {
	for _, sample := range column {
		if string(sample.Metric["model"]) == name {
			return float64(sample.Value)
		}
	}
	return math.NaN()
}

// servedModel says how a model does at each age of the archive.
type servedModel struct {
	// listed is false while it has no series, and probed while its counters stand still. Nil is always.
	listed, probed func(age time.Duration) bool
	// down and refused say when all its requests fail, or are refused for the key. Nil is never.
	down, refused func(age time.Duration) bool
	price         float64
}

func between(from, to time.Duration) func(time.Duration) bool {
	return func(age time.Duration) bool { return age >= from && age < to }
}

// trueRequest is what really happened, whether or not a scrape saw it.
type trueRequest struct {
	age          time.Duration
	failed, slow bool
}

// count adds a request to the counters that llmload would.
func (r trueRequest) count(counters map[string]float64, price float64) {
	result := map[bool]string{false: "met", true: "missed"}
	counters[`slo_requests_total{slo="up",result="`+result[r.failed]+`",`]++
	counters[`slo_requests_total{slo="fast",result="`+result[r.failed || r.slow]+`",`]++
	if r.failed {
		counters[`requests_total{outcome="error",`]++
		return
	}
	counters[`requests_total{outcome="success",`]++
	counters[`spend_total{`] += price
}

func countersAtZero() map[string]float64 {
	counters := map[string]float64{
		`requests_total{outcome="success",`: 0,
		`requests_total{outcome="error",`:   0,
		`errors_total{class="auth",`:        0,
		`spend_total{`:                      0,
	}
	for _, slo := range []string{"up", "fast"} {
		for _, result := range []string{"met", "missed"} {
			counters[fmt.Sprintf(`slo_requests_total{slo=%q,result=%q,`, slo, result)] = 0
		}
	}
	return counters
}

// instanceAt changes every 17 days, as a pod's address does.
func instanceAt(age time.Duration) string { return fmt.Sprintf(`instance="pod-%d"}`, age/(17*day)) }

// play sends a request a minute, and scrapes every five. llmload restarts every 71 hours, between two scrapes.
func (m servedModel) play(into archive, name string, start time.Time, length time.Duration) (truth []trueRequest) {
	random := rand.New(rand.NewPCG(1, uint64(len(name))))
	counters := countersAtZero()
	for age := time.Duration(0); age <= length; age += time.Minute {
		if m.listed != nil && !m.listed(age) {
			continue
		}
		if age%(71*time.Hour) == 2*time.Minute || age%(17*day) == 0 {
			counters = countersAtZero()
		}
		if age%(5*time.Minute) == 0 {
			flow := fmt.Sprintf(`target="t",model=%q,profile="p",%s`, name, instanceAt(age))
			for series, value := range counters {
				into.add(series+flow, start.Add(age), value)
			}
			into.add(`slo_objective_ratio{slo="up",`+flow, start.Add(age), 0.995)
			into.add(`slo_objective_ratio{slo="fast",`+flow, start.Add(age), 0.98)
			into.add(`slo_threshold_seconds{slo="fast",metric="ttft",`+flow, start.Add(age), 0.5)
		}
		switch {
		case m.probed != nil && !m.probed(age):
		case m.refused != nil && m.refused(age):
			counters[`requests_total{outcome="error",`]++
			counters[`errors_total{class="auth",`]++
		default:
			failed := random.Float64() < 0.001 || m.down != nil && m.down(age)
			request := trueRequest{age: age, failed: failed, slow: random.Float64() < 0.01}
			request.count(counters, m.price)
			truth = append(truth, request)
		}
	}
	return truth
}

// trueFigure is what a cell should say, and by how much it may differ: a restart loses what no scrape had seen.
type trueFigure struct {
	column          string
	want, tolerance float64
}

// trueRow is in the order of the table's queries. A model with no request in the period has only NaN.
func trueRow(requests []trueRequest, price float64, from, to time.Duration) []trueFigure {
	var total, failed, missed float64
	for _, r := range requests {
		if r.age < from || r.age >= to {
			continue
		}
		total++
		if r.failed {
			failed++
		}
		if r.failed || r.slow {
			missed++
		}
	}
	orEmpty := func(figure float64) float64 {
		if figure == 0 {
			return math.NaN()
		}
		return figure
	}
	return []trueFigure{
		{"availability", 1 - failed/total, 0.0001},
		{"within limits", 1 - missed/total, 0.0002},
		{"budget left", min(1-failed/total/0.005, 1-missed/total/0.02), 0.01},
		{"spend", orEmpty(price * (total - failed)), 0.002 * price * total},
		{"requests", orEmpty(total), 0.002 * total},
	}
}

func TestTheMonthlyTableTellsTheTruth(t *testing.T) {
	t.Parallel()
	onEachPrometheus(t, testTheMonthlyTableTellsTheTruth)
}

func testTheMonthlyTableTellsTheTruth(t *testing.T, release prometheusRelease) {
	const length = 45 * day
	byDay := func(age time.Duration) bool { return age%day < 8*time.Hour }
	models := map[string]servedModel{
		"broken": {down: between(20*day, 20*day+6*time.Hour), refused: between(25*day, 28*day), price: 0.002},
		"late":   {listed: between(39*day, 2*length), down: between(40*day, 40*day+20*time.Minute), price: 0.01},
		"retired": {
			listed: between(0, 18*day),
			down:   between(16*day, 16*day+time.Hour),
		},
		"sleeps at night": {probed: byDay, price: 0.001},
	}
	start := time.Now().Add(-length - day).Truncate(day)
	past, truth := make(archive), make(map[string][]trueRequest)
	for age := time.Duration(0); age <= length; age += 5 * time.Minute {
		past.add(`target_replicas{target="t",`+instanceAt(age), start.Add(age), 1)
	}
	for name, m := range models {
		truth[name] = m.play(past, name, start, length)
	}
	prometheus := past.serve(t, release)

	for _, period := range []struct {
		from, to time.Duration
		held     float64
		says     string
	}{
		{15 * day, length, 1, "The whole period"},
		{day, 32 * day, 1, "The whole period"},
		{-9 * day, 21 * day, 0.7, "Only a part"},
	} {
		span, end := period.to-period.from, start.Add(period.to)
		table := prometheus.sloPanel("Each model's availability", span, end)
		for name, m := range models {
			for i, cell := range trueRow(truth[name], m.price, period.from, period.to) {
				got := figureOf(table[i], name)
				if math.IsNaN(got) != math.IsNaN(cell.want) || math.Abs(got-cell.want) > cell.tolerance {
					t.Errorf("%s of %s, up to day %d: got %v, want %v", cell.column, name, period.to/day, got, cell.want)
				}
			}
		}
		held := prometheus.sloPanel("How much of the period", span, end)[0]
		if len(held) != 1 || math.Abs(float64(held[0].Value)-period.held) > 0.001 ||
			!strings.HasPrefix(string(held[0].Metric["held"]), period.says) {
			t.Errorf("up to day %d, Prometheus is said to hold %v, want %v", period.to/day, held, period.held)
		}
	}
	hours := prometheus.sloPanel("Each model's availability", 30*day, start.Add(length))[5]
	for name, want := range map[string]float64{"broken": 1, "late": 0.2, "retired": 0.1, "sleeps at night": 1.0 / 3} {
		if got := figureOf(hours, name); !(math.Abs(got-want) < 0.005) {
			t.Errorf("%s was probed in %v of the hours, want %v", name, got, want)
		}
	}
}

func TestEachModelHasItsStateOnTheDashboard(t *testing.T) {
	t.Parallel()
	onEachPrometheus(t, testEachModelHasItsStateOnTheDashboard)
}

func testEachModelHasItsStateOnTheDashboard(t *testing.T, release prometheusRelease) {
	const (
		success = `requests_total{outcome="success",`
		failure = `requests_total{outcome="error", errors_total{class="server_error",`
		refusal = `requests_total{outcome="error", errors_total{class="auth",`
		missed  = `slo_requests_total{slo="fast",result="missed",`
	)
	// Each model succeeds for 40 minutes, and for the next 30 adds to the counters that are named here.
	cases := map[string]struct {
		every  time.Duration
		counts string
		state  string
	}{
		"well":        {time.Minute, success, "Healthy"},
		"dead":        {time.Minute, failure, "Failing"},
		"dead, rare":  {20 * time.Minute, failure, "Failing"},
		"locked":      {time.Minute, refusal, "Key refused"},
		"flaky":       {time.Minute, success + " " + failure, "Some errors"},
		"slow":        {time.Minute, success + " " + missed, "Missing an SLO"},
		"wrong":       {time.Minute, success + ` checks_total{check="c",result="fail",`, "Failing checks"},
		"stood in":    {time.Minute, success + ` remarks_total{reason="fallback",`, "A spare answers"},
		"asleep":      {time.Minute, `requests_skipped_total{reason="asleep",`, "Asleep or paused"},
		"never heard": {time.Minute, "", "No recent reply"},
	}
	const length = 70 * time.Minute
	start, past := time.Now().Add(-day).Truncate(time.Hour), make(archive)
	for name, c := range cases {
		flow := fmt.Sprintf(`target="t",model=%q,profile="p"}`, name)
		values := map[string]float64{`profile_info{`: 1, `slo_objective_ratio{slo="fast",`: 0.99}
		for series := range strings.FieldsSeq(success + " " + c.counts) {
			values[series] = 0
		}
		for age := time.Duration(0); age <= length; age += 30 * time.Second {
			counts := success
			if age > 40*time.Minute {
				counts = c.counts
			}
			if age%c.every != 0 {
				counts = ""
			}
			for series := range strings.FieldsSeq(counts) {
				values[series]++
			}
			if strings.Contains(counts, success) {
				values[`last_success_timestamp_seconds{`] = float64(start.Add(age).Unix())
			}
			for series, value := range values {
				past.add(series+flow, start.Add(age), value)
			}
		}
	}
	states := past.serve(t, release).sloPanel("Which model?", day, start.Add(length))[0]
	dashboard := strings.Join(strings.Fields(mustRun(t, llmload, "dashboards", "slo")), " ")
	for name, c := range cases {
		code := figureOf(states, name)
		if !strings.Contains(dashboard, fmt.Sprintf(`"%v": { "text": %q`, code, c.state)) {
			t.Errorf("%s has the state %v, which is not %q", name, code, c.state)
		}
	}
}
