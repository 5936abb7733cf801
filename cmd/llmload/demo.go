package main

import (
	"context"
	"fmt"
	"os"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/cmd/internal/daemon"
)

func demoCommand(app *kingpin.Application) command {
	clause := app.Command("demo", "Run the daemon against built-in simulated servers, and break them from the status page.")
	flags := addDaemonFlags(clause, "127.0.0.1:9877")
	return command{clause, func(ctx context.Context, out console) error {
		// The servers outlast the daemon's drain, or its last requests would fail.
		serving, stopServers := context.WithCancel(context.WithoutCancel(ctx))
		defer stopServers()
		servers, err := startDemoServers(serving)
		if err != nil {
			return err
		}
		gateway, err := startDemoGateway(serving, servers.large())
		if err != nil {
			return err
		}
		dir, err := os.MkdirTemp("", "llmload-demo-")
		if err != nil {
			return fmt.Errorf("making a folder for the demo's config: %w; set TMPDIR to one that can be written", err)
		}
		defer os.RemoveAll(dir)
		file, err := servers.writeConfig(dir, gateway)
		if err != nil {
			return fmt.Errorf("writing the demo's config: %w", err)
		}
		return flags.serve(ctx, out, daemon.Options{File: file, Faults: servers}, func(url string) {
			fmt.Fprintf(out.stdout, `
llmload is sending traffic to %[1]d simulated servers and a gateway. Ctrl-C stops it.

  Status page  %[2]s/   (break a server there, and watch it show)
  Metrics      %[2]s/metrics
  Config       %[3]s   (edit it to see a reload)

`, len(servers), url, file)
		})
	}}
}
