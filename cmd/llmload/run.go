package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/daemon"
	"github.com/llmload/llmload/collector/push"
)

const lastPushTimeout = 5 * time.Second

func runCommand(app *kingpin.Application) command {
	clause := app.Command("run",
		"Keep traffic on the targets, and export what is measured. This is the default command.").Default()
	target := addTargetFlags(clause)
	var rateGiven bool
	rate := clause.Flag("rate", "Requests a second to send to --url.").
		Default(fmt.Sprint(config.LightRate)).IsSetByUser(&rateGiven).Float64()
	var options daemon.Options
	clause.Flag("shard.index", "Which of the processes that share the config this is, from 0.").
		Default("0").IntVar(&options.Shard.Index)
	clause.Flag("shard.count", "How many processes share the config.").Default("1").IntVar(&options.Shard.Count)
	flags := addDaemonFlags(clause, ":9877")
	return command{clause, func(ctx context.Context, out console) error {
		if err := target.validate(); err != nil {
			return err
		}
		if err := options.Shard.Validate(); err != nil {
			return usageErrorf("%w", err)
		}
		if options.File = *target.file; options.File == "" {
			var err error
			if options.Config, err = canaryConfig(target, *rate); err != nil {
				return err
			}
		} else if rateGiven {
			return usageErrorf("--config.file sets the rate itself; leave out --rate")
		}
		return flags.serve(ctx, out, options, nil)
	}}
}

func canaryConfig(target targetFlags, rate float64) (*config.Config, error) {
	canary, err := target.config()
	if err != nil {
		return nil, err
	}
	canary.DefaultToCanary()
	canary.Profiles[0].Load.Rate = rate
	if err := canary.Complete(); err != nil {
		return nil, flagError(err)
	}
	return canary, nil
}

// daemonFlags are those of every command that runs the daemon.
type daemonFlags struct {
	web                   webFlags
	lifecycle, showBodies *bool
	shutdownTimeout       *time.Duration
	push                  pushFlags
}

func addDaemonFlags(clause *kingpin.CmdClause, defaultAddress string) daemonFlags {
	return daemonFlags{
		web:        addWebFlags(clause, defaultAddress),
		lifecycle:  clause.Flag("web.enable-lifecycle", "Accept POST /-/reload, /-/pause and /-/resume.").Bool(),
		showBodies: addShowBodiesFlag(clause),
		shutdownTimeout: clause.Flag("shutdown.timeout",
			"How long requests in flight may take to finish after SIGTERM.").
			Default("20s").Duration(),
		push: addPushFlags(clause),
	}
}

// serve runs a daemon until ctx ends, and then drains it. Once traffic has started it calls
// started, if that is not nil, with the URL that it serves.
func (f daemonFlags) serve(ctx context.Context, out console, options daemon.Options, started func(url string)) error {
	// SIGHUP would kill a process that is still loading its datasets.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	pushConfig, err := f.push.config(map[string]string{"instance": f.web.instance()})
	if err != nil {
		return err
	}
	options.Log = out.log
	options.Lifecycle = *f.lifecycle
	options.Pushed = pushConfig != nil && !pushConfig.RemoteWrite
	options.ShowBodies = *f.showBodies
	running := daemon.New(options)
	drain := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), *f.shutdownTimeout)
		defer cancel()
		running.Shutdown(ctx)
	}
	server, err := f.web.listen(ctx, running.Handler(), out.log)
	if err != nil {
		drain()
		return err
	}
	defer server.close()
	if err := running.Start(ctx); err != nil {
		drain()
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	if pushConfig != nil {
		flush, err := startPush(ctx, *pushConfig, running, out)
		if err != nil {
			drain()
			return err
		}
		defer flush()
	}
	defer drain()
	if started != nil {
		started(server.url)
	}
	for {
		select {
		case <-hangups:
			// A file's reload logs its own result.
			if err := running.Reload(ctx); options.File == "" {
				out.log.Warn("SIGHUP ignored", "err", err)
			}
		case err := <-server.failed:
			return err
		case <-ctx.Done():
			out.log.Info("stopping; requests in flight may finish", "timeout", f.shutdownTimeout.String())
			return nil
		}
	}
}

// startPush pushes until the returned function is called, which pushes one last time.
func startPush(ctx context.Context, config push.Config, source *daemon.Daemon, out console) (flush func(), err error) {
	pusher, err := push.New(config, source.Gatherer(), out.log)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	pushing, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		pusher.Run(pushing)
	}()
	return func() {
		stop()
		<-stopped
		ctx, cancel := context.WithTimeout(ctx, lastPushTimeout)
		defer cancel()
		if err := pusher.Close(ctx); err != nil {
			out.log.Warn("the last push failed", "err", err)
		}
	}, nil
}
