package bench

import (
	"context"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/testkit"
	"github.com/llmload/llmload/loadgen/simulator"
)

// rig runs benches against a simulator on a fake clock. Every host name reaches the simulator.
type rig struct {
	*simulator.Server
	t        *testing.T
	dir      string
	options  Options
	progress strings.Builder

	mu       sync.Mutex
	arrivals map[string][]time.Time
	// intercept returns true if it has answered in the simulator's place.
	intercept func(http.ResponseWriter) bool
}

// With these, a lone request of four tokens has a TTFT of 100 ms and takes 130 ms.
func steadyServer() simulator.Config {
	server := simulator.DefaultConfig()
	server.Models, server.MaxBatch, server.Jitter = []string{"m"}, 4, 0
	server.Prefill, server.PrefillPerToken = 100*time.Millisecond, 0
	server.Decode, server.DecodePerRequest = 10*time.Millisecond, 0
	return server
}

const (
	oneTarget = "targets: [{name: a, url: a.test, model: m, server_metrics: {enabled: false}}]\n"
	shortText = "dataset: {prompt_tokens: 32, output_tokens: 4}"
	constant  = oneTarget + "profiles: [{name: p, load: {type: constant, rate: 10}, " + shortText + "}]\n"
	poisson   = oneTarget + "profiles: [{name: p, " + shortText + "}]\n"
)

func withRig(t *testing.T, server simulator.Config, test func(*rig)) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		simulated, err := simulator.New(server)
		if err != nil {
			t.Fatal(err)
		}
		r := &rig{Server: simulated, t: t, dir: dir, arrivals: map[string][]time.Time{}}
		r.options = Options{Log: slog.New(slog.DiscardHandler), Progress: &r.progress, Dial: testkit.Serve(t, r)}
		defer simulated.Close()
		test(r)
	})
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.arrivals[request.Host] = append(r.arrivals[request.Host], time.Now())
	answered := r.intercept != nil && r.intercept(w)
	r.mu.Unlock()
	if !answered {
		r.Server.ServeHTTP(w, request)
	}
}

func (r *rig) received(host string) []time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.arrivals[host]
}

func (r *rig) prepare(text string) (*Bench, error) {
	loaded, err := config.Parse(filepath.Join(r.dir, "llmload.yml"), []byte(text))
	if err != nil {
		return nil, err
	}
	return Prepare(r.t.Context(), loaded, r.options)
}

func (r *rig) run(text string) *report.Report { return r.runUntil(r.t.Context(), text) }

// runUntil returns the report as it was written.
func (r *rig) runUntil(ctx context.Context, text string) *report.Report {
	r.t.Helper()
	prepared, err := r.prepare(text)
	r.check(err)
	defer prepared.Close()
	dir, err := report.OpenDir(filepath.Join(r.dir, "out"))
	r.check(err)
	_, err = prepared.Run(ctx, dir)
	r.check(err)
	written, err := report.Open(dir.Path)
	r.check(err)
	return written
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
