package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/catalog"
)

// testdata/released has a folder for each release, named by its commit. scripts/check-api guards the Go names.
func forEachRelease(t *testing.T, check func(release string)) {
	releases, _ := filepath.Glob("testdata/released/*")
	if len(releases) == 0 {
		t.Fatal("there is no release to compare with")
	}
	for _, release := range releases {
		check(release)
	}
}

// wantReleased lets a name go only if the changelog has it.
func wantReleased(t *testing.T, list string, remains func(name string) bool) {
	changelog := readText(t, "../../CHANGELOG.md")
	forEachRelease(t, func(release string) {
		for name := range strings.Lines(readText(t, filepath.Join(release, list))) {
			name = strings.TrimSpace(name)
			row := "| `" + name + "` is gone"
			if series, label, found := strings.Cut(name, " "); found && list == "series.txt" {
				row = "| `" + series + "` has no `" + label + "` label"
			}
			if !remains(name) && !strings.Contains(changelog, row) {
				t.Errorf("%s: %s is gone, and the changelog has no row that says so", list, name)
			}
		}
	})
}

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestReleasedFlagsRemain(t *testing.T) {
	app, _, _ := newApp()
	wantReleased(t, "flags.txt", func(name string) bool {
		command, flag, _ := strings.Cut(name, " --")
		clause, flag := app.GetCommand(command), strings.TrimPrefix(flag, "no-")
		return clause != nil && (clause.GetFlag(flag) != nil || app.GetFlag(flag) != nil)
	})
}

func TestReleasedRulesAndDashboardsRemain(t *testing.T) {
	_, rules := runLLMLoad(t, "rules")
	wantReleased(t, "rules.txt", func(name string) bool {
		return strings.Contains(rules, "alert: "+name+"\n") || strings.Contains(rules, "record: "+name+"\n")
	})
	dir := t.TempDir()
	runLLMLoad(t, "dashboards", "--output="+dir)
	wantReleased(t, "dashboards.txt", func(uid string) bool {
		return strings.Contains(readText(t, filepath.Join(dir, uid+".json")), `"uid": "`+uid+`"`)
	})
}

func TestReleasedSeriesRemain(t *testing.T) {
	declared := make(map[string]bool)
	for _, metric := range catalog.All() {
		suffixes := []string{""}
		if metric.Type == catalog.Histogram {
			suffixes, declared[metric.Name+"_bucket le"] = []string{"_bucket", "_sum", "_count"}, true
		}
		for _, suffix := range suffixes {
			for _, label := range append([]string{""}, metric.Labels...) {
				declared[strings.TrimSpace(metric.Name+suffix+" "+label)] = true
			}
		}
	}
	declared["llmload_replica_info version"] = true // a label that discovery gave
	wantReleased(t, "series.txt", func(name string) bool { return declared[name] })
}

func TestReleasedConfigsLoad(t *testing.T) {
	forEachRelease(t, func(release string) {
		configs, _ := filepath.Glob(release + "/configs/*.yml")
		if len(configs) == 0 {
			t.Errorf("%s has no configs", release)
		}
		for _, config := range configs {
			wantRun(t, 0, []string{"check", "--config.file=" + config}, "is valid")
		}
	})
}

func TestReleasedReportsOpenWhole(t *testing.T) {
	forEachRelease(t, func(release string) {
		path := filepath.Join(release, "report", "summary.json")
		wantRun(t, 0, []string{"compare", path, path}, "TTFT")
		opened, err := report.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		var stored, kept any
		written, _ := json.Marshal(opened)
		if err := errors.Join(json.Unmarshal([]byte(readText(t, path)), &stored), json.Unmarshal(written, &kept)); err != nil {
			t.Fatal(err)
		}
		wantKept(t, path, stored, kept)
	})
}

func wantKept(t *testing.T, at string, stored, kept any) {
	switch stored := stored.(type) {
	case map[string]any:
		kept, _ := kept.(map[string]any)
		for key, value := range stored {
			wantKept(t, at+"."+key, value, kept[key])
		}
	case []any:
		kept, _ := kept.([]any)
		for i, value := range stored {
			wantKept(t, at+"[]", value, append(kept, make([]any, len(stored))...)[i])
		}
	default:
		if stored != kept {
			t.Errorf("%s was %v, and opens as %v", at, stored, kept)
		}
	}
}

func TestReleasedFingerprintsOpen(t *testing.T) {
	references, _ := filepath.Glob("testdata/released/*/fingerprint.json")
	if len(references) == 0 {
		t.Error("no release has a fingerprint")
	}
	for _, reference := range references {
		if _, err := datasets.Load(t.Context(), datasets.Config{Type: datasets.TypeFingerprint, Reference: reference}); err != nil {
			t.Error(err)
		}
	}
}
