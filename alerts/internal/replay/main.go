// Replay passes a recording of a canary through the collector and the latency rules at their defaults,
// and prints a JSON line each time an alert starts to fire. docs/regressions.md has the format of its input.
package main

import (
	"cmp"
	"encoding/json"
	"io"
	"log"
	"os"
	"slices"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/llmload/llmload/alerts"
	"github.com/llmload/llmload/alerts/internal/ruler"
)

// judged are the alerts that a recording has the figures for.
var judged = []string{
	"LLMLoadLatencyRegression",
	"LLMLoadLatencyCreep",
	"LLMLoadBusier",
	"LLMLoadReplicaSlow",
	"LLMLoadStreamsStuttering",
}

type firing struct {
	At     float64           `json:"at"`
	Until  float64           `json:"until"`
	Alert  string            `json:"alert"`
	Labels map[string]string `json:"labels"`
}

func main() {
	log.SetFlags(0)
	all, err := replay(os.Stdin)
	for _, alert := range all {
		err = cmp.Or(err, json.NewEncoder(os.Stdout).Encode(alert))
	}
	if err != nil {
		log.Fatal("replay: ", err)
	}
}

func replay(lines io.Reader) ([]firing, error) {
	text, err := alerts.RuleFile(alerts.DefaultOptions())
	if err != nil {
		return nil, err
	}
	rules, err := ruler.Load(text)
	if err != nil {
		return nil, err
	}
	rules = ruler.NeededFor(rules, judged...)
	d := newDaemon(rules)
	if err := play(lines, d); err != nil {
		return nil, err
	}
	outcome, err := ruler.Run(rules, d.store, d.began, d.scraped)
	if err != nil {
		return nil, err
	}
	var all []firing
	for _, e := range outcome.Firing {
		all = append(all, firing{
			At:     e.From.Seconds(),
			Until:  e.To.Seconds(),
			Alert:  e.Rule.Alert,
			Labels: labels.NewBuilder(e.Labels).Del("severity").Labels().Map(),
		})
	}
	slices.SortStableFunc(all, func(a, b firing) int { return cmp.Compare(a.At, b.At) })
	return all, nil
}
