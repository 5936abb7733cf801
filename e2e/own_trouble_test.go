//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

func TestRunningOutOfDescriptorsIsNotTheTargetsFault(t *testing.T) {
	simulated, address := startSimulator(t, "--prefill=2s"), freeAddress(t)
	_, port, _ := net.SplitHostPort(simulated.address)
	config := writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: address, url: %q}, {name: name, url: "localhost:%s"}]
profiles: [{load: {rate: 50}, dataset: {output_tokens: 2}}]`, simulated.url, port))
	cmd := exec.Command(tool(t, "prlimit"), "--nofile=40", llmload, "--config.file="+config, "--web.listen-address="+address, "--web.enable-lifecycle")
	daemon := startServer(t, cmd, address, "/-/ready")
	daemon.awaitLog("run short of descriptors")
	time.Sleep(3 * time.Second)
	scraped := daemon.settle()
	if incomplete, failures := scraped.sum("llmload_requests_total", "outcome=incomplete"), scraped.sum("llmload_errors_total"); incomplete == 0 || failures > 0 {
		t.Errorf("%v incomplete, %v errors", incomplete, failures)
	}
	if scraped.sum("llmload_config_last_reload_successful") != 1 {
		t.Error("the config is blamed")
	}
}

func TestAFrozenDaemonBlamesNoServer(t *testing.T) {
	simulated := startSimulator(t, "--prefill=500ms")
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: t, url: %q}]
profiles: [{load: {type: constant, rate: 10}, dataset: {output_tokens: 8}, request: {first_token_timeout: 3s, stall_timeout: 3s}}]
slos: [{name: s, ttft: 3s}]`, simulated.url)))
	daemon.awaitMetric(5, "llmload_requests_total")
	_ = daemon.cmd.Process.Signal(syscall.SIGSTOP)
	time.Sleep(5 * time.Second)
	_ = daemon.cmd.Process.Signal(syscall.SIGCONT)
	daemon.awaitMetric(4, "llmload_frozen_seconds_total")
	daemon.awaitMetric(30, "llmload_requests_skipped_total", "reason=late")
	if scraped := daemon.settle(); scraped.sum("llmload_errors_total")+scraped.sum("llmload_slo_requests_total", "result=missed") > 0 {
		t.Errorf("%v errors, %v missed", scraped.sum("llmload_errors_total"), scraped.sum("llmload_slo_requests_total", "result=missed"))
	}
}

func slowProfiles(count int) string {
	var config strings.Builder
	config.WriteString("profiles:\n")
	for i := range count {
		fmt.Fprintf(&config, "  - {name: p%d, load: {rate: 0.05}}\n", i)
	}
	return config.String()
}

func TestAReaderThatNeverReadsDisturbsNothing(t *testing.T) {
	config := "targets: [{name: t, url: " + startSimulator(t).address + "}]\n" + slowProfiles(500)
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", config))
	stuck, err := net.Dial("tcp", daemon.address)
	if err != nil {
		t.Fatal(err)
	}
	defer stuck.Close()
	fmt.Fprint(stuck, "GET /metrics HTTP/1.1\r\nHost: llmload\r\n\r\n")
	if size := len(daemon.must(http.MethodGet, "/metrics")); size < 8<<20 {
		t.Fatalf("a page of %d bytes fits in the socket's buffers", size)
	}
	daemon.must(http.MethodPost, "/-/reload")
	daemon.awaitMetric(daemon.scrape().sum("llmload_requests_total")+20, "llmload_requests_total", "outcome=success")
	if code := daemon.stop(); code != 0 {
		t.Errorf("exit code %d", code)
	}
}

func TestOneCoreGetsASpareThreadOnlyForAFleet(t *testing.T) {
	target, address := "targets: [{name: t, url: "+startSimulator(t).address+"}]\n", freeAddress(t)
	fleet := target + slowProfiles(20)
	config := writeFile(t, "llmload.yml", target)
	daemon := startServer(t, onCore(t, anyCore(t), "env", "--unset=GOMAXPROCS", llmload, "--config.file="+config, "--web.listen-address="+address, "--web.enable-lifecycle"), address, "/-/ready")
	for _, step := range []struct {
		config  string
		threads float64
	}{{target, 1}, {fleet, 2}, {target, 1}} {
		rewriteFile(t, config, step.config)
		daemon.must(http.MethodPost, "/-/reload")
		eventually(t, fmt.Sprint(step.threads, " threads"), func() error {
			if got := daemon.scrape().sum("go_sched_gomaxprocs_threads"); got != step.threads {
				return fmt.Errorf("there are %v", got)
			}
			return nil
		})
	}
}

// anyCore returns a core that this process may use.
func anyCore(t *testing.T) string {
	return fmt.Sprint(must(must(procfs.Self())(t).NewStatus())(t).CpusAllowedList[0])
}
