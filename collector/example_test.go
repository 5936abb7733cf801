package collector_test

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
)

func Example() {
	traffic := collector.New(collector.HistogramConfig{Classic: true})
	registry := prometheus.NewRegistry()
	registry.MustRegister(traffic)

	// An engine with traffic as its Options.Observer does this.
	traffic.Open(loadgen.Flow{Target: "local", Profile: "chat", Model: "m"}).Sent(0)

	families, _ := registry.Gather()
	for _, family := range families {
		if family.GetName() == "llmload_requests_in_flight" {
			fmt.Println(family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	// Output: 1
}
