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

func startPrometheus(t *testing.T, config string, flags ...string) prometheusServer {
	t.Helper()
	address := freeAddress(t)
	args := []string{"--config.file=" + writeFile(t, "prometheus.yml", config), "--storage.tsdb.path=" + t.TempDir(), "--web.listen-address=" + address}
	return prometheusServer{startServer(t, exec.Command(tool(t, "prometheus"), append(args, flags...)...), address, "/-/ready")}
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
