//go:build e2e

package e2e

import (
	"fmt"
	"math"
	"testing"
)

// meansAfterSteering sends a dataset one request at a time, and returns the mean prompt tokens and
// cached tokens of the requests that follow the first twenty.
func meansAfterSteering(t *testing.T, url, dataset string) (prompt, cached float64) {
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: tiny, url: %q}]
profiles: [{name: default, load: {type: concurrency, concurrency: 1}, request: {ignore_eos: true}, dataset: %s}]`, url, dataset)))
	successes := func(e exposition) float64 { return e.sum("llmload_requests_total", "outcome=success") }
	daemon.awaitMetric(20, "llmload_requests_total", "outcome=success")
	before := daemon.settle()
	daemon.must("POST", "/-/resume")
	daemon.awaitMetric(successes(before)+30, "llmload_requests_total", "outcome=success")
	after := daemon.settle()
	mean := func(family string) float64 {
		return (after.sum(family) - before.sum(family)) / (successes(after) - successes(before))
	}
	prompt, cached = mean("llmload_prompt_tokens_total"), mean("llmload_cached_prompt_tokens_total")
	t.Logf("%s: %.1f prompt tokens, %.1f of them cached", dataset, prompt, cached)
	return prompt, cached
}

func TestPromptsAreSteeredAndCachedByLlamaCpp(t *testing.T) {
	llama := startLlamaCpp(t)
	// The first guess at 600 tokens overflows this model's context, and is refused.
	if prompt, cached := meansAfterSteering(t, llama.url, "{prompt_tokens: 600, output_tokens: 16}"); math.Abs(prompt-600) > 18 || cached > 30 {
		t.Error("want 600 tokens within 3%, with no more than the template cached")
	}
	if prompt, cached := meansAfterSteering(t, llama.url, "{prompt_tokens: 600, output_tokens: 16, shared_prefix: {tokens: 400}}"); math.Abs(prompt-600) > 18 || math.Abs(cached-400) > 50 {
		t.Error("want 600 tokens within 3%, about 400 of them cached")
	}
	if prompt, cached := meansAfterSteering(t, llama.url, "{prompt_tokens: 200, output_tokens: 16, turns: 3}"); prompt < 380 || prompt > 520 || cached < 100 {
		t.Error("want turns of about 200, 430 and 660 tokens, with their history cached")
	}
}

func TestKnownAnswersTellASoundModelFromAnUntrainedOne(t *testing.T) {
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: sound, url: %q}, {name: untrained, url: %q}]
profiles: [{name: default, load: {type: concurrency, concurrency: 1}, dataset: {type: known_answers, prompt_tokens: 300}}]`,
		startSimulator(t).url, startLlamaCpp(t).url)))
	daemon.awaitMetric(6, "llmload_checks_total", "target=sound", "check=known_answer", "result=pass")
	scraped := daemon.awaitMetric(6, "llmload_checks_total", "target=untrained", "check=known_answer", "result=fail")
	if failed := scraped.sum("llmload_checks_total", "target=sound", "result=fail"); failed > 0 {
		t.Errorf("%v checks of right answers failed", failed)
	}
}
