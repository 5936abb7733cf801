package alerts

import (
	"bytes"
	"os"
	"testing"
)

func TestCommittedFilesAreCurrent(t *testing.T) {
	for name, native := range map[string]bool{"llmload.rules.yml": false, "llmload-native.rules.yml": true} {
		loadRules(t, optionsFor(native))
		want, _ := RuleFile(optionsFor(native))
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is not what the builders give (%v); run `make generate`", name, err)
		}
	}
}
