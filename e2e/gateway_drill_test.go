//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

// onCall is a real Prometheus with the shipped rules, and a webhook behind a real Alertmanager with the shipped
// routing. The lengths that its methods take are by the rules' clock.
type onCall struct {
	prometheusServer
	speedup time.Duration

	mu       sync.Mutex
	received []message
}

// message is one notification, which may hold several alerts.
type message struct {
	Alerts []notification
	at     time.Time
}

func (m message) String() string {
	var text strings.Builder
	for _, alert := range m.Alerts {
		fmt.Fprintf(&text, "\n  %v\n    %s\n    %s",
			alert.Labels, alert.Annotations["summary"], alert.Annotations["description"])
	}
	return text.String()
}

func startOnCall(t *testing.T, speedup int, ruleFlags []string, daemons ...*server) *onCall {
	o := &onCall{speedup: time.Duration(speedup)}
	webhook := httptest.NewServer(http.HandlerFunc(o.receive))
	t.Cleanup(webhook.Close)
	speed := fmt.Sprint("--speedup=", speedup)
	alertmanager := startRouting(t, speedup, webhookTo(webhook.URL), webhookTo(webhook.URL))

	var addresses []string
	for _, daemon := range daemons {
		addresses = append(addresses, daemon.address)
	}
	rules := mustRun(t, llmload, append([]string{"rules", speed}, ruleFlags...)...)
	o.prometheusServer = prometheus2.start(t, "classic", fmt.Sprintf(`
global: {scrape_interval: %s}
scrape_configs: [{job_name: llmload, static_configs: [{targets: ["%s"]}]}]
rule_files: [%q]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}`,
		model.Duration(15*time.Second/o.speedup), strings.Join(addresses, `", "`),
		writeFile(t, "rules.yml", rules), alertmanager.address))
	o.await(fmt.Sprint(`count(up == 1) == `, len(daemons)))
	return o
}

func (o *onCall) receive(_ http.ResponseWriter, r *http.Request) {
	m := message{at: time.Now()}
	if json.NewDecoder(r.Body).Decode(&m) == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.received = append(o.received, m)
	}
}

func (o *onCall) messages() []message {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.received)
}

// alertsSoFar has those that were muted or only pending too.
func (o *onCall) alertsSoFar(matchers string) model.Vector {
	alerts, err := o.query(fmt.Sprintf(`group without (job, instance, severity) (last_over_time(ALERTS{%s}[1d]))`,
		matchers))
	if err != nil {
		o.t.Error(err)
	}
	return alerts
}

// wantQuietFor lets time pass, in which nobody may be told anything.
func (o *onCall) wantQuietFor(length time.Duration) {
	o.t.Helper()
	time.Sleep(length / o.speedup)
	if got := o.messages(); len(got) > 0 {
		o.t.Fatalf("want no notification, and got %v", got)
	}
}

// incident is what a notification must tell.
type incident struct {
	alert string
	// labels and words must be in each of its alerts. A word may be in the summary or the description.
	labels map[string]string
	words  []string
	// lasts is how long the fault stays after the notification, in which no other may come.
	lasts time.Duration
}

// wantOne waits for a notification of the fault that has just begun, and then for any that would follow it.
func (o *onCall) wantOne(want incident) {
	o.t.Helper()
	began := time.Now()
	defer func() { o.t.Logf("all alerts, told of or not:\n%v", o.alertsSoFar("")) }()
	for deadline := began.Add(patience + 30*time.Minute/o.speedup); len(o.messages()) == 0; {
		if time.Now().After(deadline) {
			o.t.Fatalf("no notification came in %s", time.Since(began))
		}
		time.Sleep(100 * time.Millisecond)
	}
	time.Sleep(want.lasts / o.speedup)
	got := o.messages()
	for _, m := range got {
		o.t.Logf("after %.1f s, at %d times the speed:%v", m.at.Sub(began).Seconds(), o.speedup, m)
	}
	if len(got) != 1 {
		o.t.Errorf("want one notification, and got %d", len(got))
	}
	for _, alert := range got[0].Alerts {
		o.wantAlert(alert, want)
	}
	if failed := o.scrape().sum("prometheus_rule_evaluation_failures_total"); failed > 0 {
		o.t.Errorf("%v evaluations of rules failed", failed)
	}
}

