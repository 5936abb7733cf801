package simulator

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Config describes the simulated server. Start from DefaultConfig. With every duration at zero, it
// answers as fast as it can.
type Config struct {
	// Models are the names that it serves. Its metrics carry the first, as with LoRA adapters.
	Models []string
	// MaxBatch is how many requests run at once. Up to MaxQueue more wait, and the rest get a 503.
	MaxBatch, MaxQueue int
	// MaxContext limits the tokens of one request, prompt and output together.
	MaxContext int
	// KVCacheTokens limits the tokens of all running requests, and is also the prefix cache's size.
	KVCacheTokens int
	// A prefill takes Prefill, plus PrefillPerToken for each prompt token that is not cached. For that
	// second part it holds up every request that is decoding.
	Prefill, PrefillPerToken time.Duration
	// A decode step takes Decode, plus DecodePerRequest for each other request in the batch.
	Decode, DecodePerRequest time.Duration
	// Jitter is the sigma of the log-normal factor on each prefill and each decode step.
	Jitter float64
	// StreamInterval is the fewest tokens in an event, but for a reply's first and last.
	StreamInterval int
	// DraftTokens are drafted in each decode step. Each is kept with a chance of Acceptance, if those before it were.
	DraftTokens int
	Acceptance  float64
	// Users is how many requests a second come from other users.
	Users float64
	// Ranks is how many data-parallel ranks it claims. They all share the one batch.
	Ranks int
	// Seed fixes the jitter, the words of the replies, and which requests a fault picks.
	Seed uint64
}

// DefaultConfig resembles a small model on one GPU.
func DefaultConfig() Config {
	return Config{
		Models:           []string{"simulated"},
		MaxBatch:         32,
		MaxQueue:         10_000,
		MaxContext:       32_768,
		KVCacheTokens:    131_072,
		Prefill:          30 * time.Millisecond,
		PrefillPerToken:  150 * time.Microsecond,
		Decode:           12 * time.Millisecond,
		DecodePerRequest: 400 * time.Microsecond,
		Jitter:           0.15,
		Acceptance:       0.7,
		Seed:             1,
	}
}

func (c Config) validate() error {
	switch {
	case len(c.Models) == 0 || slices.Contains(c.Models, ""):
		return errors.New("a model name is required")
	case c.MaxBatch < 1:
		return fmt.Errorf("the batch limit is %d; it must be at least 1", c.MaxBatch)
	case c.MaxQueue < 0:
		return fmt.Errorf("the queue limit is %d; it must not be negative", c.MaxQueue)
	case c.MaxContext < 2:
		return fmt.Errorf("the context limit is %d tokens; it must be at least 2", c.MaxContext)
	case c.KVCacheTokens < c.MaxContext:
		return fmt.Errorf("a KV cache of %d tokens cannot hold one context of %d; raise the first or lower the second",
			c.KVCacheTokens, c.MaxContext)
	case min(c.Prefill, c.PrefillPerToken, c.Decode, c.DecodePerRequest) < 0:
		return errors.New("prefill and decode times must not be negative")
	case !(c.Users >= 0 && c.Users <= maxFaultFactor) || c.Ranks < 0 || c.Ranks > 256:
		return fmt.Errorf("the users' rate must be from 0 to %d, and the ranks from 0 to 256", maxFaultFactor)
	case c.StreamInterval < 0 || c.DraftTokens < 0 || c.DraftTokens > 64:
		return errors.New("the stream interval must not be negative, and the draft tokens must be from 0 to 64")
	case !(c.Acceptance >= 0 && c.Acceptance <= 1):
		return fmt.Errorf("the acceptance is %v; it must be from 0 to 1", c.Acceptance)
	case !(c.Jitter >= 0 && c.Jitter <= 2):
		return fmt.Errorf("the jitter is %v; it must be from 0 to 2", c.Jitter)
	}
	return nil
}
