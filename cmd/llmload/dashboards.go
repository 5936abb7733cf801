package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/dashboards"
)

func dashboardsCommand(app *kingpin.Application) command {
	clause := app.Command("dashboards", "Print a Grafana dashboard, or write them all into a folder.")
	name := clause.Arg("name", "slo, latency or fleet. Without one, all are printed, one JSON document after another.").
		Enum(dashboards.Names()...)
	folder := clause.Flag("output", "Folder to write llmload-NAME.json into, instead of printing.").
		PlaceHolder("FOLDER").String()
	histograms := addHistogramsFlag(clause)

	return command{clause, func(_ context.Context, out console) error {
		names := dashboards.Names()
		if *name != "" {
			names = []string{*name}
		} else if *folder == "" {
			fmt.Fprintln(out.stderr, "llmload: Grafana imports one dashboard at a time; "+
				"name one, or use --output=FOLDER for a file each")
		}
		for _, name := range names {
			content, err := dashboards.JSON(name, *histograms == "native")
			if err != nil {
				return err
			}
			if *folder == "" {
				_, err = out.stdout.Write(content)
			} else {
				err = writeDashboard(*folder, name, content)
			}
			if err != nil {
				return fmt.Errorf("writing the %s dashboard: %w", name, err)
			}
		}
		return nil
	}}
}

func writeDashboard(folder, name string, content []byte) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, "llmload-"+name+".json"), content, 0o644)
}
