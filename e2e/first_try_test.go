//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// thinkingTemplate opens the model's reasoning for it, which turns llama.cpp's reasoning parser on.
const thinkingTemplate = `{% for m in messages %}<|im_start|>{{ m.role }}
{% if m.reasoning_content %}<think>
{{ m.reasoning_content }}
</think>

{% endif %}{{ m.content }}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
<think>
{% endif %}`

// grounds has the alerts that can be true of a small model on a CPU, each with the series that shows it to be.
var grounds = map[string][]string{
	"LLMLoadSLOFastBurn":   {"llmload_slo_requests_total", "result=missed"},
	"LLMLoadSLOSlowBurn":   {"llmload_slo_requests_total", "result=missed"},
	"LLMLoadChecksFailing": {"llmload_checks_total", "result=fail"},
}

func TestFirstTry(t *testing.T) {
	ollama := startOllama(t)
	gguf := ollama.create("smol", trainedModel(t))
	llama := func(flags ...string) *server {
		return startLlamaCpp(t, append([]string{"--model", gguf, "--alias", "smol"}, flags...)...)
	}
	// This model was never taught to close its reasoning, so the server does that for it.
	thinking := llama("--chat-template-file", writeFile(t, "think.jinja", thinkingTemplate), "--reasoning-budget", "4")
	if said := mustRun(t, llmload, "probe", "--url="+thinking.url); !strings.Contains(said, "First answer token") {
		t.Fatalf("the reasoning parser is not at work:\n%s", said)
	}
	// A user's shell has the key, which the servers that want none ignore.
	t.Setenv("LLMLOAD_API_KEY", liteLLMKey)
	firstTry(t, map[string]*server{
		"llama.cpp": llama(),
		"reasoning": thinking,
		"Ollama":    ollama.server,
		"LiteLLM":   startLiteLLM(t, llama(), "smol"),
	})
}

// firstTry gives each server the canary template and the bare --url form, with nothing set but the URL,
// for $LLMLOAD_WATCH or a minute, under a Prometheus with the shipped rules.
func firstTry(t *testing.T, servers map[string]*server) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("LLMLOAD_WATCH"), "1m"))
	if err != nil {
		t.Fatal(err)
	}
	template := mustRun(t, llmload, "init", "--template=canary")
	rules, _ := filepath.Abs("../alerts/llmload.rules.yml")
	type trial struct {
		daemons    map[string]*server
		prometheus prometheusServer
	}
	trials := make(map[string]trial)
	for name, engine := range servers {
		config := writeFile(t, "canary.yml", strings.Replace(template, "http://localhost:8000", engine.url, 1))
		whole, bare := startLLMLoad(t, "--config.file="+config), startLLMLoad(t, "--url="+engine.url)
		scrapes := strings.ReplaceAll(scrapeEverySecond(whole.address, bare.address), "1s", "15s")
		trials[name] = trial{
			daemons:    map[string]*server{"production": whole, "default": bare},
			prometheus: prometheus2.start(t, "classic", scrapes+fmt.Sprintf("rule_files: [%q]", rules)),
		}
	}
	time.Sleep(length)
	for name, trial := range trials {
		for target, daemon := range trial.daemons {
			t.Run(name+"/"+target, func(t *testing.T) { judgeFirstTry(t, daemon, trial.prometheus, target) })
		}
	}
	for name, engine := range servers {
		said := runProgram(t, llmload, "probe", "--url="+engine.url).stdout
		if _, list, alive := strings.Cut(said, "What a canary can watch here:"); alive {
			t.Logf("%s can be watched so:%s", name, list)
		} else {
			t.Errorf("%s does not answer at the end:\n%s", name, said)
		}
	}
}

func judgeFirstTry(t *testing.T, daemon *server, prometheus prometheusServer, target string) {
	prometheus.await(`llmload:successes:increase90s{target="` + target + `"}`)
	fired, err := prometheus.query(`group by (alertname, profile, check) (last_over_time(ALERTS{alertstate="firing", target=~"` + target + `|"}[1d]))`)
	if err != nil {
		t.Fatal(err)
	}
	scraped := daemon.settle()
	figures := regexp.MustCompile(`(?m)^llmload_(requests|errors|slo_requests|checks|requests_skipped|remarks)_total\{.* [1-9].*$|^llmload_blind.*$`)
	t.Logf("alerts: %v\n%s", fired, strings.Join(figures.FindAllString(daemon.must(http.MethodGet, "/metrics"), -1), "\n"))
	if scraped.sum("llmload_errors_total") > 0 || scraped.sum("llmload_requests_total", "outcome=success") == 0 {
		t.Errorf("a healthy server was blamed:\n%s", daemon.log())
	}
	for _, alert := range fired {
		if ground := grounds[string(alert.Metric["alertname"])]; ground == nil || scraped.sum(ground[0], ground[1:]...) == 0 {
			t.Errorf("%v fired", alert.Metric)
		}
	}
}

func TestARealGatewaysCacheHidesNoOutage(t *testing.T) {
	llama := startLlamaCpp(t)
	gateway := startLiteLLM(t, llama, "tiny", "litellm_settings: {cache: true, cache_params: {type: local}}")
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: gateway, url: %q, api_key: %s}]
profiles:
  - {name: identity, load: {rate: 1}, dataset: {type: fingerprint}}
  - name: fixed
    load: {rate: 1}
    dataset: {type: file, path: %q, unique_prefix: false, output_tokens: 8}
    request: {ignore_eos: true}`, gateway.url, liteLLMKey, writeFile(t, "prompts.jsonl", `{"prompt": "Once"}`))))
	daemon.awaitMetric(2, "llmload_requests_total", "profile=fixed", "outcome=incomplete")
	before := daemon.settle()
	llama.kill()
	daemon.must(http.MethodPost, "/-/resume")
	after := daemon.awaitMetric(before.sum("llmload_errors_total")+5, "llmload_errors_total")
	successes := func(e exposition) float64 { return e.sum("llmload_requests_total", "outcome=success") }
	if successes(after) != successes(before) || !strings.Contains(daemon.log(), "gateway's cache") {
		t.Errorf("%v requests succeeded with no engine:\n%s", successes(after)-successes(before), daemon.log())
	}
}

func TestARealRouterKeepsTheModelThatIsInUse(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"archive", "in-use"} {
		if err := os.Rename(writeTinyModel(t), filepath.Join(folder, name+".gguf")); err != nil {
			t.Fatal(err)
		}
	}
	router := startRouter(t, folder)
	if said := runProgram(t, llmload, "probe", "--url="+router.url).stdout; !strings.Contains(said, "set model") {
		t.Errorf("with none loaded:\n%s", said)
	}
	mustRun(t, llmload, "probe", "--url="+router.url, "--model=in-use")
	if said := mustRun(t, llmload, "probe", "--url="+router.url); !strings.Contains(said, "in-use") {
		t.Errorf("with one loaded:\n%s", said)
	}
}
