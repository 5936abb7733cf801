//go:build e2e

package e2e

import (
	"regexp"
	"testing"
)

func TestGateOnLlamaCpp(t *testing.T) {
	config := writeFile(t, "gate.yml", `
targets: [{name: tiny, url: "http://127.0.0.1:1", model: tiny}]
profiles:
  - {name: short, load: {rate: 1}, dataset: {prompt_tokens: 16, output_tokens: 8}}
  - {name: long, load: {rate: 1}, dataset: {prompt_tokens: 300, output_tokens: 8}}`)
	// Each of a cramped server's four slots has room for the short prompts only.
	roomy, twin, cramped := startLlamaCpp(t).url, startLlamaCpp(t).url, startLlamaCpp(t, "--ctx-size", "1024").url
	for name, test := range map[string]struct {
		baseline, candidate string
		code                int
		says                string
	}{
		"the same":                {roomy, twin, 0, "The candidate is no worse"},
		"less context":            {roomy, cramped, 3, `worse in .*failures`},
		"too little context each": {cramped, cramped, 1, `"long: .*nothing to compare.*400`},
		"no baseline":             {"http://" + freeAddress(t), roomy, 1, "nothing to compare.*the baseline failed"},
	} {
		t.Run(name, func(t *testing.T) {
			run := runProgram(t, llmload, "gate", "--config.file="+config, "--margin=50%", "--rate=10",
				"--max-duration=2m", "--baseline="+test.baseline, "--candidate="+test.candidate)
			said := run.stdout + run.stderr
			if run.code != test.code || !regexp.MustCompile(test.says).MatchString(said) {
				t.Errorf("exit %d, want %d and %q:\n%s", run.code, test.code, test.says, said)
			}
		})
	}
}
