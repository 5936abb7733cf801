//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestPromtoolAcceptsTheRules(t *testing.T) {
	t.Parallel()
	onEachPrometheus(t, testPromtoolAcceptsTheRules)
}

func testPromtoolAcceptsTheRules(t *testing.T, release prometheusRelease) {
	for _, form := range histogramForms {
		for _, flags := range [][]string{nil, {`--selector=job="a\"} {{ 5m",env=~"prod|dev"`, "--keep-label=team", "--speedup=7"}} {
			rules := mustRun(t, llmload, append([]string{"rules", "--histograms=" + form}, flags...)...)
			mustRun(t, tool(t, release.promtool), "check", "rules", "--lint-fatal", writeFile(t, "rules.yml", rules))
		}
	}
}

func TestPromtoolPassesTheRuleTests(t *testing.T) {
	t.Parallel()
	onEachPrometheus(t, testPromtoolPassesTheRuleTests)
}

func testPromtoolPassesTheRuleTests(t *testing.T, release prometheusRelease) {
	files, _ := filepath.Glob("../alerts/testdata/*.test.yml")
	if len(files) == 0 {
		t.Fatal("found no tests of the rules")
	}
	// These span days, and promtool evaluates every rule at every step. `make test` has them, with only their own rules.
	if os.Getenv("LLMLOAD_ALL_CASES") == "" {
		files = slices.DeleteFunc(files, func(file string) bool {
			return slices.Contains([]string{"lasting.test.yml", "models.test.yml"}, filepath.Base(file))
		})
	}
	// One promtool would take the files in turn, on one core.
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			promtool := exec.CommandContext(t.Context(), tool(t, release.promtool), "test", "rules", file)
			if said, err := promtool.CombinedOutput(); err != nil {
				t.Errorf("%v:\n%s", err, said)
			}
		})
	}
}

// notification is an alert as Alertmanager sends it to a webhook.
type notification struct {
	Status              string
	Labels, Annotations map[string]string
}

// pager is a webhook behind a real Alertmanager.
type pager struct {
	t            *testing.T
	alertmanager *server
	mu           sync.Mutex
	received     []notification
}

func startPager(t *testing.T) *pager {
	p := &pager{t: t}
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct{ Alerts []notification }
		if err := json.NewDecoder(r.Body).Decode(&message); err == nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.received = append(p.received, message.Alerts...)
		}
	}))
	t.Cleanup(webhook.Close)
	config := fmt.Sprintf(`
route: {receiver: pager, group_by: ["..."], group_wait: 0s, group_interval: 1s}
receivers: [{name: pager, webhook_configs: [{url: %q}]}]
`, webhook.URL)
	address := freeAddress(t)
	p.alertmanager = startServer(t, exec.Command(tool(t, "prometheus-alertmanager"), "--config.file="+writeFile(t, "alertmanager.yml", config),
		"--storage.path="+t.TempDir(), "--web.listen-address="+address, "--cluster.listen-address="), address, "/-/ready")
	return p
}

func (p *pager) all() []notification {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.received)
}

// expect waits until, since the mark, an alert with this status and text has come from both forms of the rules.
func (p *pager) expect(mark int, status, alert, text string) {
	p.t.Helper()
	for _, form := range histogramForms {
		eventually(p.t, fmt.Sprintf("%s to be %s with %q, from the %s rules", alert, status, text, form), func() error {
			for _, n := range p.all()[mark:] {
				if n.Status == status && n.Labels["alertname"] == alert && n.Labels["form"] == form && n.Labels["team"] == "search" && strings.Contains(n.Annotations["description"], text) {
					p.t.Logf("%s, %s: %s", status, form, n.Annotations["description"])
					return nil
				}
			}
			return fmt.Errorf("the webhook has had %v", p.all())
		})
	}
}

// TestFaultsReachAWebhook runs the rules sixty times as fast, in one Prometheus for each form of histogram.
func TestFaultsReachAWebhook(t *testing.T) { onEachPrometheus(t, testFaultsReachAWebhook) }

