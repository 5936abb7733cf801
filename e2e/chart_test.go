//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

const chartFolder = "../deploy/helm/llmload"

// The API server refuses endpoints on loopback, so the test adds documentation addresses, and the
// last relabelling rule turns each into loopback before anything is dialled.
const chartValues = `
image: {repository: registry.example.com/llmload}
alertmanagerConfig: {pages: {webhookConfigs: [{url: "http://127.0.0.1:1"}]}}
config:
  targets:
    - {name: llama, url: "http://127.0.0.1:1", budget: {tokens_per_hour: 200000000}}
  profiles:
    - {name: default, load: {rate: 4}, dataset: {prompt_tokens: 32, output_tokens: 4}}
discovery:
  llama:
    service: vllm
    port: http
    namespace: inference
    relabelConfigs:
      - {source_labels: [__address__], regex: '.*?(:[0-9]+)?', replacement: 127.0.0.1$1, target_label: __address__}
secrets: [llama]
`

const endpointSlices = "/apis/discovery.k8s.io/v1/namespaces/inference/endpointslices"

func TestChartOnARealAPIServer(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.defineOperatorKind("ServiceMonitor", "v1")
	c.defineOperatorKind("PrometheusRule", "v1")
	c.defineOperatorKind("AlertmanagerConfig", "v1alpha1")
	c.must(http.MethodPost, "/api/v1/namespaces", "metadata: {name: inference}")
	c.must(http.MethodPost, "/api/v1/namespaces", "metadata: {name: canary, labels: {pod-security.kubernetes.io/enforce: restricted}}")
	helm := []string{"upgrade", "--install", "llmload", chartFolder, "--namespace=canary", "--kubeconfig=" + c.kubeconfig, "--values=" + writeFile(t, "values.yaml", chartValues)}
	mustRun(t, tool(t, "helm"), helm...)

	template := chartPodTemplate(c)
	wantRestricted(c, template)
	wantMonitoringObjects(c)
	config := clusterObject[struct{ Data map[string]string }](c, http.MethodGet, "/api/v1/namespaces/canary/configmaps/llmload", "").Data["llmload.yml"]
	configFile := writeFile(t, "llmload.yml", config)
	mustRun(t, llmload, "check", "--config.file="+configFile)

	token := clusterObject[struct{ Status struct{ Token string } }](c, http.MethodPost, "/api/v1/namespaces/canary/serviceaccounts/llmload/token", "spec: {}").Status.Token
	for _, path := range []string{"/api/v1/namespaces/inference/secrets", "/api/v1/namespaces/canary/pods", "/api/v1/pods"} {
		if _, err := c.call(token, http.MethodGet, path, ""); err == nil || !strings.Contains(err.Error(), "403") {
			t.Errorf("the chart's service account asked for %s, and got %v", path, err)
		}
	}
	daemon := startAsPod(c, template, token, configFile)
	wantEndpointsFollowed(c, daemon)

	mustRun(t, tool(t, "helm"), append(helm, "--set=config.histograms.native=false")...)
	if !slices.Equal(chartPodTemplate(c), template) {
		t.Error("a change of config would restart the pods")
	}
	c.must(http.MethodDelete, "/apis/rbac.authorization.k8s.io/v1/namespaces/inference/rolebindings/canary-llmload", "")
	startAsPod(c, template, token, configFile).awaitLog(`level=error .*is forbidden`)
	if failed := daemon.scrape().sum("llmload_discovery_errors_total"); failed > 0 {
		t.Errorf("discovery failed %v times while its watch was open", failed)
	}
	// The last list outlasts the API server, whose loss is told.
	c.api.kill()
	daemon.awaitMetric(1, "llmload_discovery_errors_total", "target=llama")
	daemon.awaitLog(`level=error .*connection refused`)
	const successes = "llmload_requests_total"
	daemon.awaitMetric(daemon.scrape().sum(successes, "outcome=success")+20, successes, "outcome=success", "replica=vllm-b")
}

func chartPodTemplate(c *cluster) json.RawMessage {
	type statefulSet struct {
		Spec struct{ Template json.RawMessage }
	}
	return clusterObject[statefulSet](c, http.MethodGet, "/apis/apps/v1/namespaces/canary/statefulsets/llmload", "").Spec.Template
}

