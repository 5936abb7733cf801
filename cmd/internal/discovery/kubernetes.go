//go:build kubernetes

package discovery

import (
	"log/slog"
	"sync"

	sd "github.com/prometheus/prometheus/discovery"
	"github.com/prometheus/prometheus/discovery/kubernetes"
	"k8s.io/klog/v2"
)

type kubernetesConfig kubernetes.SDConfig

func (c *kubernetesConfig) prometheus() sd.Config { return (*kubernetes.SDConfig)(c) }

func (c *kubernetesConfig) UnmarshalYAML(unmarshal func(any) error) error {
	return unmarshal(c.prometheus())
}

func (c *kubernetesConfig) validate() error { return nil }

var adoptOnce sync.Once

// adoptClientLog sends the Kubernetes client's log, such as a refusal by RBAC, to log. That log is global.
func adoptClientLog(log *slog.Logger) {
	adoptOnce.Do(func() {
		klog.SetSlogLogger(slog.New(newSparingHandler(log.Handler(), nil)))
	})
}
