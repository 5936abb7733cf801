//go:build linux && (amd64 || arm64)

package transport

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/config"
)

const shortStall = 50 * ms

var protocols = []string{"plain", "TLS", "HTTP2"}

// callOver sends a request to a server on loopback that replies with each piece until the channel is closed.
// It takes a piece only when the one before has been written.
func callOver(t *testing.T, protocol string, pieces <-chan string) *Call {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for piece, more := "", true; more; piece, more = <-pieces {
			_, _ = io.WriteString(w, piece)
			_ = http.NewResponseController(w).Flush()
		}
	}))
	t.Cleanup(server.Close)
	settings := config.HTTPClientConfig{EnableHTTP2: protocol == "HTTP2"}
	server.EnableHTTP2 = settings.EnableHTTP2
	if protocol == "plain" {
		server.Start()
	} else {
		server.StartTLS()
		certificate := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
		settings.TLSConfig.CA = string(pem.EncodeToMemory(certificate))
	}
	client, err := NewClient(settings, false, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	address, _ := url.Parse(server.URL)
	call := client.Send(t.Context(), Request{
		URL:      address,
		Header:   http.Header{},
		Body:     []byte("{}"),
		Limits:   Limits{Whole: time.Minute, Stall: shortStall},
		Reuse:    new(Reuse),
		Watchdog: NewWatchdog(t.Context()),
	})
	if call.Failure != nil || (call.Response.ProtoMajor == 2) != settings.EnableHTTP2 {
		t.Fatalf("got %v, %v", call.Response, call.Failure)
	}
	t.Cleanup(func() { call.Close(false) })
	return call
}

// outputSink tells its call of each token, and is done at the end mark.
type outputSink struct {
	call *Call
	// onFirst, if set, stands in for SawOutput at the first token.
	onFirst func()
}

func (s *outputSink) Feed(chunk []byte, _ time.Duration) bool {
	switch first := s.onFirst; {
	case !strings.Contains(string(chunk), token):
	case first != nil:
		s.onFirst = nil
		first()
	default:
		s.call.SawOutput()
	}
	return strings.Contains(string(chunk), done)
}

// readLate has the server send a token, and then rest, which waits unread until wait returns.
func readLate(call *Call, pieces chan<- string, rest string, wait func()) error {
	pieces <- token
	return call.Read(&outputSink{call: call, onFirst: func() {
		pieces <- rest
		pieces <- ""
		call.SawOutput()
		call.watchdog.queue.lose(shortStall)
		wait()
	}})
}

func TestBytesThatWaitedUnreadAreNoStall(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			pieces := make(chan string)
			defer close(pieces)
			call := callOver(t, protocol, pieces)
			if err := readLate(call, pieces, token+done, func() { time.Sleep(4 * shortStall) }); err != nil {
				t.Errorf("got %v: %v", err, call.Interruption())
			}
		})
	}
}

func TestOutputThatAnHTTP2StreamHeldRefutesAStall(t *testing.T) {
	pieces := make(chan string)
	defer close(pieces)
	call := callOver(t, "HTTP2", pieces)
	_ = readLate(call, pieces, token, func() { <-call.ctx.Done() })
	if got := call.Interruption(); got == nil || got.Kind != Own {
		t.Errorf("got %+v", got)
	}
}

func TestBytesThatAreNoOutputDoNotPutOffAStall(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			pieces := make(chan string)
			call := callOver(t, protocol, pieces)
			go func() {
				defer close(pieces)
				for piece := token; call.ctx.Err() == nil; piece = ": keep-alive\n\n" {
					pieces <- piece
				}
			}()
			_ = call.Read(&outputSink{call: call})
			// The machine itself may freeze the test.
			if got := call.Interruption(); got.Kind != Stall && call.Lost(time.Now()) < MinFreeze {
				t.Errorf("got %+v", got)
			}
		})
	}
}

// Otherwise a busy llmload would go on moving the deadlines of a hung server.
func TestARequestThatWasAnsweredCountsAsSent(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			pieces := make(chan string)
			defer close(pieces)
			call := callOver(t, protocol, pieces)
			sent := func() bool {
				call.mu.Lock()
				defer call.mu.Unlock()
				return call.send.done()
			}
			// The writer may tell of it after the reply has begun.
			for ; !sent(); time.Sleep(ms) {
				if time.Since(call.Start) > 10*time.Second {
					t.Fatal("it is still not sent")
				}
			}
		})
	}
}
