//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/procfs"
)

// The client and the server get a core each.
const clientCore, serverCore = "0", "1"

func onCore(t testing.TB, core, program string, args ...string) *exec.Cmd {
	return exec.Command(tool(t, "taskset"), append([]string{"--cpu-list", core, program}, args...)...)
}

type metronome struct {
	*process
	addresses []string
}

type truth struct {
	// Span is the seconds from the first request to the last.
	Chunks, Span float64
	TTFT, TPOT   []float64
}

func startMetronome(t testing.TB, replicas int, flags ...string) metronome {
	program := filepath.Join(t.TempDir(), "metronome")
	mustRun(t, "go", "build", "-tags", "e2e", "-o", program, "./metronome")
	m := metronome{process: startProcess(t, onCore(t, serverCore, program, append(flags, "-replicas="+strconv.Itoa(replicas))...))}
	m.awaitReady(func() error {
		if lines := strings.Count(m.log(), "\n"); lines < replicas {
			return fmt.Errorf("%d ports are open", lines)
		}
		return nil
	})
	m.addresses = strings.Fields(m.log())
	return m
}

func (m metronome) truth() (told truth) {
	body, err := fetch(http.MethodGet, "http://"+m.addresses[0]+"/truth")
	if err != nil || json.Unmarshal([]byte(body), &told) != nil {
		m.t.Fatal(err, body)
	}
	return told
}

// startMeter starts llmload on its core. Its time to the first answer token, which here is TTFT
// but has no replica label, and its schedule delay get edges 0.2 ms apart.
func startMeter(t testing.TB, config string) (meter *server, configFile string) {
	return startMeterOf(t, llmload, config)
}

func startMeterOf(t testing.TB, program, config string) (meter *server, configFile string) {
	edges := func(from time.Duration) string {
		var list []string
		for edge := from; len(list) < 200; {
			edge += 200 * time.Microsecond
			list = append(list, edge.String())
		}
		return strings.Join(list, ", ")
	}
	config += fmt.Sprintf("\nhistograms: {buckets: {time_to_first_answer_token: [%s], schedule_delay: [%s]}}\n", edges(100*time.Millisecond), edges(0))
	address, configFile := freeAddress(t), writeFile(t, "llmload.yml", config)
	cmd := onCore(t, clientCore, program, "--config.file="+configFile, "--web.listen-address="+address, "--web.enable-lifecycle")
	return startServer(t, cmd, address, "/-/ready"), configFile
}

func (p *process) proc() procfs.Proc { return must(procfs.NewProc(p.cmd.Process.Pid))(p.t) }

func (p *process) status() procfs.ProcStatus { return must(p.proc().NewStatus())(p.t) }

// usage is a process's CPU seconds so far, and the most memory that it has held, in MiB.
func (p *process) usage() (cpu, peakMiB float64) {
	return must(p.proc().Stat())(p.t).CPUTime(), float64(p.status().VmHWM) / (1 << 20)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// cpuOver returns the CPU seconds that the process uses in the next while.
func (p *process) cpuOver(while time.Duration) float64 {
	before, _ := p.usage()
	time.Sleep(while)
	after, _ := p.usage()
	return after - before
}

func (m metronome) microsecondsAChunk(client *process, while time.Duration) float64 {
	m.truth()
	return client.cpuOver(while) * 1e6 / m.truth().Chunks
}

// p99Since returns the edge, in milliseconds, below which 99% of a histogram's new samples lie.
func (e exposition) p99Since(before exposition, family string) float64 {
	histogram := func(scraped exposition) *dto.Histogram { return scraped[family].GetMetric()[0].GetHistogram() }
	old, now := histogram(before), histogram(e)
	for i, bucket := range now.GetBucket() {
		if float64(bucket.GetCumulativeCount()-old.GetBucket()[i].GetCumulativeCount()) >= 0.99*float64(now.GetSampleCount()-old.GetSampleCount()) {
			return bucket.GetUpperBound() * 1e3
		}
	}
	return math.Inf(1)
}

// timingErrors runs during, and returns how far llmload's p99 TTFT then lay above the server's, and
// its p99 schedule delay, in milliseconds. It scrapes only while the traffic is paused.
func (m metronome) timingErrors(meter *server, during func()) (ttft, delay float64) {
	before := meter.settle()
	m.truth()
	meter.must(http.MethodPost, "/-/resume")
	during()
	meter.must(http.MethodPost, "/-/pause")
	time.Sleep(time.Second)
	return m.errorsBetween(before, meter.settle())
}

// errorsBetween holds two scrapes against what the server has seen since it was last asked.
func (m metronome) errorsBetween(before, after exposition) (ttft, delay float64) {
	told := m.truth()
	if failures := after.sum("llmload_errors_total"); failures > 0 || len(told.TTFT) == 0 {
		m.t.Fatalf("%v errors, %d first tokens", failures, len(told.TTFT))
	}
	slices.Sort(told.TTFT)
	ttft = after.p99Since(before, "llmload_time_to_first_answer_token_seconds") - told.TTFT[(len(told.TTFT)*99-1)/100]*1e3
	return ttft, after.p99Since(before, "llmload_schedule_delay_seconds")
}
