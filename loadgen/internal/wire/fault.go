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
}

func (r *Reader) fail(fault Fault, message string) {
	if !r.done {
		r.done, r.failure = true, Failure{Fault: fault, Message: cmp.Or(message, "the server gave no reason")}
	}
}

func (r *Reader) failOnError(body []byte) {
	if BlamesAccount(body) {
		r.fail(Account, ErrorMessage(body))
	}
	r.fail(StreamError, ErrorMessage(body))
}

func (r *Reader) failAsForeign(sample string) {
	r.fail(Malformed, "not a reply of the "+r.dialect.name+" API: "+cmp.Or(sample, "no text in it"))
}

func (r *Reader) failAsEmpty(how string) {
	r.fail(Empty, how+"; finish reason: "+cmp.Or(oneLine(r.parser.finishReason), "none"))
}
