//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// daemonRun is the run command, inside the test.
type daemonRun struct {
	mu  sync.Mutex
	log strings.Builder
	// stop does what SIGTERM does, and returns the exit code.
	stop func() int
}

func (d *daemonRun) Write(line []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.Write(line)
}

func (d *daemonRun) said() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.String()
}

func (d *daemonRun) await(t *testing.T, text string, times int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); strings.Count(d.said(), text) < times; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%q is not %d times in:\n%s", text, times, d.said())
		}
	}
}

func startDaemon(t *testing.T, server http.HandlerFunc, flags ...string) *daemonRun {
	target, file := httptest.NewServer(server), filepath.Join(t.TempDir(), "llmload.yml")
	t.Cleanup(target.Close)
	config := fmt.Sprintf("targets: [{name: t, url: %q, model: m, api_key: sk-hunter2, server_metrics: {enabled: false}}]\nprofiles: [{load: {rate: 50}}]", target.URL)
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	d, code := new(daemonRun), make(chan int, 1)
	go func() {
		code <- execute(ctx, append(flags, "--config.file="+file, "--web.listen-address=127.0.0.1:0"), d, d)
	}()
	d.stop = sync.OnceValue(func() int { cancel(); return <-code })
	t.Cleanup(func() { d.stop() })
	d.await(t, "config loaded", 1)
	return d
}

func TestSIGHUPReloadsAFileThatHasNotChanged(t *testing.T) {
	d := startDaemon(t, http.NotFound)
	_ = syscall.Kill(os.Getpid(), syscall.SIGHUP)
	d.await(t, "config loaded", 2)
}

func TestTheShutdownTimeoutDecidesWhetherRequestsFinish(t *testing.T) {
	for timeout, wantCut := range map[string]bool{"1ms": true, "1m": false} {
		var cut atomic.Bool
		arrived, first := make(chan struct{}), new(sync.Once)
		d := startDaemon(t, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			first.Do(func() { close(arrived) })
			select {
			case <-r.Context().Done():
				cut.Store(true)
			case <-time.After(2 * time.Second):
			}
		}, "--shutdown.timeout="+timeout)
		<-arrived
		if code := d.stop(); code != 0 || strings.Contains(d.said(), "llmload stopped") != wantCut || cut.Load() && !wantCut {
			t.Errorf("with %s: exit %d:\n%s", timeout, code, d.said())
		}
	}
}

func TestStrayBytesAreToldOfAtDebugAndNotQuoted(t *testing.T) {
	d := startDaemon(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 500 No\r\nContent-Length: 2\r\n\r\nnostray: %s", r.Header.Get("Authorization"))
		_, _ = conn.Read(make([]byte, 1))
	}, "--log.level=debug", "--log.format=json")
	d.await(t, "Unsolicited", 1)
	d.stop()
	for line := range strings.Lines(d.said()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "hunter2") || strings.Contains(line, "stray") ||
			strings.Contains(line, "Unsolicited") && !strings.Contains(line, `"debug"`) {
			t.Error(line)
		}
	}
}

func TestASlipInTheConfigShowsNoSecret(t *testing.T) {
	for _, slip := range []string{
		"api_key:sk-hunter2", "api_key sk-hunter2", "api_key=sk-hunter2", "api_key: , sk-4f9a1hunter2",
		"api_key: *sk-hunter2", "api_key:sk-hunter2, api_key:sk-hunter2", "api_key: '${sk4f9a1c77e2hunter2}'",
		"http: {basic_auth: me:hunter2}", "http: {proxy_url: 'http://me:hunter2%zz@proxy'}",
		"http: {proxy_url: 'http://me:hunter2/x@proxy'}", "http: {proxy_url: 'http://me:hunter2#x@proxy'}",
		"http: {proxy_url: 'http://me:hunter2 x@proxy'}", "api_key: {sk4f9a1c77e2hunter2: '${UNSET}'}",
	} {
		file := filepath.Join(t.TempDir(), "llmload.yml")
		if err := os.WriteFile(file, []byte("targets: [{name: t, url: server, "+slip+"}]"), 0o600); err != nil {
			t.Fatal(err)
		}
		if code, said := runLLMLoad(t, "check", "--config.file="+file); code == 0 || strings.Contains(said, "hunter2") || !strings.Contains(said, "llmload.yml:1") {
			t.Errorf("%s: exit %d: %s", slip, code, said)
		}
	}
}

func TestAKeyInThePlaceOfItsFileIsNotShown(t *testing.T) {
	file := filepath.Join(t.TempDir(), "llmload.yml")
	const text = "targets: [{name: t, url: server, api_key_file: 4f9a1c77e2hunter2b05}]"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	_, said := runLLMLoad(t, "check", "--config.file="+file)
	if strings.Contains(said, "hunter2") || !strings.Contains(said, "<secret>: no such file") {
		t.Error(said)
	}
}

func TestAnotherToolsFileIsSaidToBeForBenchAlone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "perf.yml")
	if err := os.WriteFile(file, []byte("server: {type: vllm, base_url: 'http://127.0.0.1:1'}\nload: {stages: [{rate: 1, duration: 1}]}"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRun(t, 0, []string{"check", "--config.file=" + file}, "only llmload bench runs it")
	wantRun(t, 1, []string{"--config.file=" + file, "--web.listen-address=127.0.0.1:0"}, "llmload init --from")
}
