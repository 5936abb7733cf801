package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/simulator"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// startServer returns a quick simulator's address, and the count of requests that it has had.
func startServer(t *testing.T) (string, *atomic.Int64) {
	config := simulator.DefaultConfig()
	config.Prefill, config.Decode = 50*time.Millisecond, 100*time.Microsecond
	simulated, err := simulator.New(config)
	if err != nil {
		t.Fatal(err)
	}
	posts := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		simulated.ServeHTTP(w, r)
	}))
	t.Cleanup(simulated.Close)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), posts
}

type running struct {
	*Daemon
	t *testing.T
}

func start(t *testing.T, options Options, config string) running {
	options.File, options.Log = filepath.Join(t.TempDir(), "llmload.yml"), slog.New(slog.DiscardHandler)
	d := running{New(options), t}
	t.Cleanup(func() { d.Shutdown(context.Background()) })
	d.write(config)
	if status, _ := d.call("GET", "/-/ready"); status != http.StatusServiceUnavailable {
		t.Errorf("ready before its start: %d", status)
	}
	if err := d.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d running) write(config string) {
	if err := os.WriteFile(d.options.File, []byte(config), 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d running) call(method, path string, headers ...string) (int, string) {
	request, reply := httptest.NewRequest(method, path, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	d.Handler().ServeHTTP(reply, request)
	return reply.Code, reply.Body.String()
}

func (d running) reload(config string) (int, string) {
	d.write(config)
	return d.call("POST", "/-/reload")
}

// sum adds up the samples whose line matches, and counts them.
func (d running) sum(pattern string) (sum float64, series int) {
	_, page := d.call("GET", "/metrics")
	for _, match := range regexp.MustCompile(`(?m)^llmload_`+pattern+`.* (\S+)$`).FindAllStringSubmatch(page, -1) {
		value, _ := strconv.ParseFloat(match[1], 64)
		sum, series = sum+value, series+1
	}
	return sum, series
}

func (d running) await(pattern string, holds func(sum float64, series int) bool) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(d.sum(pattern)); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			sum, series := d.sum(pattern)
			d.t.Fatalf("%s: still %v in %d series", pattern, sum, series)
		}
	}
}

func counted(sum float64, _ int) bool { return sum > 0 }
func gone(_ float64, series int) bool { return series == 0 }

const successes = `requests_total{.*outcome="success"`

func TestReloadsLoseNothingAndABadOneChangesNothing(t *testing.T) {
	address, posts := startServer(t)
	config := func(i int) string {
		return fmt.Sprintf("targets: [{name: t, url: %q}]\nprofiles: [{load: {rate: %d}}]\nslos: [{name: s, ttft: %dms}]\n", address, 30+i, 9000+i)
	}
	d := start(t, Options{Lifecycle: true}, config(0))
	for i := range 4 {
		if status, said := d.reload(config(i)); status != http.StatusOK {
			t.Fatal(said)
		}
	}
	if status, said := d.reload(config(9) + "oops: 1"); status != http.StatusInternalServerError || !strings.Contains(said, "llmload.yml:4: oops") {
		t.Errorf("a bad reload: %d %s", status, said)
	}
	if ok, _ := d.sum("config_last_reload_successful"); ok != 0 || !strings.Contains(d.state().ReloadError, "oops") {
		t.Error("the failure does not show")
	}
	d.await("configured_requests_per_second", func(rate float64, _ int) bool { return rate == 33 })
	d.write(config(5))
	d.await("config_last_reload_successful", counted)
	d.await(successes, counted)
	d.Shutdown(t.Context())
	if sum, _ := d.sum(successes); sum != float64(posts.Load()) {
		t.Errorf("%v successes of %d requests", sum, posts.Load())
	}
}

func TestANewerConfigDoesNotWaitForASlowDataset(t *testing.T) {
	asked := make(chan struct{}, 10)
	hub := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(hub.Close)
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	address, _ := startServer(t)
	target := fmt.Sprintf("targets: [{name: t, url: %q}]\n", address)
	d := start(t, Options{}, target+"profiles: [{name: old, load: {rate: 20}}]")
	d.write(target + "profiles: [{name: slow, dataset: {path: 'hf://a/b/rows.txt'}}]")
	<-asked
	before, _ := d.sum(successes)
	d.await(successes, func(sum float64, _ int) bool { return sum > before })
	d.write(target + "profiles: [{name: new}]")
	d.await(`profile_info{.*profile="new"`, counted)
	d.await(`.*profile="old"`, gone)
}

