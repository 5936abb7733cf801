package datasets

import (
	"sync/atomic"

	"github.com/llmload/llmload/datasets/internal/fingerprint"
)

// AdapterCheckName is that of the check which the fingerprints of a LoRA adapter get beside their own.
const AdapterCheckName = "adapter_applied"

// AdapterCheck finds an adapter that answers exactly as its parent. It is for one adapter on one server, and is safe
// for concurrent use.
type AdapterCheck struct {
	// unapplied holds from a reply that is the parent's until one that is clearly not, since batching makes most
	// replies of one model differ a little.
	unapplied atomic.Bool
}

// Judge takes the adapter's reply to a fingerprint's prompt. parent is the source that judges the parent's.
func (c *AdapterCheck) Judge(parent *Source, p Prompt, logprobs []map[string]float64) Verdict {
	switch parent.fingerprints.Likeness(p.fingerprint, logprobs) {
	case fingerprint.NotCompared:
		return Inconclusive
	case fingerprint.Identical:
		c.unapplied.Store(true)
	case fingerprint.Unlike:
		c.unapplied.Store(false)
	case fingerprint.Near:
	}
	if c.unapplied.Load() {
		return Fail
	}
	return Pass
}
