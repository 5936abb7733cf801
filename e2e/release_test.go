//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestReleaseRuns makes and pushes a release as the workflow does, and runs it in each way that the manual offers.
func TestReleaseRuns(t *testing.T) {
	if os.Getenv(isolatedBinary) == "" {
		t.Parallel() // The isolated run sets variables, which a parallel test may not.
	}
	if !isolateAsRoot(t) {
		return
	}
	startWithEmptyPodman(t)
	dist := t.TempDir()
	built := t.Run("build", func(t *testing.T) {
		standInForGolang(t)
		runMake(t, "release", "DIST="+dist)
	})
	if !built {
		return
	}
	registry := startRegistry(t) + "/team"
	runMake(t, "push", "DIST="+dist, "REGISTRY="+registry)
	image := registry + "/llmload:" + releaseVersion
	podman(t, "pull", image)
	archive := unpackArchive(t, dist)
	wantSameChart(t, filepath.Join(archive, "deploy/helm/llmload"), "oci://"+registry+"/charts/llmload")

	t.Run("image", func(t *testing.T) { runImage(t, image) })
	t.Run("compose", func(t *testing.T) { runComposeService(t, image) })
	t.Run("pod", func(t *testing.T) { runChartsPod(t, archive, registry+"/llmload") })
	t.Run("systemd", func(t *testing.T) { runUnit(t, archive) })
}

// startRegistry returns the host of a registry, whose certificate every program then trusts.
func startRegistry(t *testing.T) string {
	address := freeAddress(t)
	config := writeFile(t, "registry.yml", fmt.Sprintf(`
version: 0.1
log: {level: warn, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: %q}}
http: {addr: %q, relativeurls: true}`, t.TempDir(), address))
	startServer(t, exec.Command(tool(t, "docker-registry"), "serve", config), address, "/v2/")
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}))
	t.Cleanup(front.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	t.Setenv("SSL_CERT_FILE", writeFile(t, "registry.pem", string(certificate)))
	return front.Listener.Addr().String()
}

func wantSameChart(t *testing.T, unpacked, pushed string) {
	render := func(chart string) string {
		rendered := mustRun(t, tool(t, "helm"), "template", chart, "--version="+releaseVersion,
			"--values="+writeFile(t, "values.yaml", chartValues), "--set=prometheusRule.enabled=true")
		_, objects, _ := strings.Cut(rendered, "---\n")
		return objects
	}
	if want := render(unpacked); render(pushed) != want || !strings.Contains(want, "/llmload:"+releaseVersion) {
		t.Error("the pushed chart differs from the archive's, or their image is not of this release")
	}
}

// guardedKey is the key in the manual's steps for systemd.
const guardedKey = "sk-example"

// encodedKey is guardedKey in a Secret. It is good too, since podman 4.3 mounts a Secret without decoding it.
var encodedKey = base64.StdEncoding.EncodeToString([]byte(guardedKey))

// startGuardedServer starts a simulator that needs guardedKey, and that is also a hub with one dataset. It listens
// on every address of the test's own network, and returns its URL at one of them.
func startGuardedServer(t *testing.T, host string) string {
	simulator := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: startSimulator(t).address})
	simulator.ErrorLog = log.New(io.Discard, "", 0) // It would tell of each stream that llmload is done with.
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		switch {
		case strings.HasPrefix(r.URL.Path, "/datasets/"):
			fmt.Fprintln(w, `{"prompt": "Name a colour."}`)
		case key == guardedKey, key == encodedKey:
			simulator.ServeHTTP(w, r)
		default:
			http.Error(w, "wrong key", http.StatusUnauthorized)
		}
	}))
	front.Listener.Close()
	listener, err := net.ListenTCP("tcp4", nil)
	if err != nil {
		t.Fatal(err)
	}
	front.Listener = listener
	front.Start()
	t.Cleanup(front.Close)
	return fmt.Sprintf("http://%s:%d", host, listener.Addr().(*net.TCPAddr).Port)
}

// guardedConfig gets a success only where llmload can read the key, and can write the dataset to its cache.
func guardedConfig(target, url, keySetting string) string {
	return fmt.Sprintf(`{targets: [{name: %s, url: %q, %s}],
  profiles: [{name: default, load: {rate: 4}, dataset: {path: "hf://own/set/rows.jsonl", output_tokens: 4}}]}`,
		target, url, keySetting)
}

func runImage(t *testing.T, image string) {
	removeContainersAtEnd(t)
	guarded := startGuardedServer(t, "127.0.0.1")
	config := writeFile(t, "llmload.yml", guardedConfig("llama", guarded, "api_key: "+guardedKey))
	mustRun(t, "chmod", "644", config)
	// The host's network is the test's own. Docker gives a read-only root no /tmp, so neither may podman.
	run := exec.Command(tool(t, "podman"), "run", "--name=plain", "--pull=never", "--network=host",
		"--read-only", "--read-only-tmpfs=false", "--cap-drop=ALL", "--security-opt=no-new-privileges",
		"--env=HF_ENDPOINT="+guarded, "--volume="+config+":/etc/llmload/llmload.yml:ro", image)
	daemon := startServer(t, run, "127.0.0.1:9877", "/-/ready")
	scraped := daemon.awaitMetric(1, "llmload_requests_total", "outcome=success")
	if scraped.sum("llmload_build_info", "version="+releaseVersion, "tags=kubernetes") != 1 {
		t.Errorf("the image has another build: %v", scraped["llmload_build_info"])
	}
	wantConfined(t, "plain")
	root := "/proc/" + inspect(t, "plain", "{{.State.Pid}}") + "/root"
	if !strings.Contains(readFile(t, root+"/etc/ssl/certs/ca-certificates.crt"), "BEGIN CERTIFICATE") {
		t.Error("the image has no CA certificates")
	}
	podman(t, "stop", "--time=100", "plain")
	wantCleanExit(t, "plain")
}
