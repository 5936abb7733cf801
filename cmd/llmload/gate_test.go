package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/llmload/llmload/loadgen/simulator"
)

func TestGateReadsTheRepliesOfAProfileThatHasNoChecks(t *testing.T) {
	const config = `
targets: [{name: a, url: "http://127.0.0.1:1"}]
profiles: [{name: chat, load: {rate: 1}, dataset: {prompt_tokens: 32, output_tokens: 8}}]`
	file := filepath.Join(t.TempDir(), "llmload.yml")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRun(t, exitMissed, []string{
		"gate", "--config.file=" + file, "--rate=100",
		"--baseline=" + simulated(t, simulator.Healthy), "--candidate=" + simulated(t, simulator.Corrupt),
	}, `the candidate is worse in "chat: fails degenerate"`)
}