func testFaultsReachAWebhook(t *testing.T, release prometheusRelease) {
	simulator := startSimulator(t)
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: llama, url: %q, labels: {team: search}}]
profiles:
  - name: chat
    load: {rate: 10}
    dataset: {prompt_tokens: 256, output_tokens: 8}
slos: [{name: fast, ttft: 10s}]
`, simulator.url)))
	pager := startPager(t)
	var servers []prometheusServer
	for _, form := range histogramForms {
		// A busy test machine must not count as llmload's lateness.
		rules := mustRun(t, llmload, "rules", "--histograms="+form, "--speedup=60", `--selector=job="llmload"`, "--keep-label=team", "--threshold.schedule-delay=900ms")
		servers = append(servers, release.start(t, form, fmt.Sprintf(`
global: {scrape_interval: 250ms, external_labels: {form: %s}}
scrape_configs: [{job_name: llmload, static_configs: [{targets: [%q]}]}]
rule_files: [%q]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
`, form, daemon.address, writeFile(t, "rules.yml", rules), pager.alertmanager.address)))
	}
	for _, prometheus := range servers {
		prometheus.await(`llmload:work_slowdown:ratio{measure="network_ttft"}`)
	}
	if i := slices.IndexFunc(pager.all(), func(n notification) bool { return n.Labels["severity"] == "critical" }); i >= 0 {
		t.Errorf("a healthy server paged: %v", pager.all()[i])
	}

	fault := func(query string) (mark int) {
		mark = len(pager.all())
		simulator.must(http.MethodPut, "/-/fault?"+query)
		return mark
	}
	pager.expect(fault("kind=network_delay&delay=200ms"), "firing", "LLMLoadLatencyRegression", "The way to the engine")
	mark := fault("kind=hang")
	pager.expect(mark, "firing", "LLMLoadTargetDown", "are waiting with no output")
	simulator.must(http.MethodDelete, "/-/fault")
	pager.expect(mark, "resolved", "LLMLoadTargetDown", "")
	mark = fault("kind=server_error")
	pager.expect(mark, "firing", "LLMLoadTargetDown", "The commonest failure is server_error")
	pager.expect(mark, "firing", "LLMLoadSLOFastBurn", "where the objective allows 1%")
	mark = fault("kind=unauthorized")
	pager.expect(mark, "firing", "LLMLoadKeyRefused", "refused for its key")
	pager.expect(mark, "resolved", "LLMLoadTargetDown", "")

	for _, n := range pager.all() {
		if n.Labels["alertname"] == "LLMLoadHistogramsMissing" || strings.Contains(fmt.Sprint(n.Annotations), "<error") {
			t.Errorf("unexpected: %v", n)
		}
	}
	for _, prometheus := range servers {
		if failed := prometheus.scrape().sum("prometheus_rule_evaluation_failures_total"); failed > 0 {
			t.Errorf("%v evaluations of rules failed", failed)
		}
	}
}

// TestRulesForTheWrongHistogramsSaySo gives each Prometheus the rules of the other.
func TestRulesForTheWrongHistogramsSaySo(t *testing.T) {
	t.Parallel()
	onEachPrometheus(t, testRulesForTheWrongHistogramsSaySo)
}

func testRulesForTheWrongHistogramsSaySo(t *testing.T, release prometheusRelease) {
	daemon := startLLMLoad(t, "--url="+startSimulator(t).url, "--rate=5")
	var servers []prometheusServer
	for stored, queried := range map[string]string{"classic": "native", "native": "classic"} {
		rules := writeFile(t, "rules.yml", mustRun(t, llmload, "rules", "--histograms="+queried, "--speedup=60"))
		servers = append(servers, release.start(t, stored, scrapeEverySecond(daemon.address)+fmt.Sprintf("rule_files: [%q]\n", rules)))
	}
	for _, prometheus := range servers {
		prometheus.await(`ALERTS{alertname="LLMLoadHistogramsMissing", alertstate="firing"}`)
	}
}