// wantRestricted creates the pod that the controller would: Pod Security only warns of a StatefulSet.
func wantRestricted(c *cluster, template json.RawMessage) {
	const pods = "/api/v1/namespaces/canary/pods?dryRun=All"
	pod := strings.Replace(string(template), `"metadata":{`, `"metadata":{"name":"llmload-0",`, 1)
	c.must(http.MethodPost, pods, pod)
	asRoot := strings.Replace(pod, `"runAsNonRoot":true`, `"runAsNonRoot":false`, 1)
	if _, err := c.call(clusterAdminToken, http.MethodPost, pods, asRoot); err == nil || !strings.Contains(err.Error(), "violates PodSecurity") {
		c.t.Errorf("the namespace is not restricted: a pod that may be root got %v", err)
	}
}

func wantMonitoringObjects(c *cluster) {
	const operator = "/apis/monitoring.coreos.com/v1/namespaces/canary/"
	c.must(http.MethodGet, operator+"servicemonitors/llmload", "")
	rules := clusterObject[struct{ Spec json.RawMessage }](c, http.MethodGet, operator+"prometheusrules/llmload", "").Spec
	if report := mustRun(c.t, tool(c.t, "promtool"), "check", "rules", writeFile(c.t, "rules.yml", string(rules))); strings.Contains(report, " 0 rules") {
		c.t.Error(report)
	}
	if alerts, routed := strings.Count(string(rules), `"alert":`), strings.Count(string(rules), `"namespace":"canary"`); alerts != routed {
		c.t.Errorf("%d of %d alerts have their namespace", routed, alerts)
	}
	routing := c.must(http.MethodGet, "/apis/monitoring.coreos.com/v1alpha1/namespaces/canary/alertmanagerconfigs/llmload", "")
	for _, want := range []string{
		`"groupBy":["target"]`,
		`"sourceMatch":[{"matchType":"=~","name":"alertname","value":"LLMLoad(TargetDown)"}]`,
		`"matchType":"!~"`,
		`"name":"llmload-page","webhookConfigs"`,
	} {
		if !strings.Contains(routing, want) {
			c.t.Errorf("%s is not in %s", want, routing)
		}
	}
	dashboards := clusterObject[struct{ Data map[string]string }](c, http.MethodGet, "/api/v1/namespaces/canary/configmaps/llmload-dashboards", "").Data
	sources, _ := filepath.Glob("../dashboards/*.json")
	for _, path := range sources {
		if source, _ := os.ReadFile(path); dashboards[filepath.Base(path)] != string(source) {
			c.t.Errorf("the ConfigMap differs from %s", path)
		}
	}
}

// startAsPod runs llmload with the container's arguments. A mount namespace of its own puts the
// token where a pod has it.
func startAsPod(c *cluster, template json.RawMessage, token, configFile string) *server {
	var pod struct {
		Spec struct {
			AutomountServiceAccountToken bool
			Containers                   []struct{ Args []string }
		}
	}
	if err := json.Unmarshal(template, &pod); err != nil || !pod.Spec.AutomountServiceAccountToken {
		c.t.Fatalf("the pod would have no token: %v", err)
	}
	const script = `account=/var/run/secrets/kubernetes.io/serviceaccount
		mount -n -t tmpfs tmpfs /var/run; mkdir -p $account; cp "$TOKEN_FILE" $account/token; cp "$CA_FILE" $account/ca.crt; exec "$@"`
	address := freeAddress(c.t)
	cmd := exec.Command(tool(c.t, "unshare"), "--map-root-user", "--mount", "sh", "-ec", script, "sh", llmload)
	kubelet := strings.NewReplacer("$(SHARD_INDEX)", "0", "/etc/llmload/llmload.yml", configFile, "=:9877", "="+address)
	for _, arg := range pod.Spec.Containers[0].Args {
		cmd.Args = append(cmd.Args, kubelet.Replace(arg))
	}
	host, port, _ := net.SplitHostPort(c.address)
	cmd.Env = append(os.Environ(), "KUBERNETES_SERVICE_HOST="+host, "KUBERNETES_SERVICE_PORT="+port, "CA_FILE="+c.caFile, "TOKEN_FILE="+writeFile(c.t, "token", token))
	return startServer(c.t, cmd, address, "/-/ready")
}

// addEndpoint gives a pod a slice of its own, since each server of the test has another port.
func addEndpoint(c *cluster, pod, service, portName, conditions string) {
	_, port, _ := net.SplitHostPort(startSimulator(c.t).address)
	c.must(http.MethodPost, endpointSlices, fmt.Sprintf(`
metadata: {name: %s, labels: {kubernetes.io/service-name: %s}}
addressType: IPv4
ports: [{name: %s, port: %s}]
endpoints: [{addresses: [192.0.2.1], conditions: {%s}, targetRef: {kind: Pod, namespace: inference, name: %[1]s}}]`, pod, service, portName, port, conditions))
}

