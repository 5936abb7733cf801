package alerts

import (
	"testing"
	"time"

	"github.com/llmload/llmload/alerts/internal/ruler"
)

func loadRules(t testing.TB, o Options) []ruler.Rule {
	t.Helper()
	text, err := RuleFile(o)
	if err != nil {
		t.Fatal(err)
	}
	rules, err := ruler.Load(text)
	if err != nil {
		t.Fatalf("Prometheus refuses the rules: %v", err)
	}
	return rules
}

func optionsFor(native bool) Options {
	o := DefaultOptions()
	o.NativeHistograms = native
	return o
}

func runRules(t testing.TB, rules []ruler.Rule, s *ruler.Store, end time.Duration) *ruler.Outcome {
	t.Helper()
	outcome, err := ruler.Run(rules, s, 0, end)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}
