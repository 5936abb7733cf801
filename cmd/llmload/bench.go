package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/version"

	"github.com/llmload/llmload/cmd/internal/bench"
	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/bench/upload"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/daemon"
	"github.com/llmload/llmload/collector"
)

func benchCommand(app *kingpin.Application) command {
	clause := app.Command("bench", "Make a bounded run, and write a report. "+
		"Exits 0 if no SLO or accuracy floor is missed, 3 if one is, and 1 if the run failed.")
	flags, listener := addBenchFlags(clause), addWebFlags(clause, "")
	showBodies := addShowBodiesFlag(clause)
	return command{clause, func(ctx context.Context, out console) error {
		loaded, err := flags.config(out)
		if err != nil {
			return exitError{exitUsage, err}
		}
		destinations, err := parseUploads(loaded.Bench.Report.Upload)
		if err != nil {
			return exitError{exitUsage, err}
		}
		options := bench.Options{
			Version:    version.Version,
			UserAgent:  daemon.UserAgent(),
			Log:        out.log,
			Progress:   out.stderr,
			ShowBodies: *showBodies,
		}
		if listener.wanted() {
			traffic := collector.New(loaded.Histograms)
			traffic.Configure(loaded.Histograms, loaded.SLOs)
			server, err := listener.listen(ctx, benchRoutes(traffic, out), out.log)
			if err != nil {
				return err
			}
			defer server.close()
			options.Observer = traffic
		}
		return runBench(ctx, out, loaded, options, destinations)
	}}
}

func (f webFlags) wanted() bool {
	return (*f.WebListenAddresses)[0] != "" || f.WebSystemdSocket != nil && *f.WebSystemdSocket
}

func benchRoutes(traffic *collector.Traffic, out console) http.Handler {
	source := collector.Gatherer{Traffic: traffic, Servers: collector.NewServers(nil), Others: prometheus.NewRegistry()}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", daemon.MetricsHandler(source, out.log))
	return routes
}

func parseUploads(urls []string) (destinations []upload.Destination, err error) {
	for _, url := range urls {
		destination, err := upload.Parse(url)
		if err != nil {
			return nil, err
		}
		destinations = append(destinations, destination)
	}
	return destinations, nil
}

func runBench(
	ctx context.Context, out console, loaded *config.Config, options bench.Options, destinations []upload.Destination,
) error {
	prepared, err := bench.Prepare(ctx, loaded, options)
	if err != nil {
		if ctx.Err() != nil {
			return errors.New("interrupted before the first request")
		}
		return exitError{exitUsage, err}
	}
	defer prepared.Close()
	path := loaded.Bench.Report.Dir
	if path == "" {
		path = newReportPath()
	}
	dir, err := report.OpenDir(path)
	if err != nil {
		return err
	}
	result, faults := prepared.Run(ctx, dir)
	if result == nil {
		return faults
	}
	fmt.Fprintf(out.stdout, "\n%s", result.Text())
	if faults == nil {
		fmt.Fprintf(out.stdout, "Report: %s\n", filepath.Join(dir.Path, "report.html"))
	}
	for _, destination := range destinations {
		// The report of an interrupted run is uploaded too. A second interrupt ends the process.
		if err := destination.Upload(context.WithoutCancel(ctx), dir.Path, dir.Names); err != nil {
			faults = errors.Join(faults, err)
		} else {
			fmt.Fprintf(out.stdout, "Uploaded: %s\n", destination)
		}
	}
	return benchExit(result, faults)
}

// newReportPath names a folder that does not exist, so that no earlier report is replaced unasked.
func newReportPath() string {
	base := "llmload-report-" + time.Now().UTC().Format("20060102-150405")
	for path, n := base, 2; ; path, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
	}
}

// benchExit lets a miss stand over a file that could not be written or uploaded, since it says more.
func benchExit(result *report.Report, faults error) error {
	switch result.Result {
	case report.Failed:
		return errors.Join(errors.New("the run failed: "+report.Printable(result.Problems[0])), faults)
	case report.Missed:
		for _, verdict := range result.SLOs {
			if verdict.Standing == report.SLOMissed {
				missed := fmt.Errorf("SLO %s was missed", verdict.Subject(result.SLOs))
				return exitError{exitMissed, errors.Join(missed, faults)}
			}
		}
		if at := slices.IndexFunc(result.Accuracy, report.Accuracy.BelowFloor); at >= 0 {
			low := result.Accuracy[at]
			missed := fmt.Errorf("the accuracy of %s by %s is below %s",
				low.Profile, low.Check, report.Percent(low.Min))
			return exitError{exitMissed, errors.Join(missed, faults)}
		}
		missed := errors.New("an SLO was met on too few samples, which a strict run does not accept")
		return exitError{exitMissed, errors.Join(missed, faults)}
	}
	return faults
}
