package wire

import "cmp"

// A Fault is why a reply with a good status is no success.
type Fault uint8

// The faults. docs/metrics.md defines all but the last as error classes.
const (
	None Fault = iota
	StreamError
	Truncated
	Empty
	Malformed
	TooLarge
	// Account is an error in the stream that tells of a bad key or an empty account.
	Account
	// Starved is a reply that spent its whole cap on reasoning that it did not show: the cap was too low.
	Starved
)

// A Failure is a Fault and its cause.
type Failure struct {
	Fault Fault
	// Message explains the Fault in one line, in the server's words if it gave any. It may hold secrets.
	Message string
	// Own is the start of Message that llmload wrote. The rest is the server's, and may quote a prompt or a reply.
	Own string
	// Codes are the server's short names for the cause.
	Codes []string
}

// fail takes only llmload's own words.
func (r *Reader) fail(fault Fault, message string) { r.failQuoting(fault, message, "") }

func (r *Reader) failQuoting(fault Fault, own, quote string, codes ...string) {
	if own+quote == "" {
		own = "the server gave no reason"
	}
	if !r.done {
		r.done, r.failure = true, Failure{Fault: fault, Message: own + quote, Own: own, Codes: codes}
	}
}

func (r *Reader) failOnError(body []byte) {
	fault := StreamError
	if BlamesAccount(body) {
		fault = Account
	}
	r.failQuoting(fault, "", ErrorMessage(body), ErrorCodes(body)...)
}

func (r *Reader) failAsForeign(sample string) {
	own := "not a reply of the " + r.dialect.name + " API: "
	if sample == "" {
		own += "no text in it"
	}
	r.failQuoting(Malformed, own, sample)
}

func (r *Reader) failAsEmpty(how string) { r.failOnFinish(Empty, how+"; finish reason: ") }

func (r *Reader) failOnFinish(fault Fault, own string) {
	reason := cmp.Or(oneLine(r.parser.finishReason), "none")
	r.failQuoting(fault, own, reason, reason)
}
