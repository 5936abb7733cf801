package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRulesAndDashboardsPrintTheCommittedFiles(t *testing.T) {
	for args, path := range map[string]string{
		"rules":                                  "alerts/llmload.rules.yml",
		"rules --histograms=native":              "alerts/llmload-native.rules.yml",
		"dashboards slo":                         "dashboards/llmload-slo.json",
		"dashboards latency --histograms=native": "dashboards/native/llmload-latency.json",
	} {
		want, err := os.ReadFile(filepath.Join("../..", path))
		if code, got := runLLMLoad(t, strings.Fields(args)...); err != nil || code != 0 || got != string(want) {
			t.Errorf("%s: exit %d, and not the text of %s (%v)", args, code, path, err)
		}
	}
}

func TestRulesFlagsReachTheRules(t *testing.T) {
	for flags, want := range map[string]string{
		`--selector=job="canary"`:               `llmload_target_replicas{job="canary"}`,
		"--keep-label=team":                     "by (target, team",
		"--speedup=30":                          "interval: 500ms",
		"--runbook-url=https://example.com/run": "https://example.com/run#llmloadtargetdown",
		"--threshold.min-missed=77":             ">= 77",
		"--threshold.regression=0.3":            "* 0 + 0.3\n",
		"--threshold.creep=0.77":                "* 0 + 0.77",
		"--threshold.slow-replica=0.77":         "> 0.77",
		"--threshold.errors=0.77":               "> 0.77",
		"--threshold.check-failures=0.77":       "> 0.77",
		"--threshold.skipped=0.77":              "> 0.77",
		"--threshold.cached=0.77":               "> 0.77",
		"--threshold.kv-cache=0.77":             "> 0.77",
		"--threshold.waiting=77":                "> 77",
		"--threshold.gap=770ms":                 "> 0.77",
		"--threshold.schedule-delay=770ms":      "> 0.77",

		"--format=prometheusrule --namespace=ops --label=release=kps": "  namespace: ops\n  labels:\n    release: kps\n",
	} {
		if code, got := runLLMLoad(t, strings.Fields("rules "+flags)...); code != 0 || !strings.Contains(got, want) {
			t.Errorf("%s: exit %d, and no %q in\n%.300s", flags, code, want, got)
		}
	}
}

func TestBadRulesFlagsLeaveTheOutputAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rules.yml")
	if code, said := runLLMLoad(t, "rules", "--output", path); code != 0 || said != "" {
		t.Fatalf("exit %d: %.300s", code, said)
	}
	wantRun(t, exitUsage, []string{"rules", "--output", path, "--selector=job=llmload"}, "--selector: cannot read")
	wantRun(t, exitUsage, []string{"rules", "--output", path, "--namespace=ops"}, "--format=prometheusrule")
	if text, _ := os.ReadFile(path); !strings.Contains(string(text), "LLMLoadTargetDown") {
		t.Error("the file was spoilt")
	}
}

func TestDashboardsFillAFolder(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "folder")
	code, said := runLLMLoad(t, "dashboards", "--output", folder)
	if files, _ := filepath.Glob(filepath.Join(folder, "llmload-*.json")); code != 0 || len(files) != 3 {
		t.Errorf("exit %d, with %v: %.300s", code, files, said)
	}
}
