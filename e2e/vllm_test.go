//go:build e2e && vllm

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/llmload/llmload/internal/catalog"
)

// startVLLM serves the trained model as "smol", on one core.
func startVLLM(t testing.TB, address string, flags ...string) *server {
	host, port, _ := net.SplitHostPort(address)
	args := []string{
		"serve", trainedModel(t), "--served-model-name", "smol", "--host", host, "--port", port,
		"--dtype", "float32", "--max-model-len", "2048", "--max-num-seqs", "16", "--enforce-eager",
	}
	cmd := exec.Command(tool(t, "vllm"), append(args, flags...)...)
	cmd.Env = append(os.Environ(), "VLLM_NO_USAGE_STATS=1", "HF_HUB_OFFLINE=1", "VLLM_HOST_IP=127.0.0.1", "GLOO_SOCKET_IFNAME=lo",
		"VLLM_CPU_KVCACHE_SPACE=1", "VLLM_CPU_OMP_THREADS_BIND=nobind", "OMP_NUM_THREADS=1", "TORCHDYNAMO_DISABLE=1", "VLLM_CACHE_ROOT="+t.TempDir())
	return startServer(t, cmd, address, "/health")
}

// engineOf finds the process that runs the model, which is a child of the API server's.
func engineOf(vllm *server) int {
	found := regexp.MustCompile(`EngineCore\S* pid=(\d+)`).FindStringSubmatch(vllm.log())
	pid, _ := strconv.Atoi(found[1])
	return pid
}

func TestVLLM(t *testing.T) {
	vllm := startVLLM(t, freeAddress(t), "--enable-prompt-tokens-details")
	t.Run("counts", func(t *testing.T) { checkVLLMCounts(t, vllm) })
	for _, api := range []string{"completions", "responses", "anthropic"} {
		t.Run(api, func(t *testing.T) { sendInDialect(t, vllm, api, true) })
	}
	t.Run("fingerprint", func(t *testing.T) { mustRun(t, llmload, "fingerprint", "--url="+vllm.url) })
	t.Run("faults", func(t *testing.T) { checkVLLMFaults(t, vllm) })
}

func TestFirstTryOnVLLM(t *testing.T) { firstTry(t, startVLLM(t, freeAddress(t))) }

func checkVLLMCounts(t *testing.T, vllm *server) {
	daemon, ours := watch(t, fmt.Sprintf("{name: vllm, url: %q, server_metrics: {interval: 1s}}", vllm.url))
	theirs := vllm.scrape()
	for own, vllms := range map[string]string{
		"llmload_requests_total":              "vllm:request_success_total",
		"llmload_time_to_first_token_seconds": "vllm:time_to_first_token_seconds",
		"llmload_prompt_tokens_total":         "vllm:prompt_tokens_total",
		"llmload_output_tokens_total":         "vllm:generation_tokens_total",
	} {
		if ours.sum(own) != theirs.sum(vllms) {
			t.Errorf("%s is %v, and %s is %v", own, ours.sum(own), vllms, theirs.sum(vllms))
		}
	}
	t.Logf("mean TTFT %.4f s, and by vLLM %.4f; mean TPOT %.4f s, and by vLLM %.4f",
		ours.mean("llmload_time_to_first_token_seconds", "vllm"), theirs.mean("vllm:time_to_first_token_seconds", "smol"),
		ours.mean("llmload_time_per_output_token_seconds", "vllm"), theirs.mean("vllm:request_time_per_output_token_seconds", "smol"))

	scraped := daemon.awaitMetric(ours.sum("llmload_output_tokens_total"), "llmload_server_output_tokens_total")
	for _, metric := range catalog.All() {
		// These need speculative decoding, or a switch of their own.
		if strings.HasPrefix(metric.Name, "llmload_server_") && !strings.Contains(metric.Name, "draft") && metric != catalog.ServerCorrupted && scraped[metric.Name] == nil {
			t.Errorf("%s is absent", metric.Name)
		}
	}
}

func checkVLLMFaults(t *testing.T, vllm *server) {
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: vllm, url: %q, server_metrics: {interval: 1s}}]
profiles:
  - load: {concurrency: 1}
    dataset: {prompt_tokens: 48, output_tokens: 64}
    request: {ignore_eos: true, stall_timeout: 3s, first_token_timeout: 5s}`, vllm.url)))
	oneMore := func(family string, labels ...string) exposition {
		return daemon.awaitMetric(daemon.scrape().sum(family, labels...)+1, family, labels...)
	}
	inMidStream := func(signal syscall.Signal) float64 {
		successes := oneMore("llmload_time_to_first_token_seconds").sum("llmload_requests_total", "outcome=success")
		if err := syscall.Kill(engineOf(vllm), signal); err != nil {
			t.Fatal(err)
		}
		return successes
	}
	await := func(successes float64, classes ...string) {
		for _, class := range classes {
			if now := daemon.awaitMetric(1, "llmload_errors_total", "class="+class).sum("llmload_requests_total", "outcome=success"); now != successes {
				t.Errorf("%v requests succeeded on the way to %s", now-successes, class)
			}
		}
	}

	await(inMidStream(syscall.SIGSTOP), "stall", "first_token_timeout")
	// vLLM does not notice, which is what a canary is for.
	vllm.must(http.MethodGet, "/health")
	_ = syscall.Kill(engineOf(vllm), syscall.SIGCONT)
	oneMore("llmload_requests_total", "outcome=success")

	await(inMidStream(syscall.SIGKILL), "stream_error", "connect")
	vllm.kill()
	startVLLM(t, vllm.address)
	oneMore("llmload_requests_total", "outcome=success")
	scraped := daemon.awaitMetric(1, "llmload_server_up")
	if own := scraped.sum("llmload_requests_total", "outcome=incomplete") + scraped.sum("llmload_server_mixed_replicas") + scraped.sum("llmload_remarks_total"); own > 0 {
		t.Errorf("a restart was taken for something else:\n%s", daemon.log())
	}
}

func BenchmarkRecordVLLM(b *testing.B) {
	vllm := startVLLM(b, freeAddress(b), "--enable-prompt-tokens-details")
	record(b, recording{name: "vllm", engine: vllm, pid: engineOf(vllm), length: 7 * time.Minute, canary: 0.7, users: 0.6, outputs: 16})
}
