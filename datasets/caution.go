package datasets

// caution is a way back from a first guess that overflows the server's context. A refused prompt gives
// no count to learn from, so two short ones go first, whose counts tell the template from the text.
// It is taken once at most, and never after a success: short prompts must not hide an outage.
type caution uint8

const (
	untried caution = iota
	refusedOnce
	halfAByteAToken
	aByteAToken
	proven
)

// after is the state once a prompt drawn in the state drawnIn has ended.
func (c caution) after(drawnIn caution, ok bool) caution {
	switch {
	case !ok && c < halfAByteAToken:
		return c + 1
	case !ok:
		return c
	case drawnIn == halfAByteAToken:
		return max(c, aByteAToken)
	default:
		return proven
	}
}

// limit bounds the size of a prompt that should have so many tokens.
func (c caution) limit(size, tokens int) int {
	switch c {
	case halfAByteAToken:
		return min(size, tokens/2)
	case aByteAToken:
		return min(size, tokens)
	default:
		return size
	}
}
