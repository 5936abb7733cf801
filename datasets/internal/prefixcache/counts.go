package prefixcache

// templateTail allows for the end of a prompt, which a chat template may write otherwise once it is history.
const templateTail = 32

// counts reads the server's counts of cached tokens.
type counts struct {
	// latest are those of the last few hits, newest first.
	latest [5]int
}

// outcomeOf leaves out what even the cold turn found: a template, or a gateway's system prompt. A third of the rest
// is a hit, since a cache of large blocks may hold no more.
func (c *counts) outcomeOf(cold, warm Turn) outcome {
	common := max(cold.CachedTokens, 0)
	own := warm.CachedTokens - common
	if own <= 0 || 3*own < warm.PromptTokens-common {
		return miss
	}
	copy(c.latest[1:], c.latest[:])
	c.latest[0] = warm.CachedTokens
	return hit
}

// given reports whether the server has ever counted a hit.
func (c *counts) given() bool { return c.latest[0] > 0 }

// block is the greatest common divisor of the latest counts: a multiple of the cache's block, so it errs on the
// server's side.
func (c *counts) block() int {
	divisor := 0
	for _, count := range c.latest {
		for count != 0 {
			divisor, count = count, divisor%count
		}
	}
	return max(divisor, 1)
}
