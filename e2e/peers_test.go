//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// peer is a load generator. It sends requests of 32 tokens in and 32 out at Poisson times, and reports into dir.
type peer struct {
	name    string
	command func(t testing.TB, url, dir string, rate, seconds int) []string
	// The rest say where its report has each figure, with %s for a statistic, and in which unit.
	file, ttft, tpot, outputs, p99 string
	unit                           float64
}

var peers = []peer{
	{"llmload", func(_ testing.TB, url, dir string, rate, seconds int) []string {
		return []string{llmload, "bench", "--url=" + url, "--model=m", fmt.Sprint("--rate=", rate), fmt.Sprint("--requests=", rate*seconds), "--prompt-tokens=32", "--output-tokens=32", "--report.dir=" + dir}
	}, "summary.json", "successes.latency.time_to_first_token.%s", "successes.latency.time_per_output_token.%s", "successes.output_len.mean", "p99", 1},
	{"inference-perf", func(t testing.TB, url, dir string, rate, seconds int) []string {
		return inferencePerf(t, url, dir, fmt.Sprintf(`
load: {type: poisson, stages: [{rate: %d, duration: %d}], worker_max_concurrency: 1000}
api: {type: completion, streaming: true}
data: {type: shared_prefix, shared_prefix: {num_groups: 1, num_prompts_per_group: 100, system_prompt_len: 16, question_len: 16, output_len: 32}}`, rate, seconds))
	}, "summary_lifecycle_metrics.json", "successes.latency.time_to_first_token.%s", "successes.latency.time_per_output_token.%s", "successes.output_len.mean", "p99", 1},
	{"guidellm", func(t testing.TB, url, dir string, rate, seconds int) []string {
		return []string{
			tool(t, "guidellm"), "run", "--backend", "kind=openai_http,model=m,target=" + url, "--profile", fmt.Sprint("kind=poisson,rate=", rate),
			"--constraint", fmt.Sprint("kind=max_duration,seconds=", seconds), "--data", "kind=synthetic_text,prompt_tokens=32,output_tokens=32",
			"--tokenizer", "kind=huggingface_auto,model=" + trainedModel(t), "--output", "kind=json,path=" + filepath.Join(dir, "benchmarks.json"), "--disable-console-interactive",
		}
	}, "benchmarks.json", "benchmarks.0.metrics.time_to_first_token_ms.successful.%s", "benchmarks.0.metrics.inter_token_latency_ms.successful.%s",
		"benchmarks.0.metrics.output_token_count.successful.mean", "percentiles.p99", 1e-3},
	{"aiperf", func(t testing.TB, url, dir string, rate, seconds int) []string {
		return []string{
			tool(t, "aiperf"), "profile", "--model", "m", "--url", url, "--streaming", "--endpoint-type", "chat", "--tokenizer", "local/model", "--ui", "none",
			"--request-rate", strconv.Itoa(rate), "--request-count", strconv.Itoa(rate * seconds), "--isl", "32", "--osl", "32", "--use-server-token-count",
			"--no-gpu-telemetry", "--no-server-metrics", "--artifact-dir", dir,
		}
	}, "profile_export_aiperf.json", "time_to_first_token.%s", "inter_token_latency.%s", "output_sequence_length.avg", "p99", 1e-3},
}

func inferencePerf(t testing.TB, url, dir, traffic string) []string {
	return []string{tool(t, "inference-perf"), "--config_file", writeFile(t, "perf.yml", fmt.Sprintf(`%s
server: {type: vllm, model_name: m, base_url: %q}
tokenizer: {pretrained_model_name_or_path: %q}
storage: {local_storage: {path: %q}}`, traffic, url, trainedModel(t), dir))}
}

