//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readDeployFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestComposeFile(t *testing.T) {
	t.Parallel()
	var project struct {
		Services map[string]struct {
			Command []string
			Build   struct{ Context, Dockerfile string }
			Ports   []struct {
				HostIP string `json:"host_ip"`
			}
			Volumes []struct{ Type, Source string }
		}
	}
	resolved := mustRun(t, tool(t, "docker-compose"), "--file=../deploy/compose/compose.yaml", "config", "--format=json")
	if err := json.Unmarshal([]byte(resolved), &project); err != nil || len(project.Services) != 4 {
		t.Fatalf("%v in %s", err, resolved)
	}
	demo := project.Services["llmload"]
	needed := []string{filepath.Join(demo.Build.Context, demo.Build.Dockerfile)}
	for name, service := range project.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is open beyond loopback", name)
			}
		}
		for _, volume := range service.Volumes {
			if volume.Type == "bind" {
				needed = append(needed, volume.Source)
			}
		}
	}
	for _, path := range needed {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}

	rules, _ := filepath.Abs("../alerts/llmload.rules.yml")
	mounted := strings.Replace(readDeployFile(t, "compose/prometheus.yml"), "llmload.rules.yml", rules, 1)
	mustRun(t, tool(t, "promtool"), "check", "config", writeFile(t, "prometheus.yml", mounted))
	mustRun(t, tool(t, "amtool"), "check-config", "../deploy/compose/alertmanager.yml")
	startLLMLoad(t, demo.Command[0]).awaitMetric(1, "llmload_requests_total", "outcome=success")
}

func TestSystemdUnit(t *testing.T) {
	t.Parallel()
	unit := writeFile(t, "llmload.service", strings.ReplaceAll(readDeployFile(t, "systemd/llmload.service"), "/usr/local/bin/llmload", llmload))
	// It only warns of a key that it doesn't know.
	if result := runProgram(t, tool(t, "systemd-analyze"), "verify", unit); result.code != 0 || strings.Contains(result.stderr, "llmload.service") {
		t.Errorf("exit code %d: %s", result.code, result.stderr)
	}
	// The threshold is in tenths: an exposure of 1.5 out of 10.
	mustRun(t, tool(t, "systemd-analyze"), "security", "--offline=true", "--threshold=15", unit)
}
