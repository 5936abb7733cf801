//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"
)

const lastRelease = "475a652"

// BenchmarkRelease prints what a fleet costs with this build, beside the last release or the commit in RELEASE.
func BenchmarkRelease(b *testing.B) {
	release := cmp.Or(os.Getenv("RELEASE"), lastRelease)
	programs := []string{buildCommit(b, release), llmload}
	var table costTable
	b.Run("series", func(b *testing.B) { seriesCosts(b, &table, programs) })
	b.Run("fleet", func(b *testing.B) {
		server := startMetronome(b, 1000, "-metrics="+vllmPage)
		for _, program := range programs {
			fleetCosts(b, &table, server, program)
		}
	})
	b.Run("TLS", func(b *testing.B) { chunkCosts(b, &table, programs) })
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', tabwriter.Debug)
	fmt.Fprintf(out, "\t %s\t now\n", release)
	for _, row := range table {
		fmt.Fprintln(out, strings.Join(row, "\t "))
	}
	_ = out.Flush()
}

// costTable has rows of a name and then a figure for each program.
type costTable [][]string

func (t *costTable) add(name string, decimals int, figure float64) {
	i := slices.IndexFunc(*t, func(row []string) bool { return row[0] == name })
	if i < 0 {
		i, *t = len(*t), append(*t, []string{name})
	}
	(*t)[i] = append((*t)[i], fmt.Sprintf("%.*f", decimals, figure))
}

func buildCommit(b *testing.B, commit string) string {
	folder := b.TempDir()
	archive, program := filepath.Join(folder, "source.tar"), filepath.Join(folder, "llmload")
	mustRun(b, "git", "-C", "..", "archive", "--output="+archive, commit)
	mustRun(b, "tar", "-xf", archive, "-C", folder)
	mustRun(b, "go", "build", "-C", folder, "-tags", "kubernetes", "-o", program, "./cmd/llmload")
	return program
}

// discovered is the keys of a target that has these replicas.
func discovered(b *testing.B, addresses []string) string {
	list := must(json.Marshal([]map[string][]string{{"targets": addresses}}))(b)
	return fmt.Sprintf("discovery: {file_sd_configs: [{files: [%q]}]}", writeFile(b, "replicas.json", string(list)))
}

func fleetConfig(b *testing.B, addresses []string) string {
	return meterConfig("url: unused, "+discovered(b, addresses), "rate: 0.1", 64) +
		"\nslos: [{name: s, preset: mlperf/llama2-70b/server}]"
}

// fleetCosts probes each replica at 0.1 requests a second, and scrapes vLLM's page from each.
func fleetCosts(b *testing.B, table *costTable, server metronome, program string) {
	const warmup, window, longestReply = 10 * time.Second, 18 * time.Second, 1500 * time.Millisecond
	meter, file := startMeterOf(b, program, fleetConfig(b, server.addresses))
	defer meter.kill()
	time.Sleep(warmup)
	drained := func() exposition {
		meter.must(http.MethodPost, "/-/pause")
		time.Sleep(longestReply)
		return meter.scrape()
	}
	before := drained()
	server.truth()
	// ttftError acts so many times in the window.
	ttftError := func(times int, act func()) float64 {
		meter.must(http.MethodPost, "/-/resume")
		ticker := time.NewTicker(window / time.Duration(2*times))
		defer ticker.Stop()
		for range times {
			<-ticker.C
			act()
			<-ticker.C
		}
		after := drained()
		ttft, _ := server.errorsBetween(before, after)
		before = after
		return ttft
	}
	table.add("p99 TTFT error at 1,000 replicas: quiet, ms", 1, ttftError(1, func() {}))

	var scrapes []float64
	scrape := func() { scrapes = append(scrapes, timeScrape(b, meter.url).Seconds()) }
	cpuBefore, _ := meter.usage()
	table.add("The same, scraped every 9 s", 1, ttftError(2, scrape))
	cpuAfter, _ := meter.usage()

	config, edits := string(must(os.ReadFile(file))(b)), 0
	table.add("The same, reloaded every 3 s", 1, ttftError(6, func() {
		edits++
		rewriteFile(b, file, strings.Replace(config, "output_tokens: 64", fmt.Sprint("output_tokens: ", 64+edits%2), 1))
	}))
	_, memory := meter.usage()
	// A scrape that meets a garbage collection takes twice as long, so two are too few to go by.
	meter.must(http.MethodPost, "/-/resume")
	for range 9 {
		time.Sleep(longestReply)
		scrape()
	}
	table.add("/metrics there, median, s", 2, median(scrapes))
	table.add("The slowest of those", 2, slices.Max(scrapes))
	table.add("Memory there, MiB", 0, memory)
	table.add("CPU there, cores", 2, (cpuAfter-cpuBefore)/window.Seconds())
}

// timeScrape asks for gzip, as Prometheus does, and unpacks nothing: work on the server's core would read as an error.
func timeScrape(b *testing.B, url string) time.Duration {
	request := must(http.NewRequestWithContext(b.Context(), http.MethodGet, url+"/metrics", nil))(b)
	request.Header.Set("Accept-Encoding", "gzip")
	asked := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		b.Fatal(response.Status, err)
	}
	return time.Since(asked)
}

func chunkCosts(b *testing.B, table *costTable, programs []string) {
	server := startMetronome(b, 2, "-tls")
	url := "https://" + server.addresses[1]
	measure := func(client *process) float64 {
		defer client.kill()
		time.Sleep(3 * time.Second)
		return server.microsecondsAChunk(client, 4*time.Second)
	}
	config := meterConfig("url: '"+url+"', "+overTLS, "type: constant, rate: 100", 128)
	ratios := make([][]float64, len(programs))
	for range 3 {
		floor := measure(startWrk(b, url))
		for i, program := range programs {
			meter, _ := startMeterOf(b, program, config)
			ratios[i] = append(ratios[i], measure(meter.process)/floor)
		}
	}
	for _, rounds := range ratios {
		table.add("CPU a chunk over TLS, × wrk", 2, median(rounds))
	}
	cpu := cpuSideBySide(b, programs, config)
	for _, used := range cpu {
		table.add("The same with both running at once, × the first", 2, used/cpu[0])
	}
}

// cpuSideBySide shows a difference of a few percent, which turns on a shared host do not.
func cpuSideBySide(b *testing.B, programs []string, config string) []float64 {
	var meters []*server
	for _, program := range programs {
		meter, _ := startMeterOf(b, program, config)
		defer meter.kill()
		meters = append(meters, meter)
	}
	time.Sleep(3 * time.Second)
	cpu := make([]float64, len(meters))
	var measuring sync.WaitGroup
	for i, meter := range meters {
		measuring.Go(func() { cpu[i] = meter.cpuOver(30 * time.Second) })
	}
	measuring.Wait()
	return cpu
}
