package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/llmload/llmload/loadgen/simulator"
)

// simulated serves a quick simulator with a fault.
func simulated(t *testing.T, fault simulator.FaultKind) string {
	config := simulator.DefaultConfig()
	config.Prefill, config.PrefillPerToken, config.Decode, config.DecodePerRequest = 20*time.Millisecond, 0, 2*time.Millisecond, 0
	server, err := simulator.New(config)
	if err == nil {
		err = server.SetFault(simulator.Fault{Kind: fault})
	}
	if err != nil {
		t.Fatal(err)
	}
	web := httptest.NewServer(server)
	t.Cleanup(web.Close)
	t.Cleanup(server.Close)
	return web.URL
}

func hubOf(t *testing.T, files map[string]string) string {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, files[path.Base(r.URL.Path)]) }))
	t.Cleanup(hub.Close)
	return hub.URL
}

func newsParquet(t *testing.T) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, []struct{ Article, Highlights string }{{"A mill burned.", "Fire."}}); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestGate(t *testing.T) {
	healthy := simulated(t, simulator.Healthy)
	gate := func(candidate string, flags ...string) []string {
		return append([]string{"gate", "--baseline=" + healthy, "--candidate=" + candidate, "--rate=100", "--output-tokens=8", "--prompt-tokens=32"}, flags...)
	}
	wantRun(t, 0, gate(simulated(t, simulator.Healthy), "--margin=50%"), "The candidate is no worse")
	wantRun(t, exitMissed, gate(simulated(t, simulator.Corrupt)), "fails degenerate")
	wantRun(t, exitMissed, gate(simulated(t, simulator.ServerError)), "the candidate is worse")
	wantRun(t, exitFailure, gate(simulated(t, simulator.Unauthorized)), "cannot tell: the candidate", "401")
	wantRun(t, exitFailure, gate(healthy, "--max-duration=100ms"), "the time ran out")
	wantRun(t, exitUsage, gate("ftp://x"), "--candidate")
	wantRun(t, exitUsage, gate(healthy, "--margin=5"), "--margin")
}

func TestEachSilentFaultFailsAProbe(t *testing.T) {
	code, approved := runLLMLoad(t, "fingerprint", "--url="+simulated(t, simulator.Healthy))
	if code != 0 {
		t.Fatal(approved)
	}
	for _, test := range []struct {
		fault   simulator.FaultKind
		profile string
	}{
		{simulator.ChangedModel, "dataset: {type: fingerprint, reference: " + saveConfig(t, approved) + "}"},
		{simulator.BrokenTools, "dataset: {type: known_answers, questions: [tool_call]}"},
		{simulator.BrokenTools, "dataset: {type: known_answers, questions: [json_schema]}"},
		{simulator.StrayScript, "checks: [{method: script}]"},
	} {
		for fault, code := range map[simulator.FaultKind]int{simulator.Healthy: 0, test.fault: exitMissed} {
			wantRun(t, code, []string{"probe", "--config.file=" + saveConfig(t, "targets: [{name: t, url: '"+simulated(t, fault)+"'}]\nprofiles: [{"+test.profile+"}]")}, "")
		}
	}
	wantRun(t, exitFailure, []string{"fingerprint", "--api=completions", "--url=" + simulated(t, simulator.Healthy)}, "no log-probabilities")
}

func TestAccuracyHasAFloorAndKeepsItsResponses(t *testing.T) {
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_ENDPOINT", hubOf(t, map[string]string{"test.jsonl": `{"problem":"Six sevens?","answer":42}`}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Temperature float64 }
		if _ = json.NewDecoder(r.Body).Decode(&asked); r.Method == http.MethodPost && asked.Temperature != 0.5 {
			t.Errorf("asked %+v", asked)
		}
		_, _ = io.WriteString(w, `{"choices":[{"message":{"content":"`+strings.Repeat("So. ", 5000)+`\\boxed{`+strings.Split(r.URL.Path, "/")[1]+`}"},"finish_reason":"stop"}]}`)
	}))
	defer server.Close()
	for answer, code := range map[string]int{"42": 0, "41": exitMissed} {
		dir := t.TempDir()
		wantRun(t, code, []string{"bench", "--url=" + server.URL + "/" + answer, "--model=m", "--dataset=acc:aime25", "--min-accuracy=50%", "--temperature=0.5", "--report.dir=" + dir}, "Accuracy")
		if kept := readText(t, filepath.Join(dir, "responses.jsonl")); !strings.Contains(kept, "boxed{"+answer+"}") || !strings.Contains(kept, "Six sevens?") {
			t.Errorf("kept %.200s", kept)
		}
	}
}

func TestATimeLimitFailsARunOnSeveralServers(t *testing.T) {
	wantRun(t, exitFailure, []string{"bench", "--url=" + simulated(t, simulator.Healthy), "--url=" + simulated(t, simulator.Healthy), "--concurrency=2", "--time-limit=1s", "--report.dir=" + t.TempDir()},
		"time limit of 1s", "server-2", "concurrency 2")
}

func TestTheHostHeaderCanBeSet(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.Error(w, "for "+r.Host, http.StatusTeapot) }))
	defer server.Close()
	config := "targets: [{name: t, model: m, url: '" + server.URL + "', http: {http_headers: {host: {values: [llama.test]}}}}]"
	wantRun(t, exitFailure, []string{"probe", "--config.file=" + saveConfig(t, config)}, "for llama.test")
}
