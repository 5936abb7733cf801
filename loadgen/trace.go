package loadgen

import (
	"context"
	"fmt"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	"github.com/cespare/xxhash/v2"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/settings"
)

// trace is empty for any other load.
type trace struct {
	rows   []datasets.TraceRow
	times  []time.Duration
	digest uint64
	// lengths is the digest without the times.
	lengths  uint64
	warnings []string
}

func loadTrace(ctx context.Context, load config.Load, dataset *datasets.Dataset) (t trace, err error) {
	if load.Kind() != config.LoadTrace {
		return t, nil
	}
	if dataset.Len() > 0 || len(dataset.DefaultChecks()) > 0 || dataset.NeedsReplies() {
		return t, settings.Errorf("path",
			"a trace sets the length of each prompt, so it needs a synthetic dataset of one turn")
	}
	unit := map[string]time.Duration{"s": time.Second, "ms": time.Millisecond}[load.TimeUnit]
	if t.rows, t.warnings, err = datasets.LoadTraceIn(ctx, load.Path, unit); err != nil {
		return t, settings.Under("path", err)
	}
	digest, lengths := xxhash.New(), xxhash.New()
	for _, row := range t.rows {
		t.times = append(t.times, row.At)
		fmt.Fprintf(digest, "{%v %d %d %v}\n", row.At, row.PromptTokens, row.OutputTokens, row.Blocks)
		fmt.Fprintln(lengths, row.PromptTokens, row.OutputTokens, row.Blocks)
	}
	t.digest, t.lengths = digest.Sum64(), lengths.Sum64()
	if mean, _ := newSchedule(load, t, wholeShard, 0, 0).pacer.Rates(); mean > config.MaxRate {
		return t, settings.Errorf("speed",
			"the trace would send %.0f requests a second, and the limit is %d", mean, config.MaxRate)
	}
	return t, nil
}
