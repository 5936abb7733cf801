//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
)

const composeFile = "--file=../deploy/compose/compose.yaml"

type composeService struct {
	Command []string
	Build   struct{ Context, Dockerfile string }
	Ports   []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct{ Type, Source, Target string }
}

func composeServices(t *testing.T) map[string]composeService {
	var project struct{ Services map[string]composeService }
	resolved := mustRun(t, tool(t, "docker-compose"), composeFile, "config", "--format=json")
	if err := json.Unmarshal([]byte(resolved), &project); err != nil || len(project.Services) != 4 {
		t.Fatalf("%v in %s", err, resolved)
	}
	return project.Services
}

func TestComposeFile(t *testing.T) {
	t.Parallel()
	services := composeServices(t)
	build := services["llmload"].Build
	needed := []string{filepath.Join(build.Context, build.Dockerfile)}
	for name, service := range services {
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
	mustRun(t, tool(t, "amtool"), "check-config", "../deploy/compose/alertmanager.yml")

	rules, _ := filepath.Abs("../alerts/llmload.rules.yml")
	mounted := strings.Replace(readFile(t, "../deploy/compose/prometheus.yml"), "llmload.rules.yml", rules, 1)
	mustRun(t, tool(t, "promtool"), "check", "config", writeFile(t, "prometheus.yml", mounted))
	if kept, read := retentionOf(t, services["prometheus"]), longestLookBack(t); kept <= read {
		t.Errorf("Prometheus keeps %s, but the rules and dashboards read %s", kept, read)
	}
}

// retentionOf starts Prometheus with the service's flags, and asks how long it keeps samples.
func retentionOf(t *testing.T, service composeService) model.Duration {
	mounts := strings.NewReplacer(
		"=/etc/prometheus/prometheus.yml", "="+writeFile(t, "prometheus.yml", ""), "=/prometheus", "="+t.TempDir())
	address := freeAddress(t)
	cmd := exec.Command(tool(t, "prometheus"), "--web.listen-address="+address)
	for _, flag := range service.Command {
		cmd.Args = append(cmd.Args, mounts.Replace(flag))
	}
	var runtime struct {
		Data struct{ StorageRetention model.Duration }
	}
	answer := startServer(t, cmd, address, "/-/ready").must(http.MethodGet, "/api/v1/status/runtimeinfo")
	if err := json.Unmarshal([]byte(answer), &runtime); err != nil {
		t.Fatal(err)
	}
	return runtime.Data.StorageRetention
}

// longestLookBack is the longest range or offset in the rules and the dashboards.
func longestLookBack(t *testing.T) model.Duration {
	files, _ := filepath.Glob("../dashboards/*.json")
	span := regexp.MustCompile(`(?:\[|offset )((?:\d+[smhdwy])+)\b`)
	var spans []model.Duration
	for _, file := range append(files, "../alerts/llmload.rules.yml") {
		for _, match := range span.FindAllStringSubmatch(readFile(t, file), -1) {
			length, err := model.ParseDuration(match[1])
			if err != nil {
				t.Fatal(err)
			}
			spans = append(spans, length)
		}
	}
	return slices.Max(spans)
}

// runComposeService has Compose itself start its llmload service, with podman in the place of Docker's engine.
func runComposeService(t *testing.T, image string) {
	removeContainersAtEnd(t)
	socket := "unix:///run/compose-test.sock"
	startProcess(t, exec.Command(tool(t, "podman"), "system", "service", "--time=0", socket)).awaitReady(func() error {
		_, err := os.Stat(strings.TrimPrefix(socket, "unix://"))
		return err
	})
	t.Setenv("DOCKER_HOST", socket)
	// This is the name that Compose gives what it builds.
	podman(t, "tag", image, "llmload-llmload")
	compose := tool(t, "docker-compose")

	up := exec.Command(compose, composeFile, "up", "--no-build", "--pull=never", "llmload")
	startServer(t, up, "127.0.0.1:9877", "/-/ready").awaitMetric(1, "llmload_requests_total", "outcome=success")
	const container = "llmload-llmload-1"
	wantConfined(t, container)
	// Unlike Docker, podman adds a /tmp of its own to a read-only root that has none.
	mounts := inspect(t, container, "{{range .Mounts}}{{.Name}}:{{.Destination}}{{end}}")
	if mounts != "llmload_llmload:/tmp" {
		t.Errorf("the service mounts %q", mounts)
	}
	mustRun(t, compose, composeFile, "stop", "llmload")
	wantCleanExit(t, container)
}