func wantEndpointsFollowed(c *cluster, daemon *server) {
	addEndpoint(c, "unready", "vllm", "http", "ready: false")
	addEndpoint(c, "terminating", "vllm", "http", "ready: true, terminating: true")
	addEndpoint(c, "other-port", "vllm", "admin", "ready: true")
	addEndpoint(c, "other-service", "web", "http", "ready: true")
	addEndpoint(c, "vllm-a", "vllm", "http", "ready: true")
	addEndpoint(c, "vllm-b", "vllm", "http", "")
	awaitReplicas(daemon, "vllm-a", "vllm-b")
	c.must(http.MethodDelete, endpointSlices+"/vllm-a", "")
	awaitReplicas(daemon, "vllm-b")
	if failed := daemon.scrape().sum("llmload_errors_total"); failed > 0 {
		c.t.Errorf("%v requests failed", failed)
	}
}

func TestChartRefusesBadValues(t *testing.T) {
	t.Parallel()
	values := "--values=" + writeFile(t, "values.yaml", chartValues)
	mustRun(t, tool(t, "helm"), "lint", "--strict", chartFolder, values)
	for change, want := range map[string]string{
		`shards=0`:            "shards",
		`image.repository=""`: "image.repository is required",
		`prometheusRule={"enabled":true,"statusUrl":"llmload.example.com"}`:        "statusUrl must be a whole",
		`prometheusRule={"enabled":true,"statusUrl":"https://example.com/?a=b"}`:   "statusUrl must have no ?query",
		`prometheusRule={"enabled":true,"runbookUrl":"https://example.com/a#b"}`:   "runbookUrl must be a whole",
		`prometheusRule={"enabled":true,"runbookUrl":"https://me:pw@example.com"}`: "runbookUrl must be a whole",
		`shard=2`:                   "shard",
		`discovery.llama.port=8000`: "port",
		`discovery.typo={"service":"a","port":"b"}`: "no target of that name",
		`alertmanagerConfig.receiver={"a":1}`:       "alertmanagerConfig.pages",
		`config.targets=[]`:                         "config.targets is empty",
	} {
		if result := runProgram(t, tool(t, "helm"), "template", chartFolder, values, "--set-json="+change); result.code == 0 || !strings.Contains(result.stderr, want) {
			t.Errorf("%s: exit code %d, %s", change, result.code, result.stderr)
		}
	}
}

// The chart edits rules that are already written, so it is held to what `llmload rules` would write.
func TestChartLinksAlertsWhereItIsTold(t *testing.T) {
	t.Parallel()
	const status, runbook = "https://example.com/$1/{{llmload}}/", "https://wiki.example.com/page?id={{7}}"
	got := annotationsByAlert(t, mustRun(t, tool(t, "helm"), "template", chartFolder,
		"--show-only=templates/prometheusrule.yaml", "--values="+writeFile(t, "values.yaml", chartValues),
		fmt.Sprintf(`--set-json=prometheusRule={"enabled":true,"statusUrl":%q,"runbookUrl":%q}`, status, runbook)))
	want := annotationsByAlert(t, mustRun(t, llmload, "rules", "--format=prometheusrule",
		"--status-url="+status, "--runbook-url="+runbook))

	links := regexp.MustCompile(`https?://\S+`)
	for alert, annotations := range want {
		for name, text := range annotations {
			linked := links.FindAllString(got[alert][name], -1)
			if !slices.Equal(linked, links.FindAllString(text, -1)) {
				t.Errorf("%s: %s links to %q, unlike %q", alert, name, linked, text)
			}
		}
	}
	const link = "See https://example.com/$1/%7B%7Bllmload%7D%7D/?target="
	if !strings.Contains(got["LLMLoadTargetDown"]["description"], link) {
		t.Errorf("the page has no link: %q", got["LLMLoadTargetDown"])
	}
}

func annotationsByAlert(t *testing.T, prometheusRule string) map[string]map[string]string {
	var object struct {
		Spec struct {
			Groups []struct {
				Rules []struct {
					Alert       string
					Annotations map[string]string
				}
			}
		}
	}
	if err := yaml.Load([]byte(prometheusRule), &object); err != nil {
		t.Fatal(err)
	}
	byAlert := make(map[string]map[string]string)
	for _, group := range object.Spec.Groups {
		for _, rule := range group.Rules {
			byAlert[rule.Alert] = rule.Annotations
		}
	}
	return byAlert
}
