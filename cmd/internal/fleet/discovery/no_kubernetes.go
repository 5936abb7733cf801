//go:build !kubernetes

package discovery

import (
	"errors"
	"log/slog"

	sd "github.com/prometheus/prometheus/discovery"
)

// kubernetesConfig takes any keys, so that the refusal is about the build and not about a key.
type kubernetesConfig map[string]any

func (c *kubernetesConfig) prometheus() sd.Config { return nil }

func (c *kubernetesConfig) validate() error {
	return errors.New("this binary was built without Kubernetes discovery; " +
		"use a release or the image, or build with -tags kubernetes")
}

func adoptClientLog(*slog.Logger) (errorsSince func() int64) { return nil }