func TestAReplicaCostsAtMost70SeriesAndTakesThemAlong(t *testing.T) {
	first, _ := startServer(t)
	second, _ := startServer(t)
	list := filepath.Join(t.TempDir(), "replicas.json")
	publish := func(addresses string) {
		if err := os.WriteFile(list, []byte(`[{"targets": [`+addresses+`]}]`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	publish(fmt.Sprintf("%q, %q", first, second))
	d := start(t, Options{}, fmt.Sprintf(`
targets:
  - {name: t, url: unused, labels: {zone: a}, server_metrics: {interval: 1s}, discovery: {file_sd_configs: [{files: [%q]}]}}
profiles: [{load: {rate: 10}, checks: [{method: degenerate}]}]
slos: [{name: a, preset: mlperf/llama2-70b/server}, {name: b, preset: mlperf/llama2-70b/interactive}]`, list))
	ofSecond := `.*replica="` + second + `"`
	d.await(`server_output_tokens_total`+ofSecond, counted)
	d.await(successes+ofSecond, counted)
	if _, series := d.sum(ofSecond); series > 70 || series < 30 {
		t.Errorf("%d series", series)
	}
	families, err := d.Gatherer().Gather()
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]bool{}
	for _, metric := range catalog.All() {
		declared[metric.Name] = true
	}
	for _, family := range families {
		if name := family.GetName(); strings.HasPrefix(name, "llmload_") && !declared[name] {
			t.Errorf("%s is not in the catalogue", name)
		}
	}
	publish("")
	d.await(`.*replica=`, gone)
	d.await(`target_replicas{target="t",zone="a"}`, func(sum float64, series int) bool { return sum == 0 && series == 1 })
}

func TestDiscoveryErrorsOutlastAReload(t *testing.T) {
	server, _ := startServer(t)
	config := `targets: [{name: t, url: unused, labels: {zone: a}, discovery: {%s}}]`
	d := start(t, Options{Lifecycle: true}, fmt.Sprintf(config, `http_sd_configs: [{url: "http://`+server+`/no-list", refresh_interval: 50ms}]`))
	const errors = `discovery_errors_total{target="t",zone="a"}`
	d.await(errors, func(sum float64, _ int) bool { return sum >= 3 })
	for range 2 {
		d.reload(fmt.Sprintf(config, `file_sd_configs: [{files: [absent.json]}]`))
		if sum, _ := d.sum(errors); sum < 3 {
			t.Errorf("the count fell to %v", sum)
		}
	}
	d.reload(`targets: [{name: t, url: "` + server + `"}]`)
	d.await(`discovery_errors_total`, gone)
}

func TestOneShardExportsAServersMetrics(t *testing.T) {
	address, _ := startServer(t)
	for index := range 2 {
		shard := loadgen.Shard{Index: index, Count: 2}
		d := start(t, Options{Shard: shard}, fmt.Sprintf("targets: [{name: t, url: %q, backoff: {}}]\nprofiles: [{load: {rate: 20}}]", address))
		if d.await(successes, counted); shard.Owns("t", "") {
			d.await("server_up", counted)
		} else if _, series := d.sum("server_"); series > 0 {
			t.Errorf("shard %d exports %d of another's series", index, series)
		}
	}
}

func TestRoutes(t *testing.T) {
	address, _ := startServer(t)
	config := fmt.Sprintf("targets: [{name: t, url: %q}]\n", address)
	locked, open := start(t, Options{}, config), start(t, Options{Lifecycle: true, Pushed: true}, config)
	for _, c := range []struct {
		daemon       running
		method, path string
		site         string
		want         int
	}{
		{locked, "GET", "/", "", 200}, {locked, "GET", "/-/healthy", "", 200}, {locked, "GET", "/-/ready", "", 200},
		{locked, "POST", "/-/pause", "", 403}, {open, "GET", "/-/pause", "", 405}, {open, "POST", "/-/resume", "", 200},
		{open, "POST", "/-/pause", "", 200}, {open, "POST", "/-/resume", "cross-site", 403}, {open, "GET", "/other", "", 404},
	} {
		if status, _ := c.daemon.call(c.method, c.path, "Sec-Fetch-Site", c.site); status != c.want {
			t.Errorf("%s %s: got %d, want %d", c.method, c.path, status, c.want)
		}
	}
	if paused, _ := open.sum("paused"); paused != 1 || locked.engine.Paused() {
		t.Error("the wrong daemon is paused")
	}
	if _, said := open.reload(config + "histograms: {classic: false}"); !strings.Contains(said, "--push.url") {
		t.Errorf("native histograms alone, with push: %s", said)
	}
}

func TestOneTargetCanBePausedForATime(t *testing.T) {
	address, _ := startServer(t)
	d := start(t, Options{Lifecycle: true}, fmt.Sprintf("targets: [{name: a, url: %q}, {name: b, url: %[1]q}]", address))
	for _, step := range []struct {
		path           string
		status, paused int
	}{
		{"pause?target=c", 400, 0}, {"pause?traget=a", 400, 0}, {"pause?target=a&for=soon", 400, 0}, {"pause?target=a&for=8d", 400, 0},
		{"pause?target=a&for=30m", 200, 1}, {"resume?target=b", 200, 1}, {"pause?for=1h", 200, 2}, {"resume?target=b", 200, 1}, {"resume", 200, 0},
	} {
		status, said := d.call("POST", "/-/"+step.path)
		if paused, _ := d.sum("target_paused"); status != step.status || int(paused) != step.paused || d.engine.Paused() {
			t.Errorf("%s: %d %s, and %v are paused", step.path, status, said, paused)
		}
	}
}
