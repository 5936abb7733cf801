package main

import (
	"context"
	"errors"
	"io"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/cmd/internal/bench/compare"
	"github.com/llmload/llmload/cmd/internal/bench/report"
)

func compareCommand(app *kingpin.Application) command {
	clause := app.Command("compare", "Set two bench reports side by side. "+
		"Exits 3 on a regression, and 1 if they cannot be compared.")
	baselinePath := clause.Arg("baseline", "The earlier report: its folder or its summary.json.").Required().String()
	candidatePath := clause.Arg("candidate", "The report to judge.").Required().String()
	format := clause.Flag("format", "text, or markdown for a pull request.").Default("text").Enum("text", "markdown")
	least := clause.Flag("threshold", "The least change in latency, throughput or capacity that counts.").
		Default("5%").String()
	return command{clause, func(_ context.Context, out console) error {
		threshold, err := parseShare(*least)
		if err != nil {
			return usageErrorf("--threshold: %w", err)
		}
		baseline, err := report.Open(*baselinePath)
		if err != nil {
			return err
		}
		candidate, err := report.Open(*candidatePath)
		if err != nil {
			return err
		}
		comparison := compare.Reports(baseline, candidate, threshold)
		render := comparison.Text
		if *format == "markdown" {
			render = comparison.Markdown
		}
		_, err = io.WriteString(out.stdout, render())
		switch {
		case comparison.Regressions() > 0:
			return exitError{exitMissed, errors.New(comparison.Headline())}
		case len(comparison.Problems) > 0:
			return errors.New(report.Printable(comparison.Problems[0]))
		}
		return err
	}}
}
