package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/loadgen/simulator"
)

func simulateCommand(app *kingpin.Application) command {
	clause := app.Command("simulate", "Serve a simulated vLLM-like server, whose faults can be switched while it runs.")
	address := clause.Flag("web.listen-address", "Address to listen on. Port 0 picks a free one.").
		Default("127.0.0.1:8000").String()
	config, fault := addSimulatorFlags(clause), addFaultFlags(clause)
	return command{clause, func(ctx context.Context, out console) error {
		server, err := simulator.New(*config)
		if err == nil {
			err = server.SetFault(*fault)
		}
		if err != nil {
			return usageErrorf("%w", err)
		}
		running, err := serveSimulator(ctx, server, *address)
		if err != nil {
			return err
		}
		fmt.Fprintf(out.stdout, `Simulating a vLLM server at http://%[1]s
  Send it traffic:  llmload --url=http://%[1]s
  Break it:         curl -X PUT 'http://%[1]s/-/fault?kind=slow_decode&share=0.5'
  Mend it:          curl -X DELETE http://%[1]s/-/fault
`, running.address)
		return <-running.stopped
	}}
}

func addSimulatorFlags(clause *kingpin.CmdClause) *simulator.Config {
	config := simulator.DefaultConfig()
	count := func(name, help string, into *int) {
		clause.Flag(name, help).Default(strconv.Itoa(*into)).IntVar(into)
	}
	duration := func(name, help string, into *time.Duration) {
		clause.Flag(name, help).Default(into.String()).DurationVar(into)
	}
	clause.Flag("model", "Name of a model to serve. Repeat it for more.").
		Default(config.Models...).StringsVar(&config.Models)
	config.Models = nil // The flag appends.
	count("max-batch", "Requests that run at once.", &config.MaxBatch)
	count("max-queue", "Requests that may wait. The rest get a 503.", &config.MaxQueue)
	count("max-context", "Tokens in one request, prompt and output together.", &config.MaxContext)
	count("kv-cache-tokens", "Tokens that the KV cache holds.", &config.KVCacheTokens)
	count("ranks", "Data-parallel ranks to claim.", &config.Ranks)
	clause.Flag("users", "Requests a second from other users.").Default("0").Float64Var(&config.Users)
	duration("prefill", "Time that every prefill takes.", &config.Prefill)
	duration("prefill-per-token", "Added prefill time for each prompt token that is not cached.",
		&config.PrefillPerToken)
	duration("decode", "Time that a decode step takes for a lone request.", &config.Decode)
	duration("decode-per-request", "Added decode time for each other request in the batch.", &config.DecodePerRequest)
	count("stream-interval", "Fewest tokens in an event, but for a reply's first and last.", &config.StreamInterval)
	count("draft-tokens", "Tokens drafted in each decode step, for speculative decoding.", &config.DraftTokens)
	clause.Flag("acceptance", "Chance that a drafted token is kept, if those before it were.").
		Default(fmt.Sprint(config.Acceptance)).Float64Var(&config.Acceptance)
	clause.Flag("jitter", "Sigma of the log-normal factor on each prefill and decode step.").
		Default(fmt.Sprint(config.Jitter)).Float64Var(&config.Jitter)
	clause.Flag("seed", "Seed of the jitter, the replies and the choice of requests for a fault.").
		Default(strconv.FormatUint(config.Seed, 10)).Uint64Var(&config.Seed)
	return &config
}

func addFaultFlags(clause *kingpin.CmdClause) *simulator.Fault {
	var fault simulator.Fault
	clause.Flag("fault", fmt.Sprintf("Fault to start with, one of %v.", simulator.FaultKinds())).
		PlaceHolder("KIND").StringVar((*string)(&fault.Kind))
	clause.Flag("fault.share", "Share of the requests that the fault affects.").Default("1").Float64Var(&fault.Share)
	clause.Flag("fault.factor", "How many times slower slow_prefill and slow_decode are, "+
		"what rejected_drafts divides the acceptance by, or the requests a second that busier adds.").
		Default("10").Float64Var(&fault.Factor)
	clause.Flag("fault.delay", "Length of a network_delay, or the Retry-After of rate_limit.").
		Default("1s").DurationVar(&fault.Delay)
	return &fault
}

type runningSimulator struct {
	address string
	// stopped yields nil after the context has ended, or the reason for stopping sooner.
	stopped <-chan error
}

// serveSimulator listens at once, and serves in the background until ctx ends.
func serveSimulator(ctx context.Context, server *simulator.Server, address string) (runningSimulator, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return runningSimulator{}, fmt.Errorf("starting the simulator: %w; try another --web.listen-address", err)
	}
	// vLLM closes idle connections after five seconds too.
	web := &http.Server{Handler: server, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Second}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	stopped := make(chan error, 1)
	go func() {
		defer close(stopped)
		defer server.Close()
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			stopped <- fmt.Errorf("serving the simulator: %w", err)
		}
	}()
	return runningSimulator{listener.Addr().String(), stopped}, nil
}
