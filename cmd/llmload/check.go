package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/dustin/go-humanize"
	"github.com/prometheus/common/model"

	"github.com/llmload/llmload/alerts"
	"github.com/llmload/llmload/cmd/internal/bench"
	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

func checkCommand(app *kingpin.Application) command {
	clause := app.Command("check",
		"Validate a config and its datasets. Say what it would send and cost, and how soon an outage would page. "+
			"Sends nothing.")
	file := clause.Flag("config.file", "Config file.").Required().PlaceHolder("FILE").String()
	return command{clause, func(ctx context.Context, out console) error {
		loaded, foreign, err := loadAnyConfig(*file, out)
		if err != nil {
			return err
		}
		engine := loadgen.New(loadgen.Options{})
		defer engine.Shutdown(ctx)
		plan, err := engine.Prepare(ctx, loaded.Engine())
		if err != nil {
			return loaded.Locate(err)
		}
		var stages []string
		if loaded.Bench != nil {
			if stages, err = bench.Outline(loaded, plan); err != nil {
				return fmt.Errorf("%s: bench: %w", *file, err)
			}
		}
		if loaded.DefaultToCanary() {
			if plan, err = engine.Prepare(ctx, loaded.Engine()); err != nil {
				return loaded.Locate(err)
			}
		}
		warn(out, plan.Warnings())
		fmt.Fprintf(out.stdout, "%s is valid.\n", *file)
		if foreign {
			fmt.Fprintln(out.stdout, "It is another tool's config, so only llmload bench runs it. "+
				"For the daemon, convert it with llmload init --from.")
		}
		printDatasets(out, loaded.Profiles, plan)
		if len(stages) > 0 {
			fmt.Fprintf(out.stdout, "\nllmload bench would send:\n  %s\n", strings.Join(stages, "\n  "))
			if foreign {
				return nil
			}
			fmt.Fprint(out.stdout, "\nLeft running, llmload would send:")
		}
		volumes := loaded.Volumes(plan)
		return cmp.Or(printVolumes(out, volumes), printModels(out, volumes, plan))
	}}
}

func printDatasets(out console, profiles []loadconfig.Profile, plan *loadgen.Plan) {
	forecasts := plan.Forecasts()
	for _, profile := range profiles {
		if rows := plan.Dataset(profile.Name).Len(); rows > 0 {
			fmt.Fprintf(out.stdout, "Profile %q keeps %s rows of %s.\n",
				profile.Name, humanize.Comma(int64(rows)), cmp.Or(profile.Dataset.Path, profile.Dataset.Name))
		}
		at := slices.IndexFunc(forecasts, func(f loadgen.Forecast) bool { return f.Profile == profile.Name })
		if at >= 0 && profile.Load.Kind() == loadconfig.LoadTrace {
			rate := forecasts[at].Requests / (24 * time.Hour).Seconds()
			fmt.Fprintf(out.stdout, "Profile %q plays its trace at %s requests a second, on average.\n",
				profile.Name, report.Number(rate))
		}
	}
}

func printVolumes(out console, volumes []config.Volume) error {
	table := tabwriter.NewWriter(out.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nTARGET\tREQUESTS A DAY\tTOKENS A DAY\tCOST A DAY\t")
	for _, v := range volumes {
		cost := "-"
		if v.Cost > 0 {
			cost = money(v.Cost)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			v.Target, humanize.Comma(int64(v.Requests+0.5)), humanize.Comma(int64(v.Tokens+0.5)), cost, v.Remarks())
	}
	return table.Flush()
}

func printModels(out console, volumes []config.Volume, plan *loadgen.Plan) error {
	table := tabwriter.NewWriter(out.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nTARGET\tMODEL\tCOST A MONTH\tAN OUTAGE PAGES WITHIN")
	for _, v := range volumes {
		for _, o := range plan.Outlooks(v.Target) {
			cost, delay := "-", model.Duration(alerts.PageDelay(o.First, o.Second, o.Neighbour)).String()
			if o.Priced {
				cost = money(o.MonthlyCost)
			}
			if v.OverBudget() {
				delay += ", or later: the budget skips sends"
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", o.Target, cmp.Or(o.Model, "(as listed)"), cost, delay)
		}
	}
	return table.Flush()
}

// money never shows a small cost as none.
func money(amount float64) string {
	if amount > 0 && amount < 0.005 {
		return "under 0.01"
	}
	return fmt.Sprintf("%.2f", amount)
}
