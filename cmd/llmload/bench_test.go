package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kingpin/v2"
	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/loadgen/simulator"
)

// inBenchFolder moves to a new folder with a dataset and a config.
func inBenchFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"rows.jsonl": `{"prompt": "What is 2 + 2?", "answer": "4"}` + "\n",
		"gate.yml": "targets: [{name: a, url: '127.0.0.1:1'}]\nslos: [{name: chat, ttft: 1s}, {name: batch, e2e: 1m}]\n" +
			"bench: {stages: [{rate: 3, duration: 10m}], strict: true, pause: 5s}\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func executeBench(t *testing.T, line string) (code int, said string) {
	var output strings.Builder
	code = execute(t.Context(), strings.Fields(line), &output, &output)
	return code, output.String()
}

func TestBenchFlagsMakeTheConfig(t *testing.T) {
	inBenchFolder(t)
	const url, file, quiz = "--url=127.0.0.1:1 ", "--config.file=gate.yml ", "--dataset=acc:rows.jsonl,accuracy_config.eval_method=exact_match,accuracy_config.ground_truth=answer "
	for flags, want := range map[string]string{
		url + "--rate=5,10 --rate=20 --duration=2s --warmup=3": "stages: - rate: 5 - rate: 10 - rate: 20 duration: 2s warmup: requests: 3",
		url + "--mlperf=llama2-70b --requests=9":               "offline: 9",
		url + "--find-capacity --rate=4":                       "find_capacity: start_rate: 4",
		url + "--slo=ttft=1s,objective=99.9%,name=chat":        "slos: - chat slos: - name: chat ttft: 1s objective: 0.999",
		url + "--slo=mlperf/llama2-70b/server,tpot=1s":         "preset: mlperf/llama2-70b/server tpot: 1s",
		url + "--no-stream --report.sample=0.5":                "per_request: true sample: 0.5",
		url + "--dataset=rows.jsonl --dataset=perf:rows.jsonl": "bench: share_load: true",
		url + quiz + "--concurrency=3":                         "load: concurrency: 3",
		url + quiz + "--dataset=rows.jsonl --concurrency=3":    "stages: - concurrency: 3 accuracy: - profile:",
		file:                              "stages: - rate: 3 duration: 10m0s pause: 5s strict: true",
		file + "--requests=9 --no-strict": "stages: - rate: 3 requests: 9 pause: 5s .",
		file + "--sweep --sweep.steps=3":  "bench: sweep: steps: 3",
		file + "--slo=batch":              "slos: - batch slos: - name: batch e2e: 1m0s objective: 0.99 histograms:",
	} {
		app := kingpin.New("llmload", "")
		parsed := addBenchFlags(app.Command("bench", ""))
		if _, err := app.Parse(strings.Fields("bench " + flags)); err != nil {
			t.Fatal(err)
		}
		loaded, err := parsed.config(console{stderr: io.Discard})
		if err != nil {
			t.Errorf("%s: %v", flags, err)
			continue
		}
		text, err := yaml.Marshal(loaded)
		if got := strings.Join(strings.Fields(string(text)), " ") + " ."; err != nil || !strings.Contains(got, want) {
			t.Errorf("%s\ngave %s, %v\nwant %s", flags, got, err, want)
		}
	}
}

