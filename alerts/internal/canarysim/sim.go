// Package canarysim models what a canary sees on continuous-batching replicas that it shares with other users.
package canarysim

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// Config is a scenario. Times are in seconds. Start from Default.
type Config struct {
	Seed          uint64
	Start, Length float64 // Start is a time in the day shape, and the first time written
	Replicas      int

	Shape, Mix string  // the tables of the users' traffic
	Peak       float64 // the share of time spent on users' tokens in a 99th-percentile slot
	Skew       float64 // how far each replica's share of the users wanders

	Rate           float64 // canary requests a second to each replica
	Prompt, Output int
	PairGap        float64 // if not 0, requests come in evenly spaced pairs, this far apart
	Paired         bool    // also scrape halfway through each canary reply
	Blind          bool    // the server has no metrics page

	A, B, C, D     float64 // a step takes A + B*sequences + C*context tokens + D*prefill tokens
	KVTokens       int
	Jitter, Wander float64 // relative noise in the step time: of each step, and over half hours

	Stairs float64 // the share of A that is added at 16, 32, 64 and 128 sequences
	Shared float64 // the most of the context that lies in shared blocks, which the KV cache counts once
	Merge  float64 // the chance that a proxy holds a token until the next

	Interval   int     // after the first token, the server sends none until it has so many
	Drafts     int     // tokens drafted in each step
	Acceptance float64 // the chance that a draft is kept, if those before it were

	At, Ramp        float64 // the change begins at At, and is complete Ramp later
	Decode, Prefill float64 // percent added to A, B and C, and to D
	Rejected        float64 // percent taken from Acceptance
	Slow            int     // the first Slow replicas slow down; 0 means all
	Load            float64 // the factor on the users' request rate
}

// Default is a healthy day of an 8B model on an H100.
func Default() Config {
	return Config{
		Seed: 1, Length: 86400, Replicas: 1, Shape: "small", Mix: "conv", Peak: 0.5,
		Rate: 0.1, Prompt: 256, Output: 64, Load: 1,
		A: 6.5e-3, B: 0.01e-3, C: 0.05e-6, D: 25e-6, KVTokens: 430_000, Jitter: 0.02, Wander: 0.01,
	}
}

func (c Config) validate() error {
	switch {
	case !(c.Length > 0 && c.Start >= 0 && c.Rate > 0 && c.Replicas > 0 && c.A > 0 && c.D > 0):
		return errors.New("days, rate, replicas, a and d must be above zero, and start not below")
	case !(min(c.B, c.C, c.Peak, c.Load, c.At, c.Ramp, c.Decode, c.Prefill) >= 0):
		return errors.New("b, c, peak, load, at, ramp, decode and prefill cannot be negative")
	case !(min(c.Skew, c.Jitter, c.Wander, c.Stairs, c.Shared, c.Merge) >= 0 &&
		max(c.Skew, c.Jitter, c.Wander, c.Stairs, c.Shared, c.Merge) <= 0.5):
		return errors.New("skew, jitter, wander, stairs, shared and merge must be from 0 to 0.5")
	case c.Interval < 0 || c.Drafts < 0 ||
		!(min(c.Acceptance, c.Rejected) >= 0 && c.Acceptance <= 1 && c.Rejected <= 100):
		return errors.New("interval and drafts cannot be negative, acceptance is from 0 to 1, and rejected to 100")
	case c.Peak > 1:
		return errors.New("peak must be at most 100")
	case c.Prompt < 1 || c.Prompt > maxPrompt || c.Output < 2 || c.Output > maxOutput:
		return errors.New("prompt must be from 1 to 32768, and output from 2 to 4095")
	case c.KVTokens < maxPrompt+maxOutput:
		return errors.New("kv-tokens must hold the longest request, 36863 tokens")
	case c.Slow < 0 || c.Slow > c.Replicas:
		return errors.New("slow must be from 0 to the number of replicas")
	}
	return nil
}

// changed is how much of the change has happened by then, from 0 to 1.
func (c Config) changed(at float64) float64 {
	switch {
	case at < c.At:
		return 0
	case at >= c.At+c.Ramp:
		return 1
	}
	return (at - c.At) / c.Ramp
}

// Event is one line of output. It has either a Reply, which ended at At, or a Scrape.
type Event struct {
	At      float64 `json:"at"`
	Replica string  `json:"replica"`
	*Reply
	*Scrape
}

// Reply is a canary request as the client timed it.
type Reply struct {
	PromptTokens int       `json:"prompt_tokens"`
	OutputTokens int       `json:"output_tokens"`
	TTFT         float64   `json:"ttft"`
	Gaps         []float64 `json:"gaps"`
}

// Scrape is the server's metrics page. Its figures include the canary's requests.
type Scrape struct {
	Running           int     `json:"running"`
	Waiting           int     `json:"waiting"`
	KVCacheUsage      float64 `json:"kv_cache_usage"`
	Speculative       bool    `json:"speculative,omitempty"`
	PromptTokensTotal int     `json:"prompt_tokens_total"`
	OutputTokensTotal int     `json:"output_tokens_total"`
}

// Load and speed hold still for a tick.
const tick, ticksPerScrape = 5, 3

// Run gives the scenario's events to emit in time order, and stops at the first error.
func Run(c Config, emit func(Event) error) error {
	if err := c.validate(); err != nil {
		return err
	}
	users, err := newUsers(c)
	if err != nil {
		return err
	}
	var pending []Event
	replicas := make([]*replica, c.Replicas)
	for i := range replicas {
		replicas[i] = newReplica(c, i, func(e Event) { pending = append(pending, e) })
	}
	for n := 1; float64(n*tick) <= c.Length; n++ {
		end := c.Start + float64(n*tick)
		demand := users.at(end - tick)
		for _, r := range replicas {
			r.advance(end-tick, end, demand)
			if n%ticksPerScrape == 0 {
				r.scrape(end)
			}
		}
		slices.SortStableFunc(pending, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
		for ; len(pending) > 0 && pending[0].At <= end; pending = pending[1:] {
			if err := emit(pending[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

func round(x float64) float64 { return math.Round(x*1e6) / 1e6 }
