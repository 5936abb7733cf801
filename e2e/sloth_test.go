//go:build e2e && sloth

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

// TestSlothPagesForOneModel gives Sloth the manual's example, and Prometheus the rules that come of it.
func TestSlothPagesForOneModel(t *testing.T) {
	manual := must(os.ReadFile("../docs/slos.md"))(t)
	example := regexp.MustCompile("(?s)```yaml\n(version: prometheus/v1\n.*?)```").FindSubmatch(manual)
	if example == nil {
		t.Fatal("docs/slos.md has no example for Sloth")
	}
	rules := writeFile(t, "rules.yml", "")
	mustRun(t, tool(t, "sloth"), "generate", "-i", writeFile(t, "sloth.yml", string(example[1])), "-o", rules)

	models := startThirtyModels(t)
	models.broken.Store(true)
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [%s]
profiles: [{load: {rate: 60}}]
slos: [{name: up, objective: 0.999}]`, models.target("platform"))))
	prometheus := prometheus2.start(t, "classic",
		scrapeEverySecond(daemon.address)+fmt.Sprintf("rule_files: [%q]\n", rules))

	prometheus.await(`count(slo:period_error_budget_remaining:ratio == 1) == 29`)
	pages := prometheus.await(`ALERTS{alertstate="firing", severity="critical"}`)
	if len(pages) != 1 || pages[0].Metric["model"] != deadModel || pages[0].Metric["target"] != "platform" {
		t.Errorf("want one page, for %s, and got %v", deadModel, pages)
	}
}
