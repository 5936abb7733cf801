package deploy

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/llmload/llmload/alerts"
)

func contents(t *testing.T, pattern string) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	byName := make(map[string]string)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		byName[filepath.Base(path)] = string(content)
	}
	return byName
}

func TestTheChartsCopiesMatchTheirSources(t *testing.T) {
	for source, copied := range map[string]string{
		"../alerts/llmload.rules.yml": "helm/llmload/files/*.rules.yml",
		"compose/alertmanager.yml":    "helm/llmload/files/alertmanager.yml",
		"compose/llmload.tmpl":        "helm/llmload/files/llmload.tmpl",
		"../dashboards/*.json":        "helm/llmload/files/dashboards/*",
	} {
		if !maps.Equal(contents(t, source), contents(t, copied)) {
			t.Errorf("%s differs from %s; run go generate ./deploy", copied, source)
		}
	}
}

func TestAlertmanagersConfigIsCurrent(t *testing.T) {
	if want, _ := alerts.Alertmanager(alerts.DefaultOptions()); contents(t, "compose/alertmanager.yml")["alertmanager.yml"] != string(want) {
		t.Error("it is not what the builder gives; run `make generate`")
	}
}

func TestTheNotificationTemplateIsCurrent(t *testing.T) {
	want, _ := alerts.NotificationTemplate()
	if contents(t, "compose/llmload.tmpl")["llmload.tmpl"] != string(want) {
		t.Error("it is not what the builder gives; run `make generate`")
	}
}
