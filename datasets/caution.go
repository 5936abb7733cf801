package datasets

// caution is a way back from a first guess that overflows the server's context. A refused prompt gives
// no count to learn from, so two short ones go first, whose counts tell the template from the text.
// It is taken once at most, and never after a success: short prompts must not hide an outage.
type caution struct {
	step cautionStep
	// uncounted is how many short prompts, one after another, were served with no count.
	uncounted uint8
}

type cautionStep uint8

const (
	untried cautionStep = iota
	refusedOnce
	halfAByteAToken
	aByteAToken
	proven
)

// maxUncounted ends the wait for a count. After a refusal, a client may stop asking for counts for a
// request or two, but some servers never give one.
const maxUncounted = 4

// afterFailure is the state once a prompt has failed.
func (c caution) afterFailure() caution {
	if c.step < halfAByteAToken {
		c.step++
	}
	return c
}

// afterSuccess is the state once a prompt drawn in the state drawnIn has been served.
func (c caution) afterSuccess(drawnIn caution, counted bool) caution {
	wasShort := drawnIn.step == halfAByteAToken || drawnIn.step == aByteAToken
	switch {
	case wasShort && !counted:
		// Prompts that were in flight together count as one, or high concurrency would use up the wait at once.
		c.uncounted = max(c.uncounted, drawnIn.uncounted+1)
		if c.uncounted == maxUncounted {
			c.step = proven
		}
	case drawnIn.step == halfAByteAToken:
		c.step = max(c.step, aByteAToken)
	default:
		// A prompt of full size needs no count to show that it fits.
		c.step = proven
	}
	return c
}

// limit bounds the size of a prompt that should have so many tokens.
func (c caution) limit(size, tokens int) int {
	switch c.step {
	case halfAByteAToken:
		return min(size, tokens/2)
	case aByteAToken:
		return min(size, tokens)
	default:
		return size
	}
}
