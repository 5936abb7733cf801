package loadgen_test

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/simulator"
)

// printer is an Observer, and the Recorder of every flow.
type printer struct{ loadgen.NopRecorder }

func (p printer) Open(loadgen.Flow) loadgen.Recorder { return p }

func (printer) Done(r *loadgen.Result) { fmt.Println(r.Outcome, r.OutputTokens, r.TTFT > 0) }

func Example() {
	simulated, _ := simulator.New(simulator.DefaultConfig())
	defer simulated.Close()
	server := httptest.NewServer(simulated)
	defer server.Close()

	var target loadgen.Target
	target.SetDefaults()
	target.Name, target.URL = "local", server.URL
	var profile loadgen.Profile
	profile.SetDefaults()
	profile.Dataset.OutputTokens.Mean = 4

	ctx, engine := context.Background(), loadgen.New(loadgen.Options{})
	defer engine.Shutdown(ctx)
	plan, err := engine.Prepare(ctx, loadgen.Config{Targets: []loadgen.Target{target}, Profiles: []loadgen.Profile{profile}})
	if err == nil {
		err = engine.Run(ctx, plan, loadgen.Batch{Target: "local", Profile: "default", Load: loadgen.Load{Concurrency: 1}, Requests: 2, Observer: printer{}})
	}
	fmt.Println(err)
	// Output:
	// success 4 true
	// success 4 true
	// <nil>
}
