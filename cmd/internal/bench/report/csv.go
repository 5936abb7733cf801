package report

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/llmload/llmload/cmd/internal/stats"
)

// cell is a value under its column's name.
type cell struct{ column, value string }

func header(cells []cell) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = cell.column
	}
	return names
}

func values(cells []cell) []string {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = cell.value
	}
	return row
}

// textCell puts an apostrophe wherever a spreadsheet would otherwise see a formula: at the start, and
// after a semicolon or a tab, on which some spreadsheets split.
func textCell(column, text string) cell {
	var safe strings.Builder
	atStart := true
	for _, letter := range text {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", letter) {
			safe.WriteByte('\'')
		}
		atStart = strings.ContainsRune(";\t\r\n", letter) || atStart && (unicode.IsSpace(letter) || letter == '"')
		safe.WriteRune(letter)
	}
	return cell{column, safe.String()}
}

func countCell(column string, count int) cell { return cell{column, strconv.Itoa(count)} }

// measuredCell is empty for 0, which was not measured.
func measuredCell(column string, value float64) cell {
	if value == 0 {
		return cell{column, ""}
	}
	return cell{column, strconv.FormatFloat(value, 'f', -1, 64)}
}

func (r *request) cells() []cell {
	var checks []string
	for _, name := range slices.Sorted(maps.Keys(r.Checks)) {
		checks = append(checks, name+":"+r.Checks[name])
	}
	return []cell{
		countCell("format_version", r.FormatVersion),
		countCell("stage", r.Stage),
		{"measured", strconv.FormatBool(r.Measured)},
		textCell("target", r.Target),
		textCell("replica", r.Replica),
		textCell("profile", r.Profile),
		textCell("model", r.Model),
		textCell("request_id", r.RequestID),
		textCell("trace_id", r.TraceID),
		{"start", r.Start.Format(time.RFC3339Nano)},
		textCell("outcome", string(r.Outcome)),
		textCell("class", string(r.Class)),
		measuredCell("status", float64(r.Status)),
		textCell("message", r.Message),
		{"schedule_delay", strconv.FormatFloat(r.ScheduleDelay, 'f', -1, 64)},
		measuredCell(stats.RequestLatency, r.Latency),
		measuredCell(stats.TTFT, r.TTFT),
		measuredCell("time_to_first_answer_token", r.FirstAnswer),
		measuredCell(stats.TPOT, r.TPOT),
		countCell("prompt_len", r.PromptLen),
		countCell("output_len", r.OutputLen),
		measuredCell("cached_tokens", float64(r.CachedTokens)),
		textCell("finish_reason", r.FinishReason),
		textCell("checks", strings.Join(checks, " ")),
	}
}

func (s *Stage) cells() []cell {
	done := s.Successes
	cells := []cell{
		countCell("format_version", formatVersion),
		countCell("stage", s.Index),
		textCell("load", s.Load.Type),
		measuredCell("rate", s.Load.Rate),
		measuredCell("concurrency", float64(s.Load.Concurrency)),
		countCell("successes", done.Count),
		countCell("failures", s.Failures.Count),
		countCell("incomplete", s.Incomplete.Count),
		measuredCell(stats.RequestRate, done.Throughput.Requests),
		measuredCell("input_tokens_per_sec", done.Throughput.InputTokens),
		measuredCell("output_tokens_per_sec", done.Throughput.OutputTokens),
		measuredCell("mean_concurrency", s.Concurrency.Mean),
	}
	for _, latency := range done.Latency.named() {
		var spread stats.Distribution
		if latency.Distribution != nil {
			spread = *latency.Distribution
		}
		cells = append(cells,
			measuredCell(latency.key+"_mean", spread.Mean), measuredCell(latency.key+"_median", spread.Median),
			measuredCell(latency.key+"_p90", spread.P90), measuredCell(latency.key+"_p99", spread.P99))
	}
	return cells
}

func (r *Report) writeStageRows(out io.Writer) error {
	rows := [][]string{header(new(Stage).cells())}
	for _, stage := range r.Stages {
		rows = append(rows, values(stage.cells()))
	}
	return csv.NewWriter(out).WriteAll(rows)
}
