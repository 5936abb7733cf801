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

	"github.com/prometheus/common/model"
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

// grounds has the alerts that can be true of a small model on a CPU. Each query shows that one is, for a profile.
var grounds = map[model.LabelValue]string{
	"LLMLoadSLOFastBurn":   `llmload_slo_requests_total{result="missed"} > 0`,
	"LLMLoadSLOSlowBurn":   `llmload_slo_requests_total{result="missed"} > 0`,
	"LLMLoadChecksFailing": `llmload_checks_total{result="fail"} > 0`,
	// A prefill on one core holds up the other streams for over a second.
	"LLMLoadStreamsStuttering": `llmload_inter_token_latency_seconds_count
		> ignoring (le) llmload_inter_token_latency_seconds_bucket{le=~"1|1.0"}`,
}

// TestFirstTry takes the servers in turn, since each needs most of a core.
func TestFirstTry(t *testing.T) {
	gguf := quantized(t, trainedGGUF(t), "Q8_0")
	llama := func(t *testing.T, flags ...string) *server {
		return startLlamaCpp(t, append([]string{"--model", gguf, "--alias", "smol", "--cache-ram", "512"}, flags...)...)
	}
	t.Run("reasoning", func(t *testing.T) {
		// This model was never taught to close its reasoning, or to go on after it, so the server sees to both.
		template := writeFile(t, "think.jinja", thinkingTemplate)
		thinking := llama(t, "--chat-template-file", template, "--reasoning-budget", "4", "--ignore-eos")
		if said := firstTry(t, thinking); !strings.Contains(said, "First answer token") {
			t.Errorf("the reasoning parser was not at work:\n%s", said)
		}
	})
	t.Run("Ollama", func(t *testing.T) {
		ollama := startOllama(t)
		ollama.create("smol", gguf)
		firstTry(t, ollama.server)
	})
	// These take minutes and add little to the two above, so only `make first-try` has them.
	if os.Getenv("LLMLOAD_WATCH") == "" {
		return
	}
	t.Run("llama.cpp", func(t *testing.T) { firstTry(t, llama(t)) })
	t.Run("LiteLLM", func(t *testing.T) {
		t.Setenv("LLMLOAD_API_KEY", liteLLMKey)
		// This model does loop, and LiteLLM would end such a stream with a real error.
		t.Setenv("REPEATED_STREAMING_CHUNK_LIMIT", "1000")
		firstTry(t, startLiteLLM(t, llama(t), "smol"))
	})
}

// firstTry gives a server the canary template and the bare --url form at once, with nothing set but the URL, under a
// Prometheus with the shipped rules. After $LLMLOAD_WATCH, or a short while, it returns what a probe says.
func firstTry(t *testing.T, engine *server) (said string) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("LLMLOAD_WATCH"), "20s"))
	if err != nil {
		t.Fatal(err)
	}
	template := strings.Replace(mustRun(t, llmload, "init", "--template=canary"), "http://localhost:8000", engine.url, 1)
	whole := startLLMLoad(t, "--config.file="+writeFile(t, "canary.yml", template))
	bare := startLLMLoad(t, "--url="+engine.url)
	rules, _ := filepath.Abs("../alerts/llmload.rules.yml")
	scrapes := strings.ReplaceAll(scrapeEverySecond(whole.address, bare.address), "1s", "15s")
	prometheus := prometheus2.start(t, "classic", scrapes+fmt.Sprintf("rule_files: [%q]", rules))

	time.Sleep(length)
	prometheus.await(`count(group by (target) (llmload:successes:increase90s)) == 2`)
	fired, err := prometheus.query(`group by (alertname, target, profile, check) (last_over_time(ALERTS{alertstate="firing"}[1d]))`)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("alerts that fired:\n%v", fired)
	bare.must(http.MethodPost, "/-/pause")
	wantNoBlame(t, whole)
	wantNoBlame(t, bare)
	for _, alert := range fired {
		ground := cmp.Or(grounds[alert.Metric["alertname"]], "vector(0) > 0")
		shown, err := prometheus.query(fmt.Sprintf(`(%s) and on (profile) llmload_profile_info{profile=%q}`, ground, alert.Metric["profile"]))
		if len(shown) == 0 {
			t.Errorf("%v fired with no ground: %v", alert.Metric, err)
		}
	}
	said = mustRun(t, llmload, "probe", "--url="+engine.url)
	t.Logf("the engine is alive at the end:\n%s", said)
	return said
}

var figures = regexp.MustCompile(`(?m)^llmload_(requests|errors|slo_requests|checks|requests_skipped|remarks)_total.* [1-9].*|^llmload_blind.*`)

func wantNoBlame(t *testing.T, daemon *server) {
	scraped := daemon.settle()
	t.Log("\n" + strings.Join(figures.FindAllString(daemon.must(http.MethodGet, "/metrics"), -1), "\n"))
	if scraped.sum("llmload_errors_total") > 0 || scraped.sum("llmload_requests_total", "outcome=success") == 0 {
		t.Errorf("a healthy server was blamed:\n%s", daemon.log())
	}
}

func TestARealGatewaysCacheHidesNoOutage(t *testing.T) {
	t.Parallel()
	llama := startLlamaCpp(t)
	gateway := startLiteLLM(t, llama, "tiny", noRetries, "litellm_settings: {cache: true, cache_params: {type: local}}")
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
	t.Parallel()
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
