//go:build e2e

package e2e

import (
	"regexp"
	"testing"
)

func TestGateOnLlamaCpp(t *testing.T) {
	// With four slots, a cramped server has room for the questions, and refuses the synthetic prompts.
	roomy, cramped := startLlamaCpp(t), startLlamaCpp(t, "--ctx-size", "4096")
	for name, test := range map[string]struct {
		baseline, candidate string
		code                int
		says                string
	}{
		"the same":                {roomy.url, startLlamaCpp(t).url, 0, "The candidate is no worse"},
		"less context":            {roomy.url, cramped.url, 3, `(?m)failures.*%  +worse$`},
		"too little context each": {cramped.url, cramped.url, 1, "nothing to compare.*exceeds the available context"},
		"no baseline":             {"http://" + freeAddress(t), roomy.url, 1, "nothing to compare.*the baseline failed"},
	} {
		run := runProgram(t, llmload, "gate", "--baseline="+test.baseline, "--candidate="+test.candidate,
			"--prompt-tokens=1200", "--output-tokens=16", "--margin=50%", "--rate=8", "--max-duration=3m")
		t.Log(name, run.code, run.stdout, run.stderr)
		if said := run.stdout + run.stderr; run.code != test.code || !regexp.MustCompile(test.says).MatchString(said) {
			t.Errorf("%s: exit %d, want %d and %q:\n%s", name, run.code, test.code, test.says, said)
		}
	}
}
