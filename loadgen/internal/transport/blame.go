package transport

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/shortage"
)

// Kind is whose fault a Failure is, and what sort of fault. All but Own are error classes.
type Kind string

// The kinds. Own is llmload's own trouble, which says nothing of the server.
const (
	Own               Kind = ""
	dnsFailure        Kind = "dns"
	Connect           Kind = "connect"
	tlsFailure        Kind = "tls"
	authFailure       Kind = "auth"
	Timeout           Kind = "timeout"
	FirstTokenTimeout Kind = "first_token_timeout"
	Stall             Kind = "stall"
	Malformed         Kind = "malformed"
	TooLarge          Kind = "too_large"
)

// Failure is why a request got no whole reply. Its Message may hold secrets.
type Failure struct { //nolint:errname // It is a verdict first, and an error only on its way.
	Kind    Kind
	Message string
}

func (f *Failure) Error() string { return f.Message }

// thawTime is how long after a freeze a lost connection is put down to it: the server tired of waiting.
const thawTime = time.Second

// Interruption says what ended the request from this side, if anything did: a deadline, a shutdown, or
// a freeze that the connection did not outlive. Ask it once the connection has failed.
func (c *Call) Interruption() *Failure { return cmp.Or(c.cancellation(), c.lossInAFreeze()) }

func (c *Call) cancellation() *Failure {
	cause := context.Cause(c.ctx)
	expired, isDeadline := errors.AsType[*Failure](cause)
	switch {
	case isDeadline && c.dialing.connection().Conn == nil:
		return &Failure{expired.Kind, expired.Message + "; still connecting"}
	case isDeadline && expired.Kind != Timeout && expired.Kind != Own && c.refuted(time.Now()):
		return tooBusyToRead(expired.Message)
	case isDeadline:
		return expired
	case cause != nil:
		return &Failure{Own, "llmload stopped before the reply ended"}
	}
	return nil
}

func (c *Call) lossInAFreeze() *Failure {
	if now := time.Now(); c.watchdog.FrozeBetween(now.Add(-min(thawTime, now.Sub(c.Start))), now) {
		return &Failure{Own, "llmload was frozen or too busy, and the connection was lost meanwhile"}
	}
	return nil
}

// blame decides whose fault it is that no reply began.
func (c *Call) blame(err error, reuse *Reuse) *Failure {
	interruption := c.Interruption()
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op == "dial" {
		// No slowness of llmload's makes a server refuse a connection.
		interruption = c.cancellation()
	}
	if interruption != nil {
		return interruption
	}
	err = secret.WithoutURL(err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	netErr, _ := errors.AsType[net.Error](err)
	switch message := err.Error(); {
	case !c.attempted, strings.HasPrefix(message, "unable to") && strings.Contains(message, "specified client"):
		// The second is a client certificate whose files cannot be read, or are halfway through a rotation.
		return &Failure{Own, "before the send: " + message}
	case shortage.Caused(err):
		return &Failure{Own, "this machine has run short of descriptors, ports or memory: " + message}
	case netErr != nil && netErr.Timeout() && c.watchdog.FrozeBetween(c.Start, time.Now()):
		return &Failure{Own, "llmload was frozen or too busy while connecting: " + message}
	case unresolved:
		return &Failure{dnsFailure, message}
	case c.dialing.handshakeFailed() || strings.Contains(message, "remote error: tls:"):
		// Under TLS 1.3, a server refuses a client's certificate only after the handshake.
		return &Failure{tlsFailure, message}
	case strings.Contains(message, "malformed HTTP") || strings.Contains(message, "malformed MIME"):
		return &Failure{Malformed, message}
	case strings.Contains(message, "response headers exceeded"):
		return &Failure{TooLarge, message}
	case crossedAClose(c.dialing.connection(), message):
		reuse.distrust(time.Now())
		return &Failure{Own, "llmload reused a connection that the server was closing, " +
			"and will open new ones for a while: " + message}
	case strings.Contains(message, "REFUSED_STREAM"):
		return errRefused
	default:
		return &Failure{Connect, message}
	}
}

var errRefused = &Failure{Connect, "the server refused the HTTP/2 stream"}
