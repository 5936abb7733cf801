//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

const (
	podIndex = "1"
	// These are on a bridge inside the test's own network.
	podSubnet, nodeIP, podIP = "192.0.2.0/24", "192.0.2.1", "192.0.2.2"
)

// runChartsPod has podman play the second of the chart's two pods, which needs its mounts to get a success.
func runChartsPod(t *testing.T, archive, repository string) {
	removeContainersAtEnd(t)
	guarded := startGuardedServer(t, nodeIP)
	values := writeFile(t, "values.yaml", fmt.Sprintf(`
image: {repository: %q}
shards: 2
secrets: [llama]
env: [{name: HF_ENDPOINT, value: %q}]
config: %s`, repository, guarded, guardedConfig("llama", guarded, "api_key_file: /etc/llmload-secrets/llama/key")))
	render := func(template string) string {
		return mustRun(t, tool(t, "helm"), "template", "llmload", filepath.Join(archive, "deploy/helm/llmload"),
			"--values="+values, "--show-only=templates/"+template)
	}
	statefulSet := render("statefulset.yaml")
	secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: llama}, data: {key: %s}}\n", encodedKey)
	objects := secret + render("configmap.yaml") + "---\n" + podOf(t, statefulSet)
	podman(t, "network", "create", "--subnet="+podSubnet, "--gateway="+nodeIP, "pods")
	podman(t, "kube", "play", "--network=pods", "--ip="+podIP, writeFile(t, "pod.yaml", objects))

	const container = "llmload-1-llmload"
	pod := startServer(t, exec.Command(tool(t, "podman"), "logs", "--follow", container), podIP+":9877", "/-/ready")
	pod.awaitMetric(1, "llmload_requests_total", "outcome=success")
	for _, probe := range probeURLs(t, statefulSet) {
		if _, err := fetch(http.MethodGet, probe); err != nil {
			t.Error(err)
		}
	}
	wantConfined(t, container)
	process := "/proc/" + inspect(t, container, "{{.State.Pid}}")
	if !strings.Contains(readFile(t, process+"/environ"), "SHARD_INDEX="+podIndex+"\x00") {
		t.Error("the pod's label did not become SHARD_INDEX")
	}
	args := readFile(t, process+"/cmdline")
	if !strings.Contains(args, "--shard.index="+podIndex+"\x00--shard.count=2\x00") {
		t.Errorf("the pod is not the second of two shards: %q", args)
	}
	podman(t, "pod", "stop", "--time=100", "llmload-1")
	wantCleanExit(t, container)
}

// podOf does what podman leaves to Kubernetes: it makes a pod of a StatefulSet, and expands $(SHARD_INDEX).
func podOf(t *testing.T, statefulSet string) string {
	var set struct {
		Spec struct {
			Template struct {
				Metadata struct{ Labels map[string]string }
				Spec     map[string]any
			}
		}
	}
	if err := yaml.Load([]byte(statefulSet), &set); err != nil {
		t.Fatal(err)
	}
	template := set.Spec.Template
	template.Metadata.Labels["apps.kubernetes.io/pod-index"] = podIndex
	pod, err := yaml.Dump(map[string]any{
		"apiVersion": "v1",
		"kind":       "Pod",
		"metadata":   map[string]any{"name": "llmload-" + podIndex, "labels": template.Metadata.Labels},
		"spec":       template.Spec,
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(pod), "$(SHARD_INDEX)", podIndex)
}

// probeURLs are what a kubelet would ask for. podman would look for curl in the image.
func probeURLs(t *testing.T, statefulSet string) (urls []string) {
	type probe struct {
		Get struct{ Path, Port string } `yaml:"httpGet"`
	}
	var set struct {
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Startup   probe `yaml:"startupProbe"`
						Readiness probe `yaml:"readinessProbe"`
						Liveness  probe `yaml:"livenessProbe"`
						Ports     []struct {
							Name   string
							Number int `yaml:"containerPort"`
						}
					}
				}
			}
		}
	}
	if err := yaml.Load([]byte(statefulSet), &set); err != nil {
		t.Fatal(err)
	}
	container := set.Spec.Template.Spec.Containers[0]
	ports := make(map[string]int)
	for _, port := range container.Ports {
		ports[port.Name] = port.Number
	}
	for _, p := range []probe{container.Startup, container.Readiness, container.Liveness} {
		urls = append(urls, fmt.Sprintf("http://%s:%d%s", podIP, ports[p.Get.Port], p.Get.Path))
	}
	return urls
}
