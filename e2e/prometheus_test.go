//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
)

type prometheusServer struct{ *server }

// scrapeEverySecond is a Prometheus config with the one job "llmload". More top-level keys, such
// as rule_files or alerting, can be appended to it.
func scrapeEverySecond(addresses ...string) string {
	return fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
scrape_configs:
  - job_name: llmload
    static_configs: [{targets: [%s]}]
`, `"`+strings.Join(addresses, `", "`)+`"`)
}

// prometheusRelease has a release's programs, and what makes it store native histograms.
type prometheusRelease struct {
	server, promtool string
	nativeFlags      []string
	nativeGlobal     string
}

var (
	prometheus2    = prometheusRelease{server: "prometheus", promtool: "promtool", nativeFlags: []string{"--enable-feature=native-histograms"}}
	prometheus3    = prometheusRelease{server: "prometheus3", promtool: "promtool3", nativeGlobal: "scrape_native_histograms: true, "}
	histogramForms = []string{"classic", "native"}
)

func onEachPrometheus(t *testing.T, test func(*testing.T, prometheusRelease)) {
	for _, release := range []prometheusRelease{prometheus2, prometheus3} {
		t.Run(release.server, func(t *testing.T) { test(t, release) })
	}
}

// start runs a server that stores histograms in the given form.
func (r prometheusRelease) start(t testing.TB, form, config string, flags ...string) prometheusServer {
	t.Helper()
	if form == "native" {
		config, flags = strings.Replace(config, "global: {", "global: {"+r.nativeGlobal, 1), append(flags, r.nativeFlags...)
	}
	address := freeAddress(t)
	args := []string{"--config.file=" + writeFile(t, "prometheus.yml", config), "--storage.tsdb.path=" + t.TempDir(), "--web.listen-address=" + address}
	return prometheusServer{startServer(t, exec.Command(tool(t, r.server), append(args, flags...)...), address, "/-/ready")}
}

// query evaluates an expression that gives an instant vector.
func (p prometheusServer) query(expression string) (model.Vector, error) {
	body, err := fetch(http.MethodGet, p.url+"/api/v1/query?query="+url.QueryEscape(expression))
	if err != nil {
		return nil, err
	}
	var answer struct{ Data struct{ Result model.Vector } }
	err = json.Unmarshal([]byte(body), &answer)
	return answer.Data.Result, err
}

// await waits until an expression has an answer that is a number, and returns it.
func (p prometheusServer) await(expression string) (answer model.Vector) {
	p.t.Helper()
	eventually(p.t, "an answer to "+expression, func() (err error) {
		if answer, err = p.query(expression); err != nil {
			return err
		}
		for _, sample := range answer {
			if !math.IsNaN(float64(sample.Value)) {
				return nil
			}
		}
		return errors.New("it is empty or NaN")
	})
	return answer
}