func (o *onCall) wantAlert(alert notification, want incident) {
	o.t.Helper()
	name := alert.Labels["alertname"]
	if name != want.alert {
		o.t.Errorf("want %s, and got %s", want.alert, name)
	}
	for label, value := range want.labels {
		if alert.Labels[label] != value {
			o.t.Errorf("%s has %s=%q, want %q", name, label, alert.Labels[label], value)
		}
	}
	text := alert.Annotations["summary"] + "\n" + alert.Annotations["description"]
	for _, word := range want.words {
		if !strings.Contains(text, word) {
			o.t.Errorf("%s does not say %q", name, word)
		}
	}
}

// drill is a daemon whose rules run faster than life.
type drill struct {
	*onCall
	daemon *server
}

// startDrill returns after ten healthy minutes, by the rules' clock, in which nobody was told anything.
func startDrill(t *testing.T, speedup int, config string) drill {
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", config))
	// A gateway's first requests are slow, and no rule should take that for the usual.
	daemon.awaitMetric(10, "llmload_requests_total", "target=gateway", "outcome=success")
	// A busy test machine must count neither as llmload's lateness nor as a regression.
	lenient := []string{"--threshold.schedule-delay=900ms", "--threshold.regression=3", "--threshold.slow-replica=3"}
	d := drill{startOnCall(t, speedup, lenient, daemon), daemon}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("\n" + strings.Join(figures.FindAllString(daemon.must(http.MethodGet, "/metrics"), -1), "\n"))
		}
	})
	d.wantQuietFor(10 * time.Minute)
	if failed := daemon.scrape().sum("llmload_errors_total"); failed > 0 {
		t.Fatalf("%v requests failed before any fault", failed)
	}
	return d
}

// alone is the targets of a config with only a gateway. more has further keys of it.
func alone(gateway *server, more string) string {
	return fmt.Sprintf("targets:\n  - {name: gateway, url: %q, %s}", gateway.url, more)
}

// paired adds the target "direct", which probes the gateway's backends.
func paired(t *testing.T, gateway *server, more string, backends []*backend) string {
	return alone(gateway, "backends: direct, "+more) +
		fmt.Sprintf("\n  - {name: direct, url: %q, discovery: %s}", backends[0].url, backendDiscovery(t, backends))
}

// chatAt is the rest of a config: short requests, under an SLO that only a fault can miss.
func chatAt(rate float64) string {
	return fmt.Sprintf(`
profiles:
  - name: chat
    load: {type: constant, rate: %v, max_in_flight: 100}
    dataset: {prompt_tokens: 32, output_tokens: 4}
slos: [{name: interactive, ttft: 2s}]`, rate)
}

// wantPhases checks that the gateway's TTFT is split into just these parts, and returns the share that they make up.
func (d drill) wantPhases(want ...string) (share float64) {
	d.t.Helper()
	const mean = `sum by (phase) (llmload_%[1]s_seconds_sum{target="gateway"})
		/ (sum by (phase) (llmload_%[1]s_seconds_count{target="gateway"}) > 0)`
	ttft := float64(d.await(fmt.Sprintf(mean, "time_to_first_token"))[0].Value)
	var got []string
	for _, phase := range d.await(fmt.Sprintf(mean, "phase")) {
		d.t.Logf("%s is %.2f ms of a TTFT of %.2f ms", phase.Metric["phase"], 1e3*phase.Value, 1e3*ttft)
		got = append(got, string(phase.Metric["phase"]))
		share += float64(phase.Value) / ttft
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		d.t.Errorf("the phases are %v, want %v", got, want)
	}
	return share
}

// wantWholePhases is for a server whose timings leave nothing of the TTFT untold.
func (d drill) wantWholePhases(want ...string) {
	d.t.Helper()
	if share := d.wantPhases(want...); math.Abs(share-1) > 0.25 {
		d.t.Errorf("the phases add up to %.2f times the TTFT", share)
	}
}
