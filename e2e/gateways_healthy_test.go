//go:build e2e && gateways

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"
)

// TestGatewaysLeftHealthy gives the canary template to four gateways at once, for $LLMLOAD_WATCH. The rules are the
// shipped ones, at their real speed and thresholds.
func TestGatewaysLeftHealthy(t *testing.T) {
	if !isolate(t) {
		return
	}
	length, err := time.ParseDuration(cmp.Or(os.Getenv("LLMLOAD_WATCH"), "30m"))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("LLMLOAD_API_KEY", liteLLMKey)
	all := startBackends(t, 9, "--model", writeModelOfWords(t))
	ofSMG, ofLiteLLM, ofVLLM := all[:3], all[3:6], all[6:]
	roles := []string{dynamoPrefill, dynamoDecode, dynamoDecode}
	configs := map[string]string{
		"smg":         canaryFor(t, "smg", startSMG(t, "cache_aware", ofSMG).server, ofSMG),
		"litellm":     canaryFor(t, "litellm", startLiteLLMOver(t, ofLiteLLM), ofLiteLLM),
		"vllm-router": canaryFor(t, "vllm-router", startVLLMRouter(t, "cache_aware", ofVLLM).server, ofVLLM),
		"dynamo":      canaryFor(t, "dynamo", startDynamo(t, "kv", roles...).server, nil),
	}
	daemons := make(map[string]*server)
	for name, config := range configs {
		daemons[name] = startLLMLoad(t, "--config.file="+writeFile(t, "canary.yml", config))
	}
	o := startOnCall(t, 1, nil, slices.Collect(maps.Values(daemons))...)

	time.Sleep(length)
	for _, name := range slices.Sorted(maps.Keys(daemons)) {
		scraped := daemons[name].settle()
		wantHealthy(o, scraped, name)
		if name != "dynamo" {
			wantHealthy(o, scraped, name+"-direct")
		}
	}
	if got := o.messages(); len(got) > 0 {
		t.Errorf("want no notification in %s, and got %v", length, got)
	}
	if failed := o.scrape().sum("prometheus_rule_evaluation_failures_total"); failed > 0 {
		t.Errorf("%v evaluations of rules failed", failed)
	}
}

func wantHealthy(o *onCall, scraped exposition, target string) {
	sum := func(family string, labels ...string) float64 {
		return scraped.sum("llmload_"+family, append(labels, "target="+target)...)
	}
	verdicts := func(check string) string {
		count := func(result string) float64 { return sum("checks_total", "check="+check, "result="+result) }
		return fmt.Sprintf("%v pass, %v fail, %v inconclusive", count("pass"), count("fail"), count("inconclusive"))
	}
	blind, _ := o.query(fmt.Sprintf(`group by (what, reason) (llmload_blind{target=%q})`, target))
	skipped, _ := o.query(fmt.Sprintf(
		`sum by (profile, reason) (llmload_requests_skipped_total{target=%q}) > 0`, target))
	o.t.Logf("%s: %v requests, %v errors, %v missed the SLO\nskipped: %v\n"+
		"sessions: %s\nfingerprints: %s\nscript: %s\nblind: %v\nalerts: %v",
		target, sum("requests_total"), sum("errors_total"), sum("slo_requests_total", "result=missed"),
		skipped, verdicts("prefix_cache"), verdicts("fingerprint"),
		verdicts("script"), blind, o.alertsSoFar(fmt.Sprintf("target=%q", target)))
	if sum("errors_total") > 0 || sum("requests_total", "outcome=success") == 0 {
		o.t.Errorf("%s is healthy, and was blamed", target)
	}
}

// The template has the session's profile in a comment, with the budget that it needs.
var (
	sessionOption = regexp.MustCompile(`(?m)^  # - name: .*\n(  #   .*\n)*?  #   .*type: session.*\n(  #   .*\n)*`)
	sessionBudget = regexp.MustCompile(`raise the budget to (\d+)`)
)

// canaryFor is the canary template with its session option, for a gateway and any backends that can be reached.
func canaryFor(t *testing.T, name string, gateway *server, backends []*backend) string {
	template := mustRun(t, llmload, "init", "--template=canary")
	option, budget := sessionOption.FindString(template), sessionBudget.FindStringSubmatch(template)
	if option == "" || budget == nil {
		t.Fatalf("the template has no session option:\n%s", template)
	}
	template = strings.Replace(template, option, regexp.MustCompile(`(?m)^  # `).ReplaceAllString(option, "  "), 1)
	template = regexp.MustCompile(`tokens_per_hour: \d+`).ReplaceAllString(template, "tokens_per_hour: "+budget[1])
	// Random weights know no answers, and say single letters, which is degenerate. The questions are still asked.
	template = strings.Replace(template, "{method: known_answer}, {method: degenerate}, ", "", 1)

	var config struct {
		Targets []map[string]any `yaml:"targets"`
		Rest    map[string]any   `yaml:",inline"`
	}
	if err := yaml.Unmarshal([]byte(template), &config); err != nil {
		t.Fatal(err)
	}
	front := config.Targets[0]
	front["name"], front["url"] = name, gateway.url
	if backends != nil {
		direct := maps.Clone(front)
		var discovery any
		if err := yaml.Unmarshal([]byte(backendDiscovery(t, backends)), &discovery); err != nil {
			t.Fatal(err)
		}
		direct["name"], direct["url"], direct["discovery"] = name+"-direct", backends[0].url, discovery
		// The template says to multiply this by the number of replicas.
		each := front["budget"].(map[string]any)["tokens_per_hour"].(int)
		direct["budget"] = map[string]int{"tokens_per_hour": each * len(backends)}
		front["backends"] = direct["name"]
		config.Targets = append(config.Targets, direct)
	}
	text, err := yaml.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
