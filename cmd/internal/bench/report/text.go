package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Text is the report for a terminal or a log.
func (r *Report) Text() string {
	var text strings.Builder
	tables := withRows(r.stageTable())
	if len(r.Stages) == 1 {
		tables = append(tables, withRows(r.spreadTable("Distributions"))...)
	}
	tables = append(tables, withRows(r.scenarioTable(), r.missTable())...)
	for _, table := range append(tables, r.detailTables()...) {
		rows := append([][]string{table.Columns}, table.Rows...)
		text.WriteString(table.Title + "\n" + Columns(rows, table.Words) + "\n")
	}
	line := func(format string, args ...any) { text.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n") }
	for _, capacity := range r.Capacity {
		line("Capacity for %s: %s", capacity.SLO, capacity)
	}
	for _, verdict := range r.SLOs {
		line("SLO %s: %s", verdict.Subject(r.SLOs), verdict.Standing)
		line("  %s", verdict.Limits())
		line("  in stage %d, %s", verdict.Stage, verdict.Evidence())
	}
	for _, note := range r.Notes {
		line("Note: %s", note)
	}
	for _, problem := range r.Problems {
		line("Problem: %s", problem)
	}
	line("Result: %s", r.Result)
	return text.String()
}

// Columns lines up rows of equal length: the first words columns to the left, and the rest to the right.
func Columns(rows [][]string, words int) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, value := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(value))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, value := range row {
			width := widths[i]
			if i < words {
				width = -width
			}
			fmt.Fprintf(&line, "  %*s", width, Printable(value))
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}
