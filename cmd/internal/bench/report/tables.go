package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/llmload/llmload/cmd/internal/stats"
)

// table is shown alike in the terminal and on the page.
type table struct {
	Title   string
	Columns []string
	Rows    [][]string
	// Words is the number of columns, from the left, that hold words rather than figures.
	Words int
}

func (t *table) add(row ...string) { t.Rows = append(t.Rows, row) }

// Label names a column where it does not stand beside the one before it, as on a phone.
func (t table) Label(column int) string {
	if column > 0 && t.Columns[column] == "p99" {
		if latency, paired := strings.CutSuffix(t.Columns[column-1], " p50"); paired {
			return latency + " p99"
		}
	}
	return t.Columns[column]
}

func withRows(tables ...table) []table {
	return slices.DeleteFunc(tables, func(t table) bool { return len(t.Rows) == 0 })
}

var figureColumns = []string{
	"OK", "Errors", "Req/s", "Out tok/s", "In flight",
	"TTFT p50", "p99", "TPOT p50", "p99", "Latency p50", "p99",
}

func (f Figures) row(names ...string) []string {
	done := f.Successes
	row := slices.Concat(names, []string{
		strconv.Itoa(done.Count), strconv.Itoa(f.Failures.Count),
		Number(done.Throughput.Requests), Number(done.Throughput.OutputTokens), Number(f.Concurrency.Mean),
	})
	for _, spread := range []*stats.Distribution{done.Latency.TTFT, done.Latency.TPOT, done.Latency.Request} {
		spread = cmp.Or(spread, new(stats.Distribution))
		row = append(row, Time(spread.Median), Time(spread.P99))
	}
	return row
}

// stageTable has each stage's verdict before its many figures.
func (r *Report) stageTable() table {
	names := []string{"#", "Load"}
	if len(r.SLOs) > 0 {
		names = append(names, "SLOs met")
	}
	stages := table{Title: "Stages", Columns: slices.Concat(names, figureColumns), Words: len(names)}
	for _, stage := range r.Stages {
		met := slices.DeleteFunc(slices.Clone(stage.SLOs), func(v Verdict) bool {
			return v.Standing == SLOMissed || v.Judged == 0
		})
		verdict := fmt.Sprintf("%d of %d", len(met), len(stage.SLOs))
		words := []string{strconv.Itoa(stage.Index), stage.Load.String(), verdict}
		stages.add(stage.row(words[:len(names)]...)...)
	}
	return stages
}

func partTable(kind string, parts map[string]Figures) table {
	split := table{Title: kind + "s", Columns: slices.Concat([]string{kind}, figureColumns), Words: 1}
	if len(parts) > 1 {
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			split.add(parts[name].row(cmp.Or(name, "(not listed)"))...)
		}
	}
	return split
}

func (f Figures) spreadTable(title string) table {
	spreads := table{
		Title:   title,
		Columns: []string{"", "Mean", "Min", "p50", "p90", "p95", "p99", "p99.9", "Max"},
		Words:   1,
	}
	add := func(name string, d *stats.Distribution, show func(float64) string) {
		if d == nil {
			return
		}
		row := []string{name}
		for _, value := range []float64{d.Mean, d.Min, d.Median, d.P90, d.P95, d.P99, d.P999, d.Max} {
			if row = append(row, "0"); value > 0 {
				row[len(row)-1] = show(value)
			}
		}
		spreads.add(row...)
	}
	times := f.Successes.Latency
	if times.TTFT != nil && times.FirstAnswer != nil && *times.TTFT == *times.FirstAnswer {
		times.FirstAnswer = nil
	}
	for _, latency := range times.named() {
		add(latency.name, latency.Distribution, Time)
	}
	add("Prompt tokens", f.Successes.PromptLen, Number)
	add("Output tokens", f.Successes.OutputLen, Number)
	add("Schedule delay", f.LoadSummary.ScheduleDelay, Time)
	return spreads
}

func (r *Report) errorTable() table {
	errors := table{Title: "Errors", Columns: []string{"Class", "Count", "First cause"}, Words: 3}
	for _, class := range slices.Sorted(maps.Keys(r.Failures.ByClass)) {
		errors.add(class, strconv.Itoa(r.Failures.ByClass[class].Count), r.Failures.ByClass[class].Example)
	}
	return errors
}

func (r *Report) accuracyTable() table {
	checks := table{
		Title:   "Accuracy",
		Columns: []string{"Target", "Profile", "Check", "Accuracy", "Pass", "Fail", "Inconclusive", "Unanswered"},
		Words:   3,
	}
	for _, a := range r.Accuracy {
		share := "-"
		if a.Ratio != nil {
			share = Number(*a.Ratio*100) + "%"
		}
		if a.BelowFloor() {
			share += ", below " + Percent(a.Min)
		}
		checks.add(a.Target, a.Profile, a.Check, share,
			strconv.Itoa(a.Pass), strconv.Itoa(a.Fail), strconv.Itoa(a.Inconclusive), strconv.Itoa(a.Unanswered))
	}
	return checks
}

func (r *Report) costTable() table {
	costs := table{
		Title:   "Cost",
		Columns: []string{"#", "Load", "Per M input tokens", "Per M output tokens", "Per M tokens", "Spend"},
		Words:   2,
	}
	for _, stage := range r.Stages {
		if cost := stage.Cost; cost != nil {
			costs.add(strconv.Itoa(stage.Index), stage.Load.String(),
				known(cost.PerMillionInput), known(cost.PerMillionOutput),
				known(cost.PerMillionTotal), known(cost.Spend))
		}
	}
	return costs
}

func known(value float64) string {
	if value == 0 {
		return "-"
	}
	return Number(value)
}

func (r *Report) serverTable() table {
	servers := table{
		Title: "What the server said", Words: 2,
		Columns: []string{
			"#", "Server", "Running", "Waiting", "Max waiting", "Max KV cache",
			"Out tok/s", "Mean TTFT", "Mean queue time", "Preemptions",
		},
	}
	for _, stage := range r.Stages {
		for _, server := range stage.Server {
			running, hasRunning := server.Gauges["requests_running"]
			waiting, hasWaiting := server.Gauges["requests_waiting"]
			cache, hasCache := server.Gauges["kv_cache_usage_ratio"]
			tokens, hasTokens := server.Counters["output_tokens_total"]
			preemptions, hasPreemptions := server.Counters["preemptions_total"]
			servers.add(strconv.Itoa(stage.Index), strings.TrimSpace(server.Target+" "+server.Replica),
				shown(hasRunning, Number(running.Mean)),
				shown(hasWaiting, Number(waiting.Mean)), shown(hasWaiting, Number(waiting.Max)),
				shown(hasCache, Number(cache.Max*100)+"%"), shown(hasTokens, Number(divide(tokens, server.Seconds))),
				Time(server.Histograms["time_to_first_token_seconds"].Mean),
				Time(server.Histograms["queue_time_seconds"].Mean),
				shown(hasPreemptions, Number(preemptions)))
		}
	}
	return servers
}

func shown(present bool, text string) string {
	if !present {
		return "-"
	}
	return text
}

// detailTables follow the stages.
func (r *Report) detailTables() []table {
	return withRows(
		partTable("Target", r.Targets), partTable("Profile", r.Profiles), partTable("Model", r.Models),
		r.errorTable(), r.accuracyTable(), r.costTable())
}
