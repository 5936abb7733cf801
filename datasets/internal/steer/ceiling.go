package steer

import "math"

// ceiling notices a server that cuts prompts, or reports one count for all: its highest count comes
// again for a prompt of quite another size.
type ceiling struct {
	bytes, tokens float64 // the highest count so far, and its prompt
	known         bool
}

// discover reports whether this count is the one that reveals a ceiling.
func (c *ceiling) discover(bytes, tokens, scatter float64) bool {
	if tokens > c.tokens+c.slack() {
		*c = ceiling{bytes: bytes, tokens: tokens}
		return false
	}
	if c.known || tokens < c.tokens-c.slack() {
		return false
	}
	// The least difference in size that no honest tokenizer would hide.
	telling := 2*MaxBytesPerToken*(math.Abs(tokens-c.tokens)+4) + 3*scatter*max(bytes, c.bytes)
	c.known = math.Abs(bytes-c.bytes) > telling
	return c.known
}

func (c *ceiling) reached(tokens float64) bool { return c.known && tokens >= c.tokens-c.slack() }

func (c *ceiling) slack() float64 { return 0.005 * c.tokens }
