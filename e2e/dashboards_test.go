//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
)

// grafanaDashboard is the part of a dashboard that asks Prometheus something.
type grafanaDashboard struct {
	UID    string
	Panels []struct {
		Title, TimeFrom string
		Targets         []struct {
			Expr, LegendFormat, Format string
			Exemplar                   bool
		}
	}
	Annotations struct{ List []struct{ Expr string } }
	Templating  struct {
		List []struct{ Name, Type, Query string }
	}
}

// TestEveryPanelHasDataInTheDemo asks what Grafana would, with every variable at All and then narrowed.
func TestEveryPanelHasDataInTheDemo(t *testing.T) {
	onEachPrometheus(t, testEveryPanelHasDataInTheDemo)
}

func testEveryPanelHasDataInTheDemo(t *testing.T, release prometheusRelease) {
	demo := startLLMLoad(t, "demo")
	if release.nativeGlobal != "" {
		// Without this, Prometheus 3 reads exemplars only from the first native histogram of each family.
		release.nativeGlobal += "always_scrape_classic_histograms: true, "
	}
	servers := make(map[string]prometheusServer)
	for _, form := range histogramForms {
		// Two Prometheuses at this speed keep llmload waiting, and the rules judge no work while it is late.
		flags := []string{"rules", "--histograms=" + form, "--speedup=60", "--threshold.schedule-delay=1s"}
		rules := writeFile(t, "rules.yml", mustRun(t, llmload, flags...))
		servers[form] = release.start(t, form, scrapeEverySecond(demo.address)+fmt.Sprintf("rule_files: [%q]\n", rules), "--enable-feature=exemplar-storage")
	}
	for _, prometheus := range servers {
		prometheus.await(`count_over_time(llmload_target_replicas[1m]) >= 2`)
	}
	// Errors, and the new connections that follow a cut, only exist when something is wrong.
	demo.must(http.MethodPost, "/status/fault?server=large-2&kind=cut")
	demo.must(http.MethodPost, "/status/fault?server=large-1&kind=corrupt")
	for form, prometheus := range servers {
		for _, name := range []string{"slo", "latency", "fleet"} {
			var dashboard grafanaDashboard
			if err := json.Unmarshal([]byte(mustRun(t, llmload, "dashboards", name, "--histograms="+form)), &dashboard); err != nil || len(dashboard.Panels) == 0 {
				t.Fatalf("%s has %d panels: %v", name, len(dashboard.Panels), err)
			}
			prometheus.fillPanels(dashboard, form, grafanaVariables(".*", ".*", ".*"))
			// No one profile has an SLO on TPOT, answer checks and a fingerprint.
			narrowed := grafanaVariables("(large|gateway)", "(chat|known-answers|identity)", "large-1")
			prometheus.fillPanels(dashboard, form, narrowed)
		}
	}
}

func grafanaVariables(target, profile, replica string) *strings.Replacer {
	return strings.NewReplacer("$__rate_interval", "1m", "$__range", "2m", "$target", target, "$model", ".*", "$profile", profile, "$replica", replica, "$slo", "interactive")
}

func (p prometheusServer) fillPanels(dashboard grafanaDashboard, form string, variables *strings.Replacer) {
	p.t.Helper()
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			series := strings.TrimSuffix(strings.TrimPrefix(variable.Query, "label_values("), ", "+variable.Name+")")
			p.awaitLabel(variables.Replace(series), variable.Name)
		}
	}
	for _, annotation := range dashboard.Annotations.List {
		p.await(variables.Replace(annotation.Expr))
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			// The simulator drafts no tokens, has no system fingerprint, and can always be scraped.
			expr, legend := variables.Replace(target.Expr), strings.Replace(target.LegendFormat, "{{system_fingerprint}}", "", 1)
			if panel.TimeFrom != "" {
				expr = variables.Replace(strings.ReplaceAll(target.Expr, "$__range", panel.TimeFrom))
			}
			// Nor has the demo run for an hour.
			hourly := strings.Contains(expr, ":1h]")
			if strings.Contains(expr, "draft_tokens") || panel.Title == "Metrics unreadable" || hourly {
				must(p.query(expr))(p.t)
				continue
			}
			if target.Format == "heatmap" && form == "native" {
				p.await("histogram_count(" + expr + ") > 0")
				continue
			}
			var labels []string
			for _, label := range regexp.MustCompile(`\{\{(\w+)\}\}`).FindAllStringSubmatch(legend, -1) {
				labels = append(labels, label[1])
			}
			// Only a long gap between outputs gets an exemplar.
			if target.Exemplar && !strings.Contains(expr, "inter_token") {
				p.awaitExemplar(expr)
			}
			if labels == nil {
				p.await(expr)
			} else {
				p.awaitLabel(expr, labels...)
			}
		}
	}
}

// awaitLabel waits until each label has been seen on an answer that is a number.
func (p prometheusServer) awaitLabel(expr string, labels ...string) {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("the labels %v on %s", labels, expr), func() error {
		answer, err := p.query(expr)
		labels = slices.DeleteFunc(labels, func(label string) bool {
			return slices.ContainsFunc(answer, func(s *model.Sample) bool {
				return s.Metric[model.LabelName(label)] != "" && !math.IsNaN(float64(s.Value))
			})
		})
		if len(labels) > 0 {
			return errors.Join(err, fmt.Errorf("%v is missing: the answer is %v", labels, answer))
		}
		return nil
	})
}

func (p prometheusServer) awaitExemplar(expr string) {
	p.t.Helper()
	eventually(p.t, "an exemplar of "+expr, func() error {
		answer, err := fetch(http.MethodGet, p.url+"/api/v1/query_exemplars?query="+url.QueryEscape(expr))
		if !strings.Contains(answer, `"trace_id"`) {
			return errors.Join(err, fmt.Errorf("the answer is %.200s", answer))
		}
		return nil
	})
}
