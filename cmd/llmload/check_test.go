package main

import (
	"strings"
	"testing"
)

func TestCheckGivesEachModelsCostAndHowSoonItPages(t *testing.T) {
	_, said := runLLMLoad(t, "check", "--config.file="+saveConfig(t, `
targets:
  - {name: one, url: 'localhost:1', model: m, prices: {prompt: 1, output: 10}}
  - name: split
    url: localhost:1
    models: {large: 1, small: 1}
    prices: {prompt: 0.1, output: 1, models: {large: {prompt: 10, output: 100}}}
    budget: {cost_per_month: 20}
  - {name: listed, url: 'localhost:1', prices: {models: {known: {output: 10}}}}
profiles:
  - {load: {every: 15m}, dataset: {prompt_tokens: 1000, output_tokens: 100}}`))
	for _, row := range []string{
		"one m 5.76 18m",
		"split large 28.80 35m, or later: the budget skips sends",
		"split small 0.29 35m",
		"listed (as listed) - 18m",
		"listed known 2.88 18m",
	} {
		if !strings.Contains(strings.Join(strings.Fields(said), " "), row) {
			t.Errorf("no row says %q:\n%s", row, said)
		}
	}
}
