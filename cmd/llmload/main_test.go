package main

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/loadgen/simulator"
)

// runLLMLoad runs a command to its end, and returns its exit code and all that it printed.
func runLLMLoad(t *testing.T, args ...string) (int, string) {
	t.Helper()
	var stdout, stderr strings.Builder
	code := execute(t.Context(), args, &stdout, &stderr)
	return code, stdout.String() + stderr.String()
}

func wantRun(t *testing.T, code int, args []string, texts ...string) {
	t.Helper()
	got, said := runLLMLoad(t, args...)
	for _, text := range texts {
		if got != code || !strings.Contains(said, text) {
			t.Errorf("%v: want exit %d and %q, got exit %d:\n%s", args, code, text, got, said)
		}
	}
}

func TestWrongUsage(t *testing.T) {
	for args, want := range map[string]string{
		"":                               "llmload demo",
		"--nope":                         "unknown long flag",
		"--url=x --config.file=c.yml":    "leave out --url",
		"--config.file=c.yml --rate=2":   "leave out --rate",
		"--url=x --rate=0":               "--rate: 0 is not above zero",
		"--url=x --rate=NaN":             "--rate: NaN",
		"--url=x --api=grpc":             `--api: "grpc" is not one of`,
		"--url=x --shard.index=1":        "shard index 1 of count 1",
		"probe --url=ftp://x":            "--url: the scheme",
		"probe --url=x --target=another": "no target named",
	} {
		wantRun(t, exitUsage, strings.Fields(args), want)
	}
}

func TestRunRefusesToStart(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	wantRun(t, exitFailure, []string{"--url=" + taken.Addr().String(), "--web.listen-address=" + taken.Addr().String()}, "try another --web.listen-address")
	wantRun(t, exitFailure, []string{"--config.file=none.yml", "--web.listen-address=127.0.0.1:0", "--log.level=error"}, "none.yml: no such file")
}

func TestProbeExplainsASuccess(t *testing.T) {
	simulated, err := simulator.New(simulator.DefaultConfig())
	if err != nil {
		t.Fatal(err)
	}
	defer simulated.Close()
	server := httptest.NewServer(simulated)
	defer server.Close()
	wantRun(t, 0, []string{"probe", "--url=" + server.URL}, server.URL+"/v1/chat/completions", simulator.DefaultConfig().Models[0],
		"First token (TTFT)", "64 by the server's count", "/metrics: vLLM",
		"decode                 yes", "fingerprint            yes", "prefix_cache           yes", "tool_call              not tried")
}

func TestProbeSaysWhatToTry(t *testing.T) {
	const token = `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n"
	for _, c := range []struct {
		status, code int
		body, advice string
	}{
		{401, 1, `{"error":"who are you"}`, "LLMLOAD_API_KEY"},
		{404, 1, `{"error":{"message":"The model m does not exist."}}`, "leave out --model"},
		{200, 1, "<html>Sign in</html>", "login page"},
		{200, 0, token + token + token + "data: [DONE]\n\n", "buffering"},
		{200, 0, `{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}]}`, "buffering"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(10 * time.Millisecond)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		wantRun(t, c.code, []string{"probe", "--url=" + server.URL, "--model=m"}, c.advice)
		server.Close()
	}
}

// TestEveryConfigInTheDocsPassesCheck gives each example the files that it names.
func TestEveryConfigInTheDocsPassesCheck(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	examples := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?ms)^```yaml\n(targets:.*?)^```").FindAllStringSubmatch(string(text), -1) {
			examples++
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS("testdata/examples")); err != nil {
				t.Fatal(err)
			}
			for _, variable := range regexp.MustCompile(`\$\{([A-Z_]+)\}`).FindAllStringSubmatch(block[1], -1) {
				t.Setenv(variable[1], "set")
			}
			t.Setenv("HF_ENDPOINT", exampleHub(t))
			t.Setenv("XDG_CACHE_HOME", dir)
			file := filepath.Join(dir, filepath.Base(page)+".yml")
			if err := os.WriteFile(file, []byte(block[1]), fs.ModePerm); err != nil {
				t.Fatal(err)
			}
			wantRun(t, 0, []string{"check", "--config.file=" + file}, "is valid")
		}
	}
	if examples < 4 {
		t.Errorf("only %d examples were found", examples)
	}
}

// exampleHub stands in for the Hugging Face hub, and serves the example file of the name asked for.
func exampleHub(t *testing.T) string {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join("testdata/examples", filepath.Base(r.URL.Path)))
	}))
	t.Cleanup(hub.Close)
	return hub.URL
}

func TestProbeSendsAProfileAndFailsOnItsCheck(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"Lisbon\u001b[2J"},"finish_reason":"stop"}]}`)
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "llmload.yml")
	config := fmt.Sprintf("targets: [{name: t, url: %q, model: m}]\nprofiles: [{name: a}, {name: b, checks: [{method: contains, expected: Porto}]}]", server.URL)
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	for profile, code := range map[string]int{"a": 0, "b": 3} {
		wantRun(t, code, []string{"probe", "--config.file=" + file, "--profile=" + profile}, "Lisbon [2J")
	}
	wantRun(t, 1, []string{"probe", "--config.file=" + file, "--profile=c"}, `no profile named "c"`)
}
