//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestFingerprintOfATrainedModel sends $LLMLOAD_PROBES to the unchanged model, and half as many to each changed one,
// up to the 24 that the alert needs. Other requests share its batches throughout, in changing numbers.
func TestFingerprintOfATrainedModel(t *testing.T) {
	probes := float64(must(strconv.Atoi(cmp.Or(os.Getenv("LLMLOAD_PROBES"), "24")))(t))
	afterChange := min(24, probes/2)
	// This build of llama.cpp is four times as fast with the 16-bit weights held in 32 bits.
	weights, address := quantized(t, trainedGGUF(t), "F32"), freeAddress(t)
	serve := func(flags ...string) *server {
		return startLlamaCppAt(t, address, slices.Concat([]string{"--model", weights, "--parallel", "16", "--slot-prompt-similarity", "0.9"}, flags)...)
	}
	llama := serve()
	reference := writeFile(t, "approved.json", mustRun(t, llmload, "fingerprint", "--url="+llama.url))
	list, _ := json.Marshal([]map[string]any{{"targets": []string{address}, "labels": map[string]string{"replica": "pod-7"}}})
	watch := func(count float64) (failed, judged float64) {
		daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: t, url: unused, discovery: {file_sd_configs: [{files: [%q]}]}}]
profiles:
  - {name: identity, load: {concurrency: 2}, dataset: {type: fingerprint, reference: %q}}
  - name: users
    load: {stages: [{rate: 1, duration: 3s}, {rate: 0.1, duration: 9s}], max_in_flight: 3}
    dataset: {prompt_tokens: 48, output_tokens: 8}`, writeFile(t, "replicas.json", string(list)), reference)))
		defer daemon.kill()
		var scraped exposition
		for done := 0.0; done < count; {
			done = min(count, done+8) // each wait has a limit, and quantized weights are slow here
			scraped = daemon.awaitMetric(done, "llmload_checks_total", "replica=pod-7")
		}
		failed = scraped.sum("llmload_checks_total", "result=fail")
		return failed, failed + scraped.sum("llmload_checks_total", "result=pass")
	}
	type change struct {
		name          string
		flags         []string
		probes        float64
		least, atMost float64 // the share that fails; the alert needs over a half
	}
	changes := []change{
		{"none", nil, probes / 2, 0, 0.1},
		{"a restart", nil, probes / 2, 0, 0.1},
		{"4-bit weights", []string{"--model", quantized(t, weights, "Q4_K_M")}, afterChange, 0.75, 1},
		{"another chat template", []string{"--chat-template", "zephyr"}, afterChange, 0.75, 1},
		{"another RoPE base", []string{"--rope-freq-base", "10000"}, afterChange, 0.75, 1},
	}
	// Nothing is promised of these, so only the study measures them.
	if os.Getenv("LLMLOAD_PROBES") != "" {
		smallCache := []string{"--cache-type-k", "q8_0", "--cache-type-v", "q8_0", "--flash-attn", "on"}
		changes = append(changes,
			change{"8-bit weights", []string{"--model", quantized(t, weights, "Q8_0")}, afterChange, 0, 1},
			change{"an 8-bit KV cache", smallCache, afterChange, 0, 1})
	}
	for _, change := range changes {
		if change.name != "none" {
			llama.kill()
			llama = serve(change.flags...)
		}
		failed, judged := watch(change.probes)
		if t.Logf("%s: %v of %v probes failed", change.name, failed, judged); judged < change.probes || failed < change.least*judged || failed > change.atMost*judged {
			t.Errorf("want from %v to %v of them", change.least, change.atMost)
		}
	}
}

// BenchmarkKnownAnswers prints how often the trained model answers each question rightly.
func BenchmarkKnownAnswers(b *testing.B) {
	llama := startLlamaCpp(b, "--model", quantized(b, trainedGGUF(b), "F32"), "--jinja", "--threads", "2")
	var profiles, passes []string
	for _, kind := range []string{"copy", "arithmetic", "needle", "cached_needle", "tool_call", "json_schema"} {
		length := ""
		if strings.HasSuffix(kind, "needle") {
			length = ", prompt_tokens: 256"
		}
		profiles = append(profiles, fmt.Sprintf("{name: %s, load: {concurrency: 4}, dataset: {type: known_answers, questions: [%[1]s], output_tokens: 48%s}, request: {extra_body: {temperature: 0}}}", kind, length))
		passes = append(passes, fmt.Sprintf("{profile: %s, requests: 30}", kind))
	}
	fmt.Print(mustRun(b, llmload, "bench", "--report.dir="+b.TempDir(), "--config.file="+writeFile(b, "llmload.yml", fmt.Sprintf(
		"targets: [{name: t, url: %q}]\nprofiles: [%s]\nbench: {mode: acc, accuracy: [%s]}", llama.url, strings.Join(profiles, ", "), strings.Join(passes, ", ")))))
}