func TestBenchRefusesWrongUsageBeforeItWrites(t *testing.T) {
	inBenchFolder(t)
	for flags, want := range map[string]string{
		"--rate=0":                         `--rate: "0" is not`,
		"--rate=NaN":                       `--rate: "NaN" is not`,
		"--concurrency=1.5":                "not a whole number",
		"--rate=1 --concurrency=2":         "only one of",
		"--requests=0":                     "--requests",
		"--pause=-1s":                      "--pause",
		"--warmup=soon":                    "--warmup",
		"--slo=fast":                       "mlperf/llama2-70b/server",
		"--slo=ttft=450":                   "missing unit",
		"--slo=ttft=1s,objective=99":       "not a share",
		"--slo=ttft=1s --no-stream":        "need streamed replies",
		"--find-capacity":                  "needs an SLO",
		"--all-at-once":                    "give --requests",
		"--mode=acc":                       "needs an accuracy dataset",
		"--dataset=missing.jsonl":          "missing.jsonl",
		"--report.sample=2":                "--report.sample",
		"--report.upload=ftp://127.0.0.1/": "s3://",
	} {
		if code, said := executeBench(t, "bench --url=127.0.0.1:1 --report.dir=out "+flags); code != exitUsage || !strings.Contains(said, want) {
			t.Errorf("%s: exit %d with %q, want %d with %q", flags, code, said, exitUsage, want)
		}
	}
	if _, err := os.Stat("out"); err == nil {
		t.Error("a refused run made its report folder")
	}
}

func TestBenchAndCompareExitCodes(t *testing.T) {
	inBenchFolder(t)
	simulated, err := simulator.New(simulator.Config{Models: []string{"m"}, MaxBatch: 4, MaxQueue: 4, MaxContext: 4096, KVCacheTokens: 1 << 16})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(simulated)
	defer server.Close()
	store := httptest.NewServer(http.NotFoundHandler())
	defer store.Close()
	t.Setenv("STORAGE_EMULATOR_HOST", store.URL)
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "local")
	for _, run := range []struct {
		dir, flags string
		fault      simulator.Fault
		want       int
	}{
		{dir: "met", flags: "--slo=ttft=1m"},
		{dir: "strict", flags: "--slo=ttft=1m --strict", want: exitMissed},
		{dir: "missed", flags: "--slo=ttft=1ns", want: exitMissed},
		{dir: "flaky", fault: simulator.Fault{Kind: simulator.ServerError, Share: 0.6}},
		{dir: "dead", flags: "--slo=ttft=1m", fault: simulator.Fault{Kind: simulator.ServerError}, want: exitFailure},
		{dir: "unsent", flags: "--report.upload=gs://bucket", want: exitFailure},
	} {
		if err := simulated.SetFault(run.fault); err != nil {
			t.Fatal(err)
		}
		code, said := executeBench(t, "bench --concurrency=1 --requests=30 --output-tokens=2 --url="+server.URL+" --report.dir="+run.dir+" "+run.flags)
		if _, err := report.Open(run.dir); code != run.want || err != nil {
			t.Errorf("%s: exit %d, want %d; %v\n%s", run.dir, code, run.want, err, said)
		}
	}
	for line, want := range map[string]int{
		"met " + filepath.Join("met", "summary.json"): 0,
		"met flaky --format=markdown":                 exitMissed,
		"dead met":                                    exitFailure,
		"met gate.yml":                                exitFailure,
		"met met --threshold=5":                       exitUsage,
	} {
		if code, said := executeBench(t, "compare "+line); code != want {
			t.Errorf("compare %s: exit %d, want %d\n%s", line, code, want, said)
		}
	}
}

func FuzzBenchFlagValues(f *testing.F) {
	f.Add("ttft=450ms,tpot=40ms,objective=99%")
	f.Add("mlperf/llama2-70b/server,name=a")
	f.Add("5, 10,2e1")
	f.Add("30s")
	f.Fuzz(func(t *testing.T, text string) {
		if numbers, err := positives("concurrency", []string{text}, true); err == nil && int(slices.Min(numbers)) < 1 {
			t.Errorf("%q gave the levels %v", text, numbers)
		}
		if span := new(plan.Span); span.SetScalar(text) == nil && (plan.Config{Warmup: *span}).Validate() != nil {
			t.Errorf("%q gave the warm-up %+v", text, span)
		}
		slo, err := parseSLO(text, nil)
		if slo = slo.Resolved(); err == nil && (max(slo.TTFT, slo.TPOT, slo.E2E) <= 0 || !(slo.Objective < 1)) {
			t.Errorf("%q gave an SLO that cannot be judged: %+v", text, slo)
		}
	})
}
