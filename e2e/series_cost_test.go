//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

const vllmPage = "../collector/testdata/vllm-0.10.2.prom"

// A serverLoad gives the batch and the queue that a server reports in each second.
type serverLoad struct {
	name             string
	running, waiting []int
}

// Each size of batch that a replica passes through has series of its own, in llmload_work_total.
var serverLoads = []serverLoad{
	{name: "a steady load", running: []int{12}, waiting: []int{0}},
	{name: "batches of 1 to 64, and queues", running: []int{1, 2, 4, 8, 16, 32, 64, 64}, waiting: []int{7: 3}},
}

// startLoadedReplica answers as the simulator does, and has vLLM's page with that load on it.
func startLoadedReplica(b *testing.B, simulator *server, load serverLoad) (address string) {
	page := string(must(os.ReadFile(vllmPage))(b))
	routes := http.NewServeMux()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: simulator.address})
	proxy.ErrorLog = log.New(io.Discard, "", 0) // a daemon is killed in the middle of its replies
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the reply's headers close the request's body under the proxy, which then cuts the reply.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
	routes.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
		const labels = `{engine="0",model_name="tiny"} `
		i := int(time.Now().Unix()) % len(load.running)
		fmt.Fprint(w, strings.NewReplacer(
			"running"+labels+"0.0", fmt.Sprint("running", labels, load.running[i]),
			"waiting"+labels+"0.0", fmt.Sprint("waiting", labels, load.waiting[i]),
		).Replace(page))
	})
	replica := httptest.NewServer(routes)
	b.Cleanup(replica.Close)
	return replica.Listener.Addr().String()
}

// hurried makes a config's traffic fast and unbounded enough to show, in seconds, the series of days.
func hurried(config, discovery string) string {
	config = regexp.MustCompile(`(?m)^    (budget|backoff):.*\n`).ReplaceAllString(config, "")
	config = regexp.MustCompile(`rate: 0\.\d+`).ReplaceAllString(config, "rate: 6")
	const address = "url: http://localhost:8000\n"
	return strings.Replace(config, address, address+"    server_metrics: {interval: 100ms}\n    "+discovery+"\n", 1)
}

const oneProfile = `
targets:
  - name: t
    url: http://localhost:8000
profiles: [{name: p, load: {rate: 0.1}, dataset: {prompt_tokens: 200, output_tokens: 48}}]
slos: [{name: s, ttft: 1s, objective: 0.99}]
`

// seriesCosts counts the series that name a replica, since each further one adds as many. Each program runs its own
// canary template.
func seriesCosts(b *testing.B, table *costTable, programs []string) {
	simulator := startSimulator(b, "--max-batch=1000", "--decode=8ms", "--decode-per-request=0s", "--prefill=0s",
		"--prefill-per-token=2us", "--jitter=0.02")
	type run struct {
		row    string
		daemon *server
	}
	var runs []run
	for _, program := range programs {
		for _, traffic := range []struct{ name, config string }{
			{"one profile", oneProfile},
			{"the canary template", mustRun(b, program, "init", "--template=canary")},
		} {
			for _, load := range serverLoads {
				config := hurried(traffic.config, discovered(b, []string{startLoadedReplica(b, simulator, load)}))
				address := freeAddress(b)
				cmd := exec.Command(program, "--config.file="+writeFile(b, "llmload.yml", config), "--web.listen-address="+address)
				row := fmt.Sprintf("Series a replica: %s, %s", traffic.name, load.name)
				runs = append(runs, run{row: row, daemon: startServer(b, cmd, address, "/-/ready")})
			}
		}
	}
	time.Sleep(17 * time.Second)
	for _, r := range runs {
		table.add(r.row, 0, float64(strings.Count(r.daemon.must(http.MethodGet, "/metrics"), `replica="`)))
		r.daemon.kill()
	}
}

// BenchmarkPrometheus has a Prometheus with the shipped rules scrape each of three fleets every 15 s, for four minutes.
func BenchmarkPrometheus(b *testing.B) {
	const warmup, window = 2 * time.Minute, 2 * time.Minute
	sizes := []int{10, 200, 1000}
	replicas := startMetronome(b, 1000, "-metrics="+vllmPage)
	rules := writeFile(b, "rules.yml", mustRun(b, llmload, "rules"))
	var servers []prometheusServer
	var daemons []*server
	for _, size := range sizes {
		daemon := startLLMLoad(b, "--config.file="+writeFile(b, "llmload.yml", fleetConfig(b, replicas.addresses[:size])))
		config := strings.ReplaceAll(scrapeEverySecond(daemon.address), ": 1s", ": 15s") +
			fmt.Sprintf("rule_files: [%q]\n", rules)
		daemons = append(daemons, daemon)
		servers = append(servers, prometheus2.start(b, "classic", config))
	}
	time.Sleep(warmup)
	var cpuBefore []float64
	for _, p := range servers {
		cpu, _ := p.usage()
		cpuBefore = append(cpuBefore, cpu)
	}
	time.Sleep(window)
	for i, p := range servers {
		cpu, memory := p.usage()
		count := func(names string) float64 { return float64(p.await(`count({__name__=~"` + names + `"})`)[0].Value) }
		b.ReportMetric(count("llmload_.*"), fmt.Sprint(sizes[i], "-scraped"))
		b.ReportMetric(count("llmload:.*"), fmt.Sprint(sizes[i], "-recorded"))
		b.ReportMetric(memory, fmt.Sprint(sizes[i], "-peak-MiB"))
		b.ReportMetric((cpu-cpuBefore[i])/window.Seconds(), fmt.Sprint(sizes[i], "-cores"))
		_, memory = daemons[i].usage()
		b.ReportMetric(memory, fmt.Sprint(sizes[i], "-llmload-MiB"))
	}
}
