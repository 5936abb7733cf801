//go:build !kubernetes

package discovery

import (
	"strings"
	"testing"
)

func TestABinaryWithoutKubernetesSaysSo(t *testing.T) {
	_, err := decode("kubernetes_sd_configs: [{role: endpointslice, namespaces: {names: [a]}}]")
	if err == nil || !strings.Contains(err.Error(), "-tags kubernetes") {
		t.Errorf("got %v", err)
	}
}
