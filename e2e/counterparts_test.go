//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
)

// ollamaServer calls no other host, and keeps one model in memory.
type ollamaServer struct {
	*server
	env []string
}

func startOllama(t testing.TB) *ollamaServer {
	address, home := freeAddress(t), t.TempDir()
	o := &ollamaServer{env: append(os.Environ(), "HOME="+home, "OLLAMA_MODELS="+home, "OLLAMA_HOST="+address, "OLLAMA_NO_CLOUD=1", "OLLAMA_MAX_LOADED_MODELS=1")}
	serve := exec.Command(tool(t, "ollama"), "serve")
	serve.Env = o.env
	o.server = startServer(t, serve, address, "/api/version")
	return o
}

func (o *ollamaServer) run(args ...string) string {
	cmd := exec.Command(tool(o.t, "ollama"), args...)
	cmd.Env = o.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		o.t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

// create imports a GGUF file or a folder of safetensors as name:latest, and returns Ollama's GGUF of it.
func (o *ollamaServer) create(name, from string) (gguf string) {
	o.run("create", name, "--file", writeFile(o.t, "Modelfile", "FROM "+from+"\nPARAMETER num_thread 1\nPARAMETER num_ctx 2048\n"))
	return regexp.MustCompile(`(?m)^FROM (.+)$`).FindStringSubmatch(o.run("show", "--modelfile", name))[1]
}

// trainedModel is the folder of SmolLM2-135M-Instruct.
func trainedModel(t testing.TB) string {
	folder := installedAt("model")
	if _, err := os.Stat(filepath.Join(folder, "model.safetensors")); err != nil {
		t.Fatalf("%v; run `make tools`", err)
	}
	return folder
}

// startNginx asks in HTTP/1.0, as nginx does by default. Ollama then sends no chunks, and so can be buffered.
func startNginx(t *testing.T, behind *server, buffering string) *server {
	address, home := freeAddress(t), t.TempDir()
	config := writeFile(t, "nginx.conf", fmt.Sprintf(`
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {
    listen %s;
    location / { proxy_pass %s; proxy_buffering %s; }
  }
}`, address, behind.url, buffering))
	return startServer(t, exec.Command(tool(t, "nginx"), "-e", "stderr", "-p", home, "-c", config), address, "/v1/models")
}

const liteLLMKey = "sk-e2e-4f9a1c77e2b05d38"

// noRetries makes LiteLLM quick to tell of a dead engine.
const noRetries = "router_settings: {num_retries: 0}"

// startLiteLLM serves behind's model under the same name.
func startLiteLLM(t *testing.T, behind *server, model string, moreConfig ...string) *server {
	return startLiteLLMWith(t, fmt.Sprintf(`
  - model_name: %s
    litellm_params: {model: openai/%[1]s, api_base: "%s/v1", api_key: none}`, model, behind.url), moreConfig...)
}

func startLiteLLMWith(t testing.TB, deployments string, moreConfig ...string) *server {
	return startLiteLLMAt(t, freeAddress(t), deployments, moreConfig...)
}

func startLiteLLMAt(t testing.TB, address, deployments string, moreConfig ...string) *server {
	host, port, _ := net.SplitHostPort(address)
	config := writeFile(t, "litellm.yml", fmt.Sprintf(`
model_list: %s
general_settings: {master_key: %s}
%s`, deployments, liteLLMKey, strings.Join(moreConfig, "\n")))
	cmd := exec.Command(tool(t, "litellm"), "--config", config, "--host", host, "--port", port)
	cmd.Env = append(os.Environ(), "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_TELEMETRY=False", "DISABLE_ADMIN_UI=True")
	return startServer(t, cmd, address, "/health/liveliness")
}

// watch runs the daemon on each target until all have had a few requests, or for $LLMLOAD_WATCH.
func watch(t *testing.T, targets ...string) (*server, exposition) {
	load, length := "{concurrency: 1}", time.Duration(0)
	if long := os.Getenv("LLMLOAD_WATCH"); long != "" {
		var err error
		if length, err = time.ParseDuration(long); err != nil {
			t.Fatal(err)
		}
		load = "{rate: 0.1}"
	}
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [%s]
profiles: [{name: chat, load: %s, dataset: {prompt_tokens: 64, output_tokens: 24}}]
slos: [{name: instant, tpot: 100us}]`, strings.Join(targets, ", "), load)))
	time.Sleep(length)
	for _, target := range targets {
		daemon.awaitMetric(3, "llmload_requests_total", "target="+regexp.MustCompile(`name: (\w+)`).FindStringSubmatch(target)[1])
	}
	scraped := daemon.settle()
	if length > 0 {
		t.Logf("%s\n%s", daemon.log(), regexp.MustCompile(`(?m)^(#|go_|process_|.*_bucket|.* 0$).*\n`).ReplaceAllString(daemon.must(http.MethodGet, "/metrics"), ""))
	}
	if all, good := scraped.sum("llmload_requests_total"), scraped.sum("llmload_requests_total", "outcome=success"); good != all {
		t.Errorf("%v of %v requests to healthy servers succeeded", good, all)
	}
	if met := scraped.sum("llmload_slo_requests_total", "result=met"); met > 0 {
		t.Errorf("%v requests met a TPOT that no CPU reaches", met)
	}
	return daemon, scraped
}

// mean is that of a histogram of one target.
func (e exposition) mean(family, target string) float64 {
	for _, series := range e[family].GetMetric() {
		if slices.ContainsFunc(series.GetLabel(), func(pair *dto.LabelPair) bool { return pair.GetValue() == target }) && series.GetHistogram().GetSampleCount() > 0 {
			return series.GetHistogram().GetSampleSum() / float64(series.GetHistogram().GetSampleCount())
		}
	}
	return 0
}

// trainedGGUF has the trained model's weights in 16 bits.
func trainedGGUF(t testing.TB) string {
	ollama := startOllama(t)
	defer ollama.kill()
	return ollama.create("smol", trainedModel(t))
}

func quantized(t testing.TB, gguf, kind string, flags ...string) string {
	smaller := filepath.Join(t.TempDir(), kind+".gguf")
	mustRun(t, tool(t, "llama-quantize"), append(flags, gguf, smaller, kind, "1")...)
	return smaller
}
