//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func meterConfig(target, load string, outputTokens int) string {
	return fmt.Sprintf("targets: [{name: t, model: m, %s}]\nprofiles: [{load: {%s}, dataset: {prompt_tokens: 32, output_tokens: %d}, request: {timeout: 10m}}]",
		target, load, outputTokens)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkBesideWrk sends 100 requests a second of 128 tokens 20 ms apart, in turns with wrk,
// which only reads and discards.
func BenchmarkBesideWrk(b *testing.B) {
	server := startMetronome(b, 2, "-tls")
	b.Run("plain", func(b *testing.B) { besideWrk(b, server, "http://"+server.addresses[0], "") })
	b.Run("TLS", func(b *testing.B) { besideWrk(b, server, "https://"+server.addresses[1], overTLS) })
}

const overTLS = `api_key: sk-4f9a1c77e2b05d38,
  http: {tls_config: {insecure_skip_verify: true}, http_headers: {X-Team: {values: [search]}}}`

func startWrk(b *testing.B, url string) *process {
	const script = `wrk.method = "POST"; wrk.body = '{"max_tokens":128}'; delay = function() return math.random(200) end`
	return startProcess(b, onCore(b, clientCore, tool(b, "wrk"), "--threads=1", "--connections=274", "--duration=1m",
		"--timeout=1m", "--script="+writeFile(b, "post.lua", script), url+"/v1/chat/completions"))
}

func besideWrk(b *testing.B, server metronome, url, settings string) {
	figures := map[string][]float64{}
	for range 3 {
		wrk := startWrk(b, url)
		time.Sleep(3 * time.Second)
		floor := server.microsecondsAChunk(wrk, 5*time.Second)
		wrk.kill()

		meter, _ := startMeter(b, meterConfig("url: '"+url+"', "+settings, "rate: 100", 128))
		time.Sleep(3 * time.Second)
		ours := server.microsecondsAChunk(meter.process, 5*time.Second)
		ttft, delay := server.timingErrors(meter, func() { time.Sleep(4 * time.Second) })
		_, memory := meter.usage()
		meter.kill()
		for unit, value := range map[string]float64{
			"wrk-µs/chunk": floor, "µs/chunk": ours, "×wrk": ours / floor, "p99-ttft-error-ms": ttft, "p99-delay-ms": delay, "peak-MiB": memory,
		} {
			figures[unit] = append(figures[unit], value)
		}
	}
	for unit, values := range figures {
		b.ReportMetric(median(values), unit)
	}
}

// BenchmarkBesideAHog shares llmload's core with four processes that never sleep.
func BenchmarkBesideAHog(b *testing.B) {
	server := startMetronome(b, 1)
	meter, _ := startMeter(b, meterConfig("url: "+server.addresses[0], "rate: 50", 16))
	for range 4 {
		startProcess(b, onCore(b, clientCore, "sh", "-c", "while :; do :; done"))
	}
	ttft, delay := server.timingErrors(meter, func() { time.Sleep(15 * time.Second) })
	b.ReportMetric(ttft, "p99-ttft-error-ms")
	b.ReportMetric(delay, "p99-delay-ms")
}

// BenchmarkOpenStreams spreads about 10,000 chunks a second over few streams or many, which open one by one.
func BenchmarkOpenStreams(b *testing.B) {
	for _, streams := range []int{100, 10_000} {
		b.Run(fmt.Sprint(streams), func(b *testing.B) {
			const life = 20 * time.Second
			beat := time.Duration(streams) * time.Second / 10_000
			server := startMetronome(b, 1, "-itl="+beat.String())
			// Streams are long in both cases, so that a chunk's cost isn't mixed with a request's.
			load := fmt.Sprintf("type: constant, stages: [{rate: %v, duration: %s}, {duration: 1h}], max_in_flight: %d", float64(streams)/life.Seconds(), life, streams)
			meter, _ := startMeter(b, meterConfig("url: "+server.addresses[0], load, int(3*life/beat)))
			time.Sleep(life + 2*time.Second)
			b.ReportMetric(server.microsecondsAChunk(meter.process, 15*time.Second), "µs/chunk")
			b.ReportMetric(meter.scrape().sum("llmload_requests_in_flight"), "streams")
			_, memory := meter.usage()
			b.ReportMetric(memory, "peak-MiB")
		})
	}
}

// BenchmarkCanary runs the default profile, built with and without Kubernetes discovery, and scrapes it every 15 s.
func BenchmarkCanary(b *testing.B) {
	const rounds, interval = 7, 15 * time.Second
	beat := startMetronome(b, 1, "-metrics=../collector/testdata/vllm-0.10.2.prom")
	plain := filepath.Join(b.TempDir(), "llmload")
	mustRun(b, "go", "build", "-o", plain, "../cmd/llmload")
	meters := map[string]*server{}
	for build, program := range map[string]string{"plain": plain, "kubernetes": llmload} {
		address := freeAddress(b)
		meters[build] = startServer(b, exec.Command(program, "--url="+beat.addresses[0], "--model=m", "--web.listen-address="+address), address, "/-/ready")
	}
	for range rounds {
		for _, meter := range meters {
			meter.scrape()
		}
		time.Sleep(interval)
	}
	for build, meter := range meters {
		cpu, memory := meter.usage()
		b.ReportMetric(100*cpu/(rounds*interval).Seconds(), build+"-%core")
		b.ReportMetric(memory, build+"-peak-MiB")
		b.ReportMetric(float64(meter.status().RssAnon)/(1<<20), build+"-private-MiB")
	}
}
