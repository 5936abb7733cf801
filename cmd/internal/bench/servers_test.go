package bench

import (
	"fmt"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/loadgen/simulator"
)

func TestEachReplicaGetsTheLoadAndGivesItsMetrics(t *testing.T) {
	r := &rig{t: t, dir: t.TempDir(), options: Options{Log: slog.New(slog.DiscardHandler), Progress: io.Discard}}
	var addresses [2]string
	for i := range addresses {
		simulated, err := simulator.New(steadyServer())
		r.check(err)
		server := httptest.NewServer(simulated)
		defer server.Close()
		addresses[i] = server.Listener.Addr().String()
	}
	r.check(os.WriteFile(filepath.Join(r.dir, "replicas.json"), fmt.Appendf(nil, `[{"targets": [%q, %q]}]`, addresses[0], addresses[1]), 0o600))
	got := r.run("targets: [{name: a, url: '127.0.0.1', server_metrics: {interval: 50ms}, discovery: {file_sd_configs: [{files: [replicas.json]}]}}]\n" +
		"profiles: [{" + shortText + "}]\nbench: {stages: [{concurrency: 6, requests: 6}, {concurrency: 6, requests: 18}]}")
	if len(got.Server) != 2 || got.Models["m"].Successes.Count != 48 {
		t.Fatalf("%d servers in\n%s", len(got.Server), got.Text())
	}
	for i, whole := range got.Server {
		second := got.Stages[1].Server[i]
		if whole.Counters["output_tokens_total"] != 96 || second.Counters["output_tokens_total"] != 72 || second.Histograms["time_to_first_token_seconds"].Count != 18 {
			t.Errorf("over the run %+v, and over its second stage %+v", whole, second)
		}
	}
}

func TestReadings(t *testing.T) {
	var read readings
	add := func(tokens, waiting float64, underLoad bool) {
		read.add(time.Unix(int64(read.scrapes), 0), map[string]float64{serverPrefix + "output_tokens_total": tokens, serverPrefix + "requests_waiting": waiting}, underLoad)
	}
	add(100, 0, false)
	add(110, 2, true)
	add(130, 6, true)
	add(135, 0, false)
	got := read.figures(scrape.Server{})
	if waiting := got.Gauges["requests_waiting"]; got.Counters["output_tokens_total"] != 35 || waiting.Mean != 4 || waiting.Max != 6 || got.Seconds != 3 {
		t.Errorf("%+v", got)
	}
	add(5, 0, false)
	add(500, 0, false)
	if got := read.figures(scrape.Server{}); len(got.Counters) > 0 || len(got.Gauges) == 0 {
		t.Errorf("a counter that went back gave %+v", got)
	}
}
