//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

func TestEachModelBurnsItsOwnBudget(t *testing.T) {
	t.Parallel()
	onEachPrometheus(t, testEachModelBurnsItsOwnBudget)
}

// The rules run twenty times as fast. The slow model is available, and so burns nothing.
func testEachModelBurnsItsOwnBudget(t *testing.T, release prometheusRelease) {
	partly, wholly := startThirtyModels(t), startThirtyModels(t)
	partly.broken.Store(true)
	wholly.url = "http://" + freeAddress(t)
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [%s, %s]
profiles: [{load: {rate: 30}}]
slos: [{name: up, objective: 0.99}]`, partly.target("partly"), wholly.target("wholly"))))
	rules := writeFile(t, "rules.yml", mustRun(t, llmload, "rules", "--speedup=20"))
	prometheus := release.start(t, "classic", scrapeEverySecond(daemon.address)+fmt.Sprintf("rule_files: [%q]\n", rules))

	const pages = `ALERTS{alertname="LLMLoadSLOFastBurn", alertstate="firing"`
	for target, want := range map[string]string{"partly": deadModel, "wholly": ""} {
		prometheus.await(fmt.Sprintf(`%s, target=%q, model=%q}`, pages, target, want))
	}
	if all := prometheus.await(pages + "}"); len(all) != 2 {
		t.Errorf("want two pages, and got %v", all)
	}
}
