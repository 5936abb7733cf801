package loadgen

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/config"
)

type hashEdit func(*config.Target, *config.Profile)

func hashAfter(t *testing.T, edit hashEdit) (hash string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.wanted.Targets[0].Model = "m"
		r.profile().SetDefaults()
		edit(&r.wanted.Targets[0], r.profile())
		r.commit()
		time.Sleep(time.Second)
		hash = r.opened()[0].Hash
	})
	return hash
}

// A new value here makes every user's alerts learn afresh, so it needs a line in the changelog.
const defaultHash = "b944adf9ba5aecf0"

func TestTheHashOutlastsEditsThatLeaveTheWorkAlone(t *testing.T) {
	for name, edit := range map[string]hashEdit{
		"none":    func(*config.Target, *config.Profile) {},
		"rate":    func(_ *config.Target, p *config.Profile) { p.Load.Rate = 9 },
		"timeout": func(_ *config.Target, p *config.Profile) { p.Request.Timeout = time.Hour },
		"field":   func(to *config.Target, _ *config.Profile) { to.MaxTokensField = "max_completion_tokens" },
		"weights": func(to *config.Target, _ *config.Profile) { to.Model, to.Models = "", map[string]float64{"m": 2} },
		"defaults spelt out": func(_ *config.Target, p *config.Profile) {
			p.Dataset.Type, p.Dataset.Turns = datasets.TypeSynthetic, 1
			p.Dataset.PromptTokens = datasets.Length{Distribution: "fixed", Mean: 256}
			p.Request.ExtraBody = map[string]any{}
		},
	} {
		if got := hashAfter(t, edit); got != defaultHash {
			t.Errorf("%s: the hash is %s, want %s", name, got, defaultHash)
		}
	}
}

func TestTheHashChangesWithTheWork(t *testing.T) {
	for name, edit := range map[string]hashEdit{
		"baseline": func(to *config.Target, _ *config.Profile) { to.Baseline = "new" },
		"model":    func(to *config.Target, _ *config.Profile) { to.Model = "other" },
		"api":      func(to *config.Target, _ *config.Profile) { to.API = "completions" },
		"prompt":   func(_ *config.Target, p *config.Profile) { p.Dataset.PromptTokens.Mean = 9 },
		"output":   func(_ *config.Target, p *config.Profile) { p.Dataset.OutputTokens.Mean = 9 },
		"body":     func(_ *config.Target, p *config.Profile) { p.Request.ExtraBody = map[string]any{"top_k": 2} },
	} {
		if hashAfter(t, edit) == defaultHash {
			t.Errorf("%s: the hash is unchanged", name)
		}
	}
}

func TestAFileIsHashedByItsRows(t *testing.T) {
	hashOfFile := func(text string) string {
		path := filepath.Join(t.TempDir(), "prompts.txt")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return hashAfter(t, func(_ *config.Target, p *config.Profile) { p.Dataset.Path = path })
	}
	first, moved, edited := hashOfFile("a\nb\nc\nd\n"), hashOfFile("a\nb\nc\nd\n"), hashOfFile("a\nb\nc\ne\n")
	if first != moved || first == edited {
		t.Errorf("the hash is %s, %s once moved, and %s once edited", first, moved, edited)
	}
}
