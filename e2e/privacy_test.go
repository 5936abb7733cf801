//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// privateMark is in every private prompt here, and in nothing else.
const privateMark = "Quuxley"

// realError is a request that a real server refuses.
type realError struct {
	name, target, profile string
	// kept is what the message must still say, as a pattern.
	kept string
	// quoted is a part of the server's own words, to be shown only if that is asked for.
	quoted string
}

func realErrors(t *testing.T) []realError {
	llama, ollama := startLlamaCpp(t), startOllama(t)
	ollama.create("tiny", writeTinyModel(t))
	gateway := startLiteLLM(t, llama, "tiny", noRetries)
	toLlama := fmt.Sprintf("url: %q, model: tiny", llama.url)
	toOllama := fmt.Sprintf("url: %q, model: tiny", ollama.url)
	toGateway := fmt.Sprintf("url: %q, model: tiny, api_key: %s", gateway.url, liteLLMKey)

	rows := func(row string) string {
		return fmt.Sprintf("dataset: {path: %q, output_tokens: 4}", writeFile(t, "rows.jsonl", row))
	}
	const prompt = "Jane " + privateMark + " is in arrears. "
	short, long := rows(`{"prompt": "`+prompt+`"}`), rows(`{"prompt": "`+strings.Repeat(prompt, 200)+`"}`)
	badTool := rows(`{"prompt": "Hello", "tools": [{"type": "search", "description": "` + prompt + `"}]}`)
	badFormat := short + ", request: {extra_body: {format: " + prompt + "}}"
	return []realError{
		{"llama_context", toLlama, long, `400 .*exceed_context_size_error.*mentions context size`, "exceeds the"},
		{"llama_tool", toLlama, badTool, `[45]00 .*_error`, privateMark},
		{"ollama_format", toOllama + ", api: ollama", badFormat, `[45]00 `, privateMark},
		{"ollama_tool", toOllama, badTool, `400 .*mentions does not support`, "support tools"},
		{"gateway_context", toGateway, long, `400 .*mentions context size`, "exceeds the"},
		{"gateway_tool", toGateway, badTool, `[45]00 `, privateMark},
	}
}

func TestRealServersErrorsKeepPrivateDataPrivate(t *testing.T) {
	t.Parallel()
	cases := realErrors(t)
	var targets, profiles []string
	for _, c := range cases {
		targets = append(targets, fmt.Sprintf("{name: %s, %s}", c.name, c.target))
		profiles = append(profiles, fmt.Sprintf("{name: %s, targets: [%[1]s], load: {rate: 1}, %s}", c.name, c.profile))
	}
	config := "--config.file=" + writeFile(t, "llmload.yml",
		fmt.Sprintf("targets: [%s]\nprofiles: [%s]", strings.Join(targets, ", "), strings.Join(profiles, ", ")))

	written := writtenByBench(t, config)
	daemon := startLLMLoad(t, config, "--log.level=debug")
	for _, c := range cases {
		daemon.awaitMetric(1, "llmload_requests_total", "target="+c.name, "outcome=error")
		kept := keptRequests(daemon, c.name)
		if !regexp.MustCompile(`"message":"` + c.kept + `.*withheld`).MatchString(kept) {
			t.Errorf("%s: want %s in:\n%s", c.name, c.kept, kept)
		}
		probed := runProgram(t, llmload, "probe", config, "--target="+c.name)
		written["the kept requests"] += kept
		written["probe"] += probed.stdout + probed.stderr

		// This shows that there was something to withhold.
		shown := runProgram(t, llmload, "probe", config, "--target="+c.name, "--web.show-bodies").stdout
		cause := regexp.MustCompile(`(?m)^Cause.*`).FindString(shown)
		if t.Logf("%s: %s", c.name, cause); !strings.Contains(cause, c.quoted) {
			t.Errorf("%s: with --web.show-bodies, want %q in:\n%s", c.name, c.quoted, shown)
		}
	}
	written["the status page"] = daemon.must(http.MethodGet, "/status/data.json")
	written["the metrics"], written["the log"] = daemon.must(http.MethodGet, "/metrics"), daemon.log()
	for where, text := range written {
		for _, hidden := range []string{privateMark, "exceeds the", "support tools", liteLLMKey} {
			if strings.Contains(text, hidden) {
				t.Errorf("%q is in %s", hidden, where)
			}
		}
	}
}

// writtenByBench returns its output and each file of its report, by name.
func writtenByBench(t *testing.T, config string) map[string]string {
	dir := t.TempDir()
	ran := runProgram(t, llmload, "bench", config, "--concurrency=1", "--requests=12",
		"--report.dir="+dir, "--report.csv", "--report.per-request")
	written := map[string]string{"bench": ran.stdout + ran.stderr}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		content, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		written[file.Name()] = string(content)
	}
	if !strings.Contains(written["requests.csv"], "exceed_context_size_error") {
		t.Errorf("the report lacks the error's code:\n%s\n%s", written["bench"], written["requests.csv"])
	}
	return written
}

func keptRequests(daemon *server, target string) string {
	all := daemon.must(http.MethodGet, "/api/v1/requests?target="+target)
	for _, id := range regexp.MustCompile(`"request_id":"(.*?)"`).FindAllStringSubmatch(all, -1) {
		// One may have been dropped since.
		one, _ := fetch(http.MethodGet, daemon.url+"/api/v1/requests/"+id[1])
		all += one
	}
	return all
}
