package daemon

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/llmload/llmload/loadgen/simulator"
)

func startFaulty(t *testing.T, ranks int, fault simulator.FaultKind) string {
	config := simulator.DefaultConfig()
	config.Ranks, config.Decode, config.PrefillPerToken, config.MaxBatch = ranks, time.Millisecond, 0, 256
	simulated, err := simulator.New(config)
	if err == nil {
		err = simulated.SetFault(simulator.Fault{Kind: fault})
	}
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(simulated)
	t.Cleanup(server.Close)
	t.Cleanup(simulated.Close)
	return server.Listener.Addr().String()
}

func TestOneHungRankIsNamed(t *testing.T) {
	list := filepath.Join(t.TempDir(), "replicas.yml")
	if err := os.WriteFile(list, fmt.Appendf(nil, "- {targets: [%q], labels: {replica: pod, version: v2, job: x}}", startFaulty(t, 3, simulator.HungRank)), 0o600); err != nil {
		t.Fatal(err)
	}
	d := start(t, Options{}, fmt.Sprintf(`
targets:
  - {name: found, url: unused, ranks: auto, backoff: {}, server_metrics: {interval: 100ms}, discovery: {file_sd_configs: [{files: [%q]}]}}
  - {name: plain, url: %q, ranks: auto}
  - {name: single, url: %q, ranks: auto}
profiles: [{load: {rate: 10}, dataset: {output_tokens: 4}, request: {first_token_timeout: 2s}}]`, list, startFaulty(t, 2, simulator.Healthy), startFaulty(t, 1, simulator.Healthy)))
	for _, series := range []string{
		`errors_total{class="first_token_timeout".*replica="pod#2"`, successes + `.*replica="pod#0"`, successes + `.*replica="pod#1"`,
		successes + `.*replica="#1",target="plain"`, successes + `,profile="default",target="single"`, `replica_info{replica="pod",target="found",version="v2"}`,
	} {
		d.await(series, counted)
	}
	if served, _ := d.sum(successes + `.*replica="pod#2"`); served > 0 {
		t.Errorf("the hung rank answered %v requests", served)
	}
}

func TestACorruptCacheShowsOnlyInAPrefixThatWasSentBefore(t *testing.T) {
	d := start(t, Options{}, fmt.Sprintf(`
targets: [{name: t, url: %q}]
profiles:
  - {name: cold, load: {rate: 20}, dataset: {type: known_answers}}
  - {name: warm, load: {rate: 20}, dataset: {type: known_answers, questions: [cached_needle]}}`, startFaulty(t, 1, simulator.CorruptCache)))
	d.await(`checks_total{check="known_answer".*profile="warm",result="fail"`, func(sum float64, _ int) bool { return sum > 10 })
	d.await(`finishes_total.*profile="cold",reason="stop"`, counted)
	if failed, _ := d.sum(`checks_total.*profile="cold",result="fail"`); failed > 0 {
		t.Errorf("%v new prompts failed", failed)
	}
}
