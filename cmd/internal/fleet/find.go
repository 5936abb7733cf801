package fleet

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/fleet/discovery"
	"github.com/llmload/llmload/loadgen"
)

const discoveryTimeout = 15 * time.Second

// Find returns a target's replicas as they are now. Without discovery, that is the zero Replica.
func Find(ctx context.Context, t *config.Target, log *slog.Logger) ([]loadgen.Replica, error) {
	if t.Discovery == nil {
		return []loadgen.Replica{{}}, nil
	}
	watcher, err := discovery.New(t.Name, *t.Discovery, log)
	if err != nil {
		return nil, fmt.Errorf("discovering the replicas of target %q: %w", t.Name, err)
	}
	found := make(chan []loadgen.Replica, 1)
	watcher.Run(func(replicas []discovery.Replica) {
		if len(replicas) > 0 && len(found) == 0 {
			found <- (&target{replicas: replicas}).probed()
		}
	})
	defer watcher.Stop()
	select {
	case replicas := <-found:
		return replicas, nil
	case <-time.After(discoveryTimeout):
		return nil, fmt.Errorf("found no replica of target %q in %s; check its discovery block",
			t.Name, discoveryTimeout)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
