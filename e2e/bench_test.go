//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

type benchSpread struct {
	Count        float64
	Mean, Median float64
}

// benchSummary reads summary.json as a user's script would, with none of llmload's types.
type benchSummary struct {
	Result    string
	Successes struct {
		Count        float64
		Latency      map[string]benchSpread
		OutputTokens struct{ Total float64 } `json:"output_tokens"`
	}
	Servers []struct{ Counters map[string]float64 } `json:"server_metrics"`
	Stages  []struct{ Successes struct{ Count float64 } }
}

func readBenchFile(t *testing.T, path string, into any) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func benchConfig(t *testing.T, url string) string {
	return writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: llama, url: %q}]
profiles:
  - load: {concurrency: 2}
    dataset: {prompt_tokens: {distribution: normal, mean: 300, stddev: 40, min: 200, max: 400}, output_tokens: 32}
    request: {ignore_eos: true}
`, url))
}

var benchHistograms = map[string]string{
	"time_to_first_token":   "llmload_time_to_first_token_seconds",
	"time_per_output_token": "llmload_time_per_output_token_seconds",
	"inter_token_latency":   "llmload_inter_token_latency_seconds",
	"request_latency":       "llmload_request_duration_seconds",
}

// bucketAround returns the edges of the bucket that holds a histogram's median.
func (e exposition) bucketAround(family string) (low, high float64) {
	histogram := e[family].GetMetric()[0].GetHistogram()
	for _, bucket := range histogram.GetBucket() {
		if 2*bucket.GetCumulativeCount() >= histogram.GetSampleCount() {
			return low, bucket.GetUpperBound()
		}
		low = bucket.GetUpperBound()
	}
	return low, math.Inf(1)
}

// The two run at the same time, so that whatever else the machine is doing slows both alike, and at a
// fixed concurrency, so that a slow machine builds no queue.
func TestBenchAgreesWithTheDaemonOnLlamaCpp(t *testing.T) {
	config, dir := benchConfig(t, startLlamaCpp(t).url), t.TempDir()
	daemon := startLLMLoad(t, "--config.file="+config)
	runProgram(t, llmload, "bench", "--config.file="+config, "--requests=300", "--report.dir="+dir)
	scraped := daemon.settle()
	var summary benchSummary
	readBenchFile(t, filepath.Join(dir, "summary.json"), &summary)

	if summary.Successes.Count != 300 || summary.Successes.OutputTokens.Total != 32*summary.Successes.Count {
		t.Fatalf("the bench measured %+v", summary.Successes)
	}
	const slack = 1.25
	for key, family := range benchHistograms {
		low, high := scraped.bucketAround(family)
		median := summary.Successes.Latency[key].Median
		t.Logf("%s: the bench's median is %.3g s, and the daemon's from %g to %g", key, median, low, high)
		if median < low/slack || median > high*slack {
			t.Errorf("%s differs", key)
		}
	}
}

// Here the report and the histograms see the very same requests, so they must agree exactly.
func TestBenchReportsWhatItsHistogramsAndLlamaCppCount(t *testing.T) {
	address, dir := freeAddress(t), t.TempDir()
	bench := startServer(t, exec.Command(llmload, "bench", "--config.file="+benchConfig(t, startLlamaCpp(t).url),
		"--concurrency=2,1", "--requests=40", "--pause=1h", "--report.dir="+dir, "--web.listen-address="+address), address, "/metrics")
	eventually(t, "the first stage's file", func() error {
		_, err := os.Stat(filepath.Join(dir, "stage_0.json"))
		return err
	})
	scraped := bench.scrape()
	code := bench.stop()
	var summary benchSummary
	readBenchFile(t, filepath.Join(dir, "summary.json"), &summary)

	if code != 1 || summary.Result != "failed" || len(summary.Stages) != 1 || summary.Successes.Count != 40 {
		t.Fatalf("a run stopped in its pause exited %d with %+v", code, summary)
	}
	for key, family := range benchHistograms {
		histogram, reported := scraped[family].GetMetric()[0].GetHistogram(), summary.Successes.Latency[key]
		if reported.Count != float64(histogram.GetSampleCount()) || math.Abs(reported.Mean*reported.Count/histogram.GetSampleSum()-1) > 1e-6 {
			t.Errorf("%s: the report has %+v, and the histogram %d samples that sum to %v", key, reported, histogram.GetSampleCount(), histogram.GetSampleSum())
		}
	}
	if len(summary.Servers) != 1 || summary.Servers[0].Counters["output_tokens_total"] != summary.Successes.OutputTokens.Total {
		t.Errorf("the report counts %v output tokens, and the server %+v", summary.Successes.OutputTokens.Total, summary.Servers)
	}
}
