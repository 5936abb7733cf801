//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// inbox is a webhook behind a real Alertmanager with the shipped config. It keeps what fires, by target.
type inbox struct {
	mu       sync.Mutex
	byTarget map[string][][]notification
}

func (i *inbox) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var message struct{ Alerts []notification }
	if json.NewDecoder(r.Body).Decode(&message) == nil {
		i.mu.Lock()
		defer i.mu.Unlock()
		target := message.Alerts[0].Labels["target"]
		i.byTarget[target] = append(i.byTarget[target], message.Alerts)
	}
}

func (i *inbox) of(target string) [][]notification {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.byTarget[target])
}

// TestOneIncidentIsOneNotification has an incident on each of five targets, and then ends llmload. The rules
// run thirty times as fast.
func TestOneIncidentIsOneNotification(t *testing.T) {
	received := &inbox{byTarget: make(map[string][][]notification)}
	webhook := httptest.NewServer(received)
	t.Cleanup(webhook.Close)
	alertmanager := startRouting(t, 30, webhookTo(webhook.URL), webhookTo(webhook.URL))

	down, planned, bad, good, locked := startSimulator(t), startSimulator(t), startSimulator(t), startSimulator(t), startSimulator(t)
	full := startSimulator(t, "--max-batch=4")
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets:
  - {name: down, url: %q, server_metrics: &often {interval: 500ms}}
  - {name: planned, url: %q, server_metrics: *often}
  - {name: locked, url: %q, server_metrics: *often}
  - {name: full, url: %q, server_metrics: *often}
  - {name: fleet, url: %q, server_metrics: *often, discovery: {file_sd_configs: [{files: [%q]}]}}
profiles: [{load: {type: constant, rate: 10, max_in_flight: 40}, dataset: {prompt_tokens: 32, output_tokens: 4}}]
slos: [{name: fast, ttft: 1s}]`, down.url, planned.url, locked.url, full.url, good.url,
		writeFile(t, "replicas.yml", fmt.Sprintf("[{targets: [%q, %q]}]", good.address, bad.address)))))
	// A busy test machine must count neither as llmload's lateness nor as a regression.
	rules := mustRun(t, llmload, "rules", "--speedup=30", "--threshold.schedule-delay=900ms", "--threshold.regression=3", "--threshold.slow-replica=3")
	prometheus := prometheus2.start(t, "classic", fmt.Sprintf(`
global: {scrape_interval: 500ms}
scrape_configs: [{job_name: llmload, static_configs: [{targets: [%q]}]}]
rule_files: [%q]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}`, daemon.address, writeFile(t, "rules.yml", rules), alertmanager.address))
	prometheus.await(`count_over_time(llmload_target_replicas[1m]) > 10`)

	daemon.must(http.MethodPost, "/-/pause?target=planned&for=10m")
	planned.kill()
	down.kill()
	bad.kill()
	locked.must(http.MethodPut, "/-/fault?kind=unauthorized")
	full.must(http.MethodPut, "/-/fault?kind=slow_decode&factor=20")
	// This is muted, as are all that follow from these, but a notification would take a group's interval.
	prometheus.await(`ALERTS{alertname="LLMLoadQueueFull", alertstate="firing"}`)
	time.Sleep(11 * time.Second)
	for target, want := range map[string][2]string{
		"down": {"LLMLoadTargetDown", "failure is connect"}, "fleet": {"LLMLoadReplicaDown", bad.address},
		"full": {"LLMLoadSLOFastBurn", "probably overloaded"}, "locked": {"LLMLoadKeyRefused", "key"},
	} {
		got := received.of(target)
		if len(got) != 1 || len(got[0]) != 1 || got[0][0].Labels["alertname"] != want[0] ||
			!strings.Contains(got[0][0].Annotations["description"], want[1]) || !strings.HasSuffix(got[0][0].Annotations["description"], daemon.url+"/?target="+target) {
			t.Errorf("%s: want one %s, and got %v", target, want, got)
		}
	}
	if got := fmt.Sprint(received.of("full")); !strings.Contains(got, "requests are slow") {
		t.Errorf("the burn does not say that requests are slow: %s", got)
	}
	if spent := daemon.scrape().sum("llmload_slo_requests_total", "target=planned", "result=missed"); spent > 0 || received.of("planned") != nil {
		t.Errorf("planned work missed the SLO %v times, and told of %v", spent, received.of("planned"))
	}

	daemon.kill()
	prometheus.await(`ALERTS{alertname="LLMLoadAbsent", alertstate="firing"}`)
	time.Sleep(3 * time.Second)
	if got := received.of(""); len(got) != 1 || len(got[0]) != 1 || got[0][0].Labels["alertname"] != "LLMLoadProcessDown" {
		t.Errorf("llmload's death told of %v", got)
	}
}

func TestADeadModelMutesOnlyItsOwnAlerts(t *testing.T) {
	t.Parallel()
	received := &inbox{byTarget: make(map[string][][]notification)}
	webhook := httptest.NewServer(received)
	t.Cleanup(webhook.Close)
	on := func(name, severity, target, model string) postedAlert {
		alert := alertOn("LLMLoad"+name, severity, target, "")
		alert.Labels["model"] = model
		return alert
	}
	postAlerts(startRouting(t, 10, webhookTo(webhook.URL), webhookTo(webhook.URL)),
		on("TargetDown", "critical", "part", "dead"),
		on("SLOFastBurn", "critical", "part", "dead"),
		on("LatencyRegression", "warning", "part", "dead"),
		on("ChecksFailing", "warning", "part", "well"),
		on("DiscoveryFailing", "warning", "part", ""),
		on("TargetDown", "critical", "whole", ""),
		on("ChecksFailing", "warning", "whole", "well"),
	)
	for target, want := range map[string]string{
		"part":  "[LLMLoadChecksFailing/well LLMLoadDiscoveryFailing/ LLMLoadTargetDown/dead]",
		"whole": "[LLMLoadTargetDown/]",
	} {
		eventually(t, "the notifications of "+target, func() error {
			var told []string
			for _, alert := range slices.Concat(received.of(target)...) {
				told = append(told, alert.Labels["alertname"]+"/"+alert.Labels["model"])
			}
			if slices.Sort(told); fmt.Sprint(told) != want {
				return fmt.Errorf("got %v, want %s", told, want)
			}
			return nil
		})
	}
}
