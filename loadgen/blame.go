package loadgen

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/shortage"
)

func classOfStatus(status int) Class {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return ClassAuth
	case status == http.StatusTooManyRequests:
		return ClassRateLimited
	case status >= http.StatusInternalServerError:
		return ClassServerError
	}
	return ClassClientError
}

// failOnInterruption settles a request that a deadline or a shutdown ended, and reports whether one did.
func (x *exchange) failOnInterruption() bool {
	cause := context.Cause(x.ctx)
	switch expired, isDeadline := errors.AsType[expiry](cause); {
	case cause == nil:
		return false
	case !isDeadline:
		x.giveUp("llmload stopped before the reply ended")
	case expired.frozen:
		x.giveUp("llmload was frozen when a deadline passed: " + expired.Error())
	case x.dialing.connection().Conn == nil:
		x.fail(expired.class, expired.Error()+"; still connecting")
	default:
		x.fail(expired.class, expired.Error())
	}
	return true
}

// failOnSend decides whose fault it is that no reply began.
func (x *exchange) failOnSend(err error) {
	if x.failOnInterruption() {
		return
	}
	err = secret.WithoutURL(err)
	refusal, tokenRefused := errors.AsType[*oauth2.RetrieveError](err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	netErr, _ := errors.AsType[net.Error](err)
	switch message := err.Error(); {
	case tokenRefused && refusal.Response.StatusCode < http.StatusInternalServerError:
		x.fail(ClassAuth, message)
	case !x.attempted:
		x.giveUp("before the send: " + message)
	case shortage.Caused(err):
		x.giveUp("this machine has run short of descriptors, ports or memory: " + message)
	case netErr != nil && netErr.Timeout() && x.lane.engine.watchdog.frozeBetween(x.Start, time.Now()):
		x.giveUp("llmload was frozen while connecting: " + message)
	case unresolved:
		x.fail(ClassDNS, message)
	case x.dialing.handshakeFailed() || strings.Contains(message, "remote error: tls:"):
		// Under TLS 1.3, a server refuses a client's certificate only after the handshake.
		x.fail(ClassTLS, message)
	case strings.Contains(message, "malformed HTTP") || strings.Contains(message, "malformed MIME"):
		x.fail(ClassMalformed, message)
	case strings.Contains(message, "response headers exceeded"):
		x.fail(ClassTooLarge, message)
	case crossedAClose(x.dialing.connection(), err):
		x.job.replica.reuse.distrust(time.Now())
		x.giveUp("llmload reused a connection that the server was closing, and will open new ones for a while: " + message)
	default:
		x.fail(ClassConnect, message)
	}
}

func (x *exchange) failOnCut(err error) {
	if !x.failOnInterruption() {
		x.fail(ClassTruncated, err.Error())
	}
}
