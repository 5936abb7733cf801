//go:build e2e

package e2e

import (
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

func TestPrometheusAnswersForLlamaCpp(t *testing.T) {
	t.Parallel()
	llama := startLlamaCpp(t)
	daemon := startLLMLoad(t, "--url="+llama.url, "--rate=5")
	prometheus := prometheus2.start(t, "classic", scrapeEverySecond(daemon.address))
	for _, histogram := range []string{"time_to_first_token", "time_per_output_token", "inter_token_latency"} {
		prometheus.await(`histogram_quantile(0.5, sum by (le) (rate(llmload_` + histogram + `_seconds_bucket{model="tiny"}[1m]))) > 0`)
	}
	prometheus.await(`llmload_server_requests_waiting and on (target) llmload_server_up == 1`)
	prometheus.await(`sum(llmload_errors_total) == 0`)

	promtool := exec.Command(tool(t, "promtool"), "check", "metrics")
	promtool.Stdin = strings.NewReader(daemon.must(http.MethodGet, "/metrics"))
	if output, err := promtool.CombinedOutput(); err != nil || len(output) > 0 {
		t.Errorf("promtool check metrics: %v\n%s", err, output)
	}

	llama.kill()
	prometheus.await(`rate(llmload_errors_total{class="connect"}[1m]) > 0`)
	prometheus.await(`llmload_server_up == 0 unless on (target) llmload_server_requests_waiting`)
	if code := daemon.stop(); code != 0 {
		t.Errorf("the exit code after SIGTERM is %d", code)
	}
}

// usageTap passes traffic on, and adds up the usage in the streamed replies.
type usageTap struct {
	url                     string
	replies, prompt, output atomic.Int64
}

func startUsageTap(t *testing.T, behind *server) *usageTap {
	tap := new(usageTap)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind.address})
	// llama.cpp drops a connection after a stream, and the proxy would answer 502 if it reused one.
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.Request.Method != http.MethodPost {
			return nil
		}
		// Reading it all first means that it is counted here before llmload can count it.
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
		tap.count(body)
		return err
	}
	web := httptest.NewServer(proxy)
	t.Cleanup(web.Close)
	tap.url = web.URL
	return tap
}

func (u *usageTap) count(stream []byte) {
	var last struct {
		Usage struct {
			Prompt int64 `json:"prompt_tokens"`
			Output int64 `json:"completion_tokens"`
		}
	}
	for line := range bytes.Lines(stream) {
		_ = json.Unmarshal(bytes.TrimPrefix(line, []byte("data: ")), &last) // Blank lines and [DONE] are not JSON.
	}
	u.replies.Add(1)
	u.prompt.Add(last.Usage.Prompt)
	u.output.Add(last.Usage.Output)
}

func TestAnEditChangesTheTrafficAndEveryTokenIsCounted(t *testing.T) {
	llama := startLlamaCpp(t)
	tap := startUsageTap(t, llama)
	configWith := func(outputTokens int) string {
		return fmt.Sprintf(`
targets: [{name: llama, url: %q, model: tiny}]
profiles:
  - {name: chat, load: {type: concurrency, concurrency: 2}, dataset: {prompt_tokens: 128, output_tokens: %d}}
`, tap.url, outputTokens)
	}
	config := writeFile(t, "llmload.yml", configWith(8))
	daemon := startLLMLoad(t, "--config.file="+config)
	prometheus := prometheus2.start(t, "classic", scrapeEverySecond(daemon.address))
	prometheus.await(`llmload_output_length_tokens_sum / llmload_output_length_tokens_count == 8`)

	rewriteFile(t, config, configWith(40))
	prometheus.await(`irate(llmload_output_length_tokens_sum[1m]) / irate(llmload_output_length_tokens_count[1m]) > 39.9 < 40.1`)
	counted := daemon.settle()
	for what, pair := range map[string][2]float64{
		"requests":                         {counted.sum("llmload_requests_total"), float64(tap.replies.Load())},
		"successes":                        {counted.sum("llmload_requests_total", "outcome=success"), float64(tap.replies.Load())},
		"samples of the duration":          {counted.sum("llmload_request_duration_seconds"), float64(tap.replies.Load())},
		"prompt tokens":                    {counted.sum("llmload_prompt_tokens_total"), float64(tap.prompt.Load())},
		"output tokens":                    {counted.sum("llmload_output_tokens_total"), float64(tap.output.Load())},
		"tokens by llama.cpp's own metric": {counted.sum("llmload_output_tokens_total"), llama.scrape().sum("llamacpp:tokens_predicted_total")},
	} {
		if pair[0] != pair[1] || pair[0] == 0 {
			t.Errorf("%s: llmload counted %v, and there were %v", what, pair[0], pair[1])
		}
	}
	prometheus.await(fmt.Sprintf(`sum(llmload_requests_total) == %d`, tap.replies.Load()))
	if broken, err := prometheus.query(`resets(llmload_requests_total[1h]) > 0 or min_over_time(up[1h]) == 0`); err != nil || len(broken) > 0 {
		t.Errorf("counters were reset or scrapes failed: %v %v", broken, err)
	}
}

func TestWebConfigTurnsOnTLSAndBasicAuth(t *testing.T) {
	t.Parallel()
	// httptest brings a certificate for 127.0.0.1, and a client that trusts it.
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	key, err := x509.MarshalPKCS8PrivateKey(issuer.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte("sesame"), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	webConfig := writeFile(t, "web.yml", fmt.Sprintf("tls_server_config: {cert_file: %q, key_file: %q}\nbasic_auth_users: {oncall: %q}\n",
		writeFile(t, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}))),
		writeFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))), hash))

	address := freeAddress(t)
	daemon := startProcess(t, exec.Command(llmload, "--url="+startSimulator(t).url, "--web.listen-address="+address, "--web.config.file="+webConfig))
	get := func(start, path string) error {
		request, err := http.NewRequest(http.MethodGet, start+address+path, nil)
		if err == nil {
			_, err = fetchWith(issuer.Client(), request)
		}
		return err
	}
	daemon.awaitReady(func() error { return get("https://oncall:sesame@", "/metrics") })
	for _, path := range []string{"/metrics", "/", "/status/data.json"} {
		for start, status := range map[string]string{"https://": "401", "https://oncall:wrong@": "401", "http://oncall:sesame@": "400"} {
			if err := get(start, path); err == nil || !strings.Contains(err.Error(), ": "+status+" ") {
				t.Errorf("%s%s: got %v, want %s", start, path, err, status)
			}
		}
	}

	address = freeAddress(t)
	startProcess(t, exec.Command(llmload, "demo", "--web.listen-address="+address, "--web.config.file="+webConfig)).awaitLog("Status page +https://" + address)
	startLLMLoad(t, "demo").awaitLog("Status page +http://")
}

func TestProbeExplainsLlamaCpp(t *testing.T) {
	llama := startLlamaCpp(t, "--api-key", "sesame")
	refused := runProgram(t, llmload, "probe", "--url="+llama.url)
	if said := refused.stdout + refused.stderr; refused.code == 0 || !strings.Contains(said, "Invalid API Key") {
		t.Errorf("with no key: exit code %d:\n%s", refused.code, said)
	}

	llama = startLlamaCpp(t)
	said := mustRun(t, llmload, "probe", "--url="+llama.address)
	for _, want := range []string{llama.url + "/v1/chat/completions", "tiny", "llama.cpp"} {
		if !strings.Contains(said, want) {
			t.Errorf("%q is missing from:\n%s", want, said)
		}
	}
}
