package simulator

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	vm "github.com/VictoriaMetrics/metrics"
)

// page is one server's /metrics. Its library is not Prometheus's, with which llmload reads such pages:
// a mistake made on both sides would cancel.
type page struct {
	families []family
}

// family has a set of its own, so that its HELP and TYPE lines can go before its samples. The
// library's own lines have no help text, and their switch is one for the whole process.
type family struct {
	name string
	kind string
	help string
	set  *vm.Set
}

func (p *page) add(name, kind, help string) family {
	added := family{name: name, kind: kind, help: help, set: vm.NewSet()}
	p.families = append(p.families, added)
	return added
}

func (p *page) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	var text bytes.Buffer
	for _, f := range p.families {
		fmt.Fprintf(&text, "# HELP %s %s\n", f.name, f.help)
		fmt.Fprintf(&text, "# TYPE %s %s\n", f.name, f.kind)
		f.set.WritePrometheus(&text)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = text.WriteTo(w) // A client that has left needs no answer.
}

func (f family) gauge(read func() float64, labels ...string) {
	f.set.NewGauge(f.series(labels), read)
}

func (f family) counter(labels ...string) *vm.Counter {
	return f.set.NewCounter(f.series(labels))
}

func (f family) histogram(edges []float64, labels ...string) *vm.PrometheusHistogram {
	return f.set.NewPrometheusHistogramExt(f.series(labels), edges)
}

func (f family) series(labels []string) string {
	if len(labels) == 0 {
		return f.name
	}
	return f.name + "{" + strings.Join(labels, ",") + "}"
}

// labelEscapes are the only three that the text format has, so %q won't do.
var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func label(name, value string) string {
	return name + `="` + labelEscapes.Replace(strings.ToValidUTF8(value, "?")) + `"`
}
