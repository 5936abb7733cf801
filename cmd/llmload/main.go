// Llmload keeps steady synthetic traffic on LLM inference endpoints, and exports what it measures
// to Prometheus.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"

	"github.com/llmload/llmload/internal/secret"
)

// Exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
	exitMissed  = 3
)

// commands has a function for each command, in the order of the help text.
var commands = []func(*kingpin.Application) command{
	runCommand,
	checkCommand,
	probeCommand,
	benchCommand,
	compareCommand,
	gateCommand,
	fingerprintCommand,
	demoCommand,
	simulateCommand,
	initCommand,
	rulesCommand,
	dashboardsCommand,
	retireCommand,
	infoCommand,
}

// secretVariables hold the keys that llmload and its libraries take from the environment.
var secretVariables = []string{
	"LLMLOAD_API_KEY", "HF_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "GOOGLE_OAUTH_ACCESS_TOKEN",
}

// command is a command's place on the command line, and what it does once its flags are parsed.
type command struct {
	clause *kingpin.CmdClause
	run    func(ctx context.Context, out console) error
}

// console is where a command writes.
type console struct {
	stdout, stderr io.Writer
	log            *slog.Logger
}

// exitError ends the program with a code other than exitFailure.
type exitError struct {
	code int
	error
}

func usageErrorf(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	err := dispatch(ctx, args, stdout, stderr)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "llmload:", secret.Scrub(err.Error()))
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return exitFailure
}

func newApp() (*kingpin.Application, logFlags, map[string]command) {
	app := kingpin.New("llmload", "A Prometheus-native canary and load generator for LLM inference endpoints.")
	app.Version(version.Print("llmload")).HelpFlag.Short('h')
	logging, byName := addLogFlags(app), make(map[string]command)
	for _, add := range commands {
		added := add(app)
		byName[added.clause.FullCommand()] = added
	}
	return app, logging, byName
}

func dispatch(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	fillVersion()
	for _, name := range secretVariables {
		secret.Remember(os.Getenv(name))
	}
	app, logging, byName := newApp()
	app.UsageWriter(stdout).ErrorWriter(stderr)
	name, err := app.Parse(args)
	if err != nil {
		return usageErrorf("%w; try --help", err)
	}
	return byName[name].run(ctx, console{stdout: stdout, stderr: stderr, log: logging.logger(stderr)})
}
