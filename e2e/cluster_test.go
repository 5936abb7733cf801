//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/common/config"
)

// cluster is a real API server and etcd. It has no controllers and no nodes, so no pod ever runs.
type cluster struct {
	t                           *testing.T
	api                         *process
	address, caFile, kubeconfig string
}

const clusterAdminToken = "admin-token"

func startCluster(t *testing.T) *cluster {
	t.Helper()
	clients, peers := freeAddress(t), "http://"+freeAddress(t)
	etcd := startServer(t, exec.Command(tool(t, "etcd"), "--data-dir="+t.TempDir(), "--unsafe-no-fsync",
		"--listen-client-urls=http://"+clients, "--advertise-client-urls=http://"+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers), clients, "/health")

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	keyFile := writeFile(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	certificates := t.TempDir()
	c := &cluster{t: t, address: freeAddress(t), caFile: filepath.Join(certificates, "apiserver.crt")}
	host, port, _ := net.SplitHostPort(c.address)
	c.api = startProcess(t, exec.Command(tool(t, "kube-apiserver"), "--etcd-servers="+etcd.url, "--cert-dir="+certificates,
		"--bind-address="+host, "--advertise-address="+host, "--secure-port="+port, "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=198.51.100.0/24", "--authorization-mode=RBAC",
		"--token-auth-file="+writeFile(t, "tokens.csv", clusterAdminToken+",admin,admin,system:masters\n"),
		"--service-account-issuer=https://"+c.address, "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile))
	c.api.awaitReady(func() error {
		_, err := c.call(clusterAdminToken, http.MethodGet, "/readyz", "")
		return err
	})
	c.kubeconfig = writeFile(t, "kubeconfig", fmt.Sprintf(`
{apiVersion: v1, kind: Config, current-context: test, contexts: [{name: test, context: {cluster: test, user: admin}}],
 clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}], users: [{name: admin, user: {token: %s}}]}`,
		c.address, c.caFile, clusterAdminToken))
	return c
}

// call sends body, which is YAML or JSON, as the owner of token.
func (c *cluster) call(token, method, path, body string) (string, error) {
	client, err := config.NewClientFromConfig(config.HTTPClientConfig{BearerToken: config.Secret(token), TLSConfig: config.TLSConfig{CAFile: c.caFile}},
		"test", config.WithKeepAlivesDisabled())
	if err != nil {
		return "", err
	}
	client.Timeout = patience
	request, err := http.NewRequest(method, "https://"+c.address+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/yaml")
	return fetchWith(client, request)
}

func (c *cluster) must(method, path, body string) string {
	c.t.Helper()
	answer, err := c.call(clusterAdminToken, method, path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	return answer
}

func clusterObject[T any](c *cluster, method, path, body string) (object T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.must(method, path, body)), &object); err != nil {
		c.t.Fatal(err)
	}
	return object
}

// defineOperatorKind adds one of the Prometheus Operator's kinds, by name only: any spec is accepted.
func (c *cluster) defineOperatorKind(kind, version string) {
	c.t.Helper()
	plural := strings.ToLower(kind) + "s"
	c.must(http.MethodPost, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", fmt.Sprintf(`
metadata: {name: %s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %s, plural: %[1]s}
  versions: [{name: %[3]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`, plural, kind, version))
	eventually(c.t, kind+" to be served", func() error {
		listed, err := c.call(clusterAdminToken, http.MethodGet, "/apis/monitoring.coreos.com/"+version, "")
		if err == nil && !strings.Contains(listed, kind) {
			err = fmt.Errorf("only these are: %s", listed)
		}
		return err
	})
}
