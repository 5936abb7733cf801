//go:build kubernetes

package discovery

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"syscall"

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

var (
	adoptOnce    sync.Once
	clientErrors atomic.Int64
)

// adoptClientLog sends the Kubernetes client's log, such as a refusal by RBAC, to log. That log is global.
func adoptClientLog(log *slog.Logger) (errorsSince func() int64) {
	adoptOnce.Do(func() {
		klog.SetSlogLogger(slog.New(refusalHandler{newSparingHandler(log.Handler(), &clientErrors)}))
	})
	before := clientErrors.Load()
	return func() int64 { return clientErrors.Load() - before }
}

// refusalHandler makes an error of a refused connection. The client retries one for ever, and says so
// only among its debug lines, which are otherwise dropped.
type refusalHandler struct {
	slog.Handler
}

func (refusalHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelDebug
}

func (h refusalHandler) Handle(ctx context.Context, record slog.Record) error {
	record.Attrs(func(attr slog.Attr) bool {
		if err, _ := attr.Value.Any().(error); errors.Is(err, syscall.ECONNREFUSED) {
			record.Level = slog.LevelError
		}
		return true
	})
	if record.Level < slog.LevelInfo || !h.Handler.Enabled(ctx, record.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h refusalHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return refusalHandler{h.Handler.WithAttrs(attrs)}
}
