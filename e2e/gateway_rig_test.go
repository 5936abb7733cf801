//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// backend is llama.cpp with the tiny model, behind a proxy that brings its faults.
// A fault touches only POSTs, so health checks and scrapes go on passing.
type backend struct {
	engine *server
	// name is its id in LiteLLM. address is the proxy's host:port, and url the same after http://.
	name, model, address, url string

	proxy  *httputil.ReverseProxy
	front  *http.Server
	delay  atomic.Int64
	gap    atomic.Int64
	status atomic.Int64
}

// startBackends serves "tiny" from backend-0, backend-1 and so on.
func startBackends(t testing.TB, count int, flags ...string) []*backend {
	t.Helper()
	backends := make([]*backend, count)
	for i := range backends {
		backends[i] = startBackend(t, fmt.Sprint("backend-", i), "tiny", flags...)
	}
	return backends
}

// startBackend has two slots of 8,192 tokens. A prefix that loses its slot is kept in memory, so other
// traffic does not end a session's hits. The flags override those set here.
func startBackend(t testing.TB, name, model string, flags ...string) *backend {
	t.Helper()
	engine := startLlamaCpp(t, append([]string{
		"--alias", model, "--override-kv", "llama.context_length=int:8192",
		"--ctx-size", "16384", "--parallel", "2", "--cache-ram", "64",
	}, flags...)...)
	address := freeAddress(t)
	b := &backend{engine: engine, name: name, model: model, address: address, url: "http://" + address}
	b.proxy = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: engine.address})
	// llama.cpp closes idle connections, and a race with that would be a failure that no test asked for.
	b.proxy.Transport = &http.Transport{DisableKeepAlives: true}
	b.proxy.ModifyResponse = b.pace
	b.proxy.ErrorLog = log.New(io.Discard, "", 0)
	b.mend()
	t.Cleanup(b.kill)
	return b
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		if status := int(b.status.Load()); status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"error":{"code":%d,"message":%q}}`, status, http.StatusText(status))
			return
		}
		select {
		case <-time.After(time.Duration(b.delay.Load())):
		case <-r.Context().Done():
			return
		case <-b.engine.exited:
			return
		}
	}
	// Without this, the reply's first byte closes the request's body, which the proxy may still be reading.
	_ = http.NewResponseController(w).EnableFullDuplex()
	b.proxy.ServeHTTP(w, r)
}

// usualGap is the time between a sound backend's events. The tiny model's own pace would pass for a buffered stream.
const usualGap = 5 * time.Millisecond

// pacedStream gives a stream line by line, and waits after each event.
type pacedStream struct {
	io.Closer
	lines   *bufio.Reader
	pending []byte
	gap     time.Duration
	ended   bool // The last line ended an event.
}

func (b *backend) pace(reply *http.Response) error {
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		gap := time.Duration(b.gap.Load())
		reply.Body = &pacedStream{Closer: reply.Body, lines: bufio.NewReader(reply.Body), gap: gap}
	}
	return nil
}

func (s *pacedStream) Read(to []byte) (n int, err error) {
	if len(s.pending) == 0 {
		if s.pending, err = s.lines.ReadBytes('\n'); len(s.pending) == 0 {
			return 0, err
		}
		if s.ended {
			time.Sleep(s.gap)
		}
		s.ended = len(s.pending) == 1
	}
	n = copy(to, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

// slow holds each request for this long before the engine sees it. An hour is a hang.
func (b *backend) slow(delay time.Duration) { b.delay.Store(int64(delay)) }

// slowDecode puts this long between the events of each new stream.
func (b *backend) slowDecode(gap time.Duration) { b.gap.Store(int64(gap)) }

// fail answers each request with this status.
func (b *backend) fail(status int) { b.status.Store(int64(status)) }

// kill cuts every connection and refuses new ones, as a dead server does.
func (b *backend) kill() {
	if b.front != nil {
		b.front.Close()
		b.front = nil
	}
}

// mend undoes slow, slowDecode, fail and kill. The engine keeps its cache throughout.
func (b *backend) mend() {
	b.slow(0)
	b.slowDecode(usualGap)
	b.fail(0)
	if b.front != nil {
		return
	}
	listener, err := net.Listen("tcp", b.address)
	if err != nil {
		b.engine.t.Fatal(err)
	}
	front := &http.Server{Handler: b}
	b.front = front
	go func() { _ = front.Serve(listener) }()
}

// backendDiscovery is the value of `discovery` for a target that probes the backends directly.
func backendDiscovery(t *testing.T, backends []*backend) string {
	var addresses []string
	for _, b := range backends {
		addresses = append(addresses, b.address)
	}
	return "{" + fileDiscoveryOf(t, addresses...) + "}"
}

// gatewayRouter is smg or vllm-router, which take the same flags. Stop it with kill.
type gatewayRouter struct {
	*server
	command    []string
	backends   []*backend
	metricsURL string
}

// startSMG takes a policy such as cache_aware, round_robin or consistent_hashing.
func startSMG(t testing.TB, policy string, backends []*backend, flags ...string) *gatewayRouter {
	t.Helper()
	// Else it looks for the model's tokenizer on the hub.
	command := append([]string{tool(t, "smg"), "launch", "--disable-tokenizer-autoload"}, flags...)
	r := &gatewayRouter{command: command, backends: backends}
	r.start(t, freeAddress(t), policy)
	return r
}

// startVLLMRouter takes a policy such as cache_aware, round_robin or consistent_hash.
func startVLLMRouter(t testing.TB, policy string, backends []*backend, flags ...string) *gatewayRouter {
	t.Helper()
	r := &gatewayRouter{command: append([]string{tool(t, "vllm-router")}, flags...), backends: backends}
	r.start(t, freeAddress(t), policy)
	return r
}

// restart kills the router if it runs, and starts it on the same port. Every backend must be up.
func (r *gatewayRouter) restart(policy string) {
	r.t.Helper()
	r.kill()
	r.start(r.t, r.address, policy)
}

func (r *gatewayRouter) start(t testing.TB, address, policy string) {
	t.Helper()
	host, port, _ := net.SplitHostPort(address)
	_, metricsPort, _ := net.SplitHostPort(freeAddress(t))
	r.metricsURL = "http://" + net.JoinHostPort(host, metricsPort) + "/metrics"
	cmd := exec.Command(r.command[0], r.command[1:]...)
	cmd.Args = append(cmd.Args, "--policy", policy, "--host", host, "--port", port,
		"--prometheus-host", host, "--prometheus-port", metricsPort,
		"--worker-startup-check-interval", "1", "--worker-urls")
	for _, b := range r.backends {
		cmd.Args = append(cmd.Args, b.url)
	}
	cmd.Env = append(os.Environ(), "HF_HUB_OFFLINE=1")
	r.server = startServer(t, cmd, address, "/workers")
	r.awaitReady(r.hasEveryBackend)
}

// hasEveryBackend is needed since smg answers before it has taken its backends in.
func (r *gatewayRouter) hasEveryBackend() error {
	page, err := fetch(http.MethodGet, r.url+"/workers")
	if err != nil {
		return err
	}
	var list struct {
		Workers []struct {
			Healthy bool `json:"is_healthy"`
		}
	}
	if err := json.Unmarshal([]byte(page), &list); err != nil {
		return err
	}
	healthy := 0
	for _, worker := range list.Workers {
		if worker.Healthy {
			healthy++
		}
	}
	if healthy != len(r.backends) {
		return fmt.Errorf("its workers are %s", page)
	}
	return nil
}

// retriesAndFallback has LiteLLM try "tiny" three times, and then the backend whose model is "spare".
const retriesAndFallback = "router_settings: {num_retries: 2, fallbacks: [{tiny: [spare]}]}"

// startLiteLLMOver makes each backend a deployment of its model, with its name as the id. The key is liteLLMKey.
func startLiteLLMOver(t testing.TB, backends []*backend, moreConfig ...string) *server {
	t.Helper()
	var deployments strings.Builder
	for _, b := range backends {
		fmt.Fprintf(&deployments, `
  - model_name: %s
    litellm_params: {model: openai/%[1]s, api_base: "%s/v1", api_key: none}
    model_info: {id: %s}`, b.model, b.url, b.name)
	}
	return startLiteLLMWith(t, deployments.String(), moreConfig...)
}

// startCanaryOn runs the daemon on a gateway. more has further keys of its target.
func startCanaryOn(t *testing.T, gateway *server, more string) *server {
	return startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", alone(gateway, more)+`
profiles: [{name: chat, load: {concurrency: 2}, dataset: {prompt_tokens: 64, output_tokens: 8}}]`))
}