// runPeer keeps a tool off the network. It returns the CPU seconds of all its processes, and the most MiB that they held together.
func runPeer(t testing.TB, words []string) (cpu, peakMiB float64) {
	// Offline, AIPerf takes a tokenizer only from the hub's cache.
	home, revision := t.TempDir(), strings.Repeat("0", 40)
	cached := filepath.Join(home, "hub", "models--local--model")
	must(0, errors.Join(os.MkdirAll(cached+"/refs", 0o700), os.MkdirAll(cached+"/snapshots", 0o700),
		os.WriteFile(cached+"/refs/main", []byte(revision), 0o600), os.Symlink(trainedModel(t), cached+"/snapshots/"+revision)))(t)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "HF_HUB_OFFLINE=1", "HF_DATASETS_OFFLINE=1", "HF_HUB_DISABLE_TELEMETRY=1", "HF_HOME="+home)
	running, spent := startProcess(t, cmd), map[int]float64{}
	for began := time.Now(); !running.hasExited(); time.Sleep(500 * time.Millisecond) {
		if time.Since(began) > 2*patience {
			t.Fatalf("%s does not end", words[0])
		}
		held := 0.0
		for _, proc := range must(procfs.AllProcs())(t) {
			if stat, err := proc.Stat(); err == nil && stat.PGRP == cmd.Process.Pid {
				memory, _ := proc.ProcSMapsRollup()
				held, spent[proc.PID] = held+float64(memory.Pss)/(1<<20), stat.CPUTime()
			}
		}
		peakMiB = max(peakMiB, held)
	}
	if cmd.ProcessState.ExitCode() != 0 {
		t.Fatalf("%s failed", words[0])
	}
	for _, seconds := range spent {
		cpu += seconds
	}
	return cpu, peakMiB
}

func (p peer) figure(t testing.TB, dir, path, statistic string) float64 {
	var value any
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, p.file)))(t), &value))(t)
	for key := range strings.SplitSeq(strings.Replace(path, "%s", statistic, 1), ".") {
		if list, ok := value.([]any); ok {
			value = list[0]
		} else if object, ok := value.(map[string]any); ok {
			value = object[key]
		}
	}
	number, ok := value.(float64)
	if !ok {
		t.Fatalf("%s has no %s", p.name, path)
	}
	return number
}

// BenchmarkPeersAgreeOnTTFTAndTPOT shows that the comparison reads each tool's report rightly.
func BenchmarkPeersAgreeOnTTFTAndTPOT(b *testing.B) {
	server := startMetronome(b, 1)
	for _, p := range peers[:3] {
		dir := b.TempDir()
		server.truth()
		runPeer(b, p.command(b, "http://"+server.addresses[0], dir, 5, 5))
		told := server.truth()
		ttft, tpot, outputs := p.unit*p.figure(b, dir, p.ttft, "median"), p.unit*p.figure(b, dir, p.tpot, "median"), p.figure(b, dir, p.outputs, "")
		b.Logf("%s: median TTFT %+.2f ms and TPOT %+.3f ms from the server's own; %v tokens", p.name, 1e3*(ttft-median(told.TTFT)), 1e3*(tpot-median(told.TPOT)), outputs)
		// inference-perf divides by its own count of the text's tokens, in which the last two are one.
		counted := map[bool]float64{false: 32, true: 31}[p.name == "inference-perf"]
		if math.Abs(ttft/median(told.TTFT)-1) > 0.2 || math.Abs(tpot*(counted-1)/31/median(told.TPOT)-1) > 0.02 || outputs != counted {
			b.Errorf("%s does not measure what the server did", p.name)
		}
	}
}

// BenchmarkPeers gives each tool one core, and the server the other.
func BenchmarkPeers(b *testing.B) {
	const seconds = 10
	server := startMetronome(b, 1)
	p99 := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[(len(values)*99-1)/100] }
	for _, p := range peers {
		for _, rate := range []int{5, 100, 500} {
			b.Run(fmt.Sprint(p.name, "/", rate), func(b *testing.B) {
				dir := b.TempDir()
				server.truth()
				cpu, memory := runPeer(b, append([]string{tool(b, "taskset"), "--cpu-list", clientCore}, p.command(b, "http://"+server.addresses[0], dir, rate, seconds)...))
				told := server.truth()
				b.ReportMetric(float64(len(told.TTFT)-1)/told.Span, "requests/s")
				b.ReportMetric(1e3*(p.unit*p.figure(b, dir, p.ttft, p.p99)-p99(told.TTFT)), "p99-ttft-error-ms")
				b.ReportMetric(1e3*(p.unit*p.figure(b, dir, p.tpot, p.p99)-p99(told.TPOT)), "p99-tpot-error-ms")
				b.ReportMetric(cpu, "cpu-s")
				b.ReportMetric(memory, "peak-MiB")
			})
		}
	}
}
