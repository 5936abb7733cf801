package datasets

import (
	"context"
	"errors"
	"time"
)

// TraceRow is one request of a recorded trace.
type TraceRow struct {
	// At is the time since the first request.
	At                         time.Duration
	PromptTokens, OutputTokens int
	// Blocks identify the prompt's text, 512 tokens at a time. An Azure trace has none.
	Blocks []uint64
}

// LoadTrace reads a Mooncake or Azure trace, and returns its rows in order of time.
func LoadTrace(ctx context.Context, path string) ([]TraceRow, error) {
	return nil, errors.New("traces can't be read yet")
}
