package simulator

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachFault(t *testing.T) {
	shows := map[FaultKind]func(seen) bool{
		SlowPrefill:  func(s seen) bool { return s.first == 2000*ms && s.last == 2100*ms },
		SlowDecode:   func(s seen) bool { return s.first == 200*ms && s.last == 1200*ms },
		NetworkDelay: func(s seen) bool { return s.first == 1200*ms && s.last == 1300*ms },
		RateLimit:    func(s seen) bool { return s.status == 429 && s.header.Get("Retry-After") == "1" },
		ServerError:  func(s seen) bool { return s.status == 500 && s.errorMessage == deadEngine },
		Unauthorized: func(s seen) bool { return s.status == 401 },
		Hang:         func(s seen) bool { return s.status == 200 && s.outputs == 0 && s.readError != nil },
		Stall: func(s seen) bool {
			return s.outputs == 5 && s.readError != nil && !errors.Is(s.readError, io.ErrUnexpectedEOF)
		},
		Cut: func(s seen) bool { return s.outputs == 5 && errors.Is(s.readError, io.ErrUnexpectedEOF) },
		StreamError: func(s seen) bool {
			return s.status == 200 && s.outputs == 5 && s.errorMessage == deadEngine && s.done
		},
		Corrupt:     func(s seen) bool { return s.text == strings.Repeat("!", 44) && s.last == 300*ms && s.done },
		StrayScript: func(s seen) bool { return strings.HasSuffix(s.text, "สวัสดี") && s.done },
	}
	// The rest need a prompt of their own, and are tried through the daemon.
	for kind := range shows {
		inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
			r.setFault(Fault{Kind: kind})
			if got := r.complete(promptOf("a", 100), 11); !shows[kind](got) {
				t.Errorf("%s: %+v", kind, got)
			}
			synctest.Wait()
			if got := r.metric("vllm:num_requests_running"); got != 0 {
				t.Errorf("%s left %v running", kind, got)
			}
			r.setFault(Fault{})
			if got := r.complete(promptOf("b", 100), 11); got.last != 300*ms || !got.done {
				t.Errorf("after %s: %+v", kind, got)
			}
		})
	}
}

func TestFaultsWithoutAStream(t *testing.T) {
	inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
		r.setFault(Fault{Kind: Cut})
		got := r.post("/v1/completions", `{"prompt":"a","max_tokens":1}`)
		if got.status != 200 || !errors.Is(got.readError, io.ErrUnexpectedEOF) {
			t.Errorf("cut: %+v", got)
		}
		r.setFault(Fault{Kind: StreamError})
		if got := r.post("/v1/completions", `{"prompt":"a"}`); got.status != 500 {
			t.Errorf("a dead engine: %+v", got)
		}
	})
}

func TestTheServerDoesNotSeeANetworkDelay(t *testing.T) {
	inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
		r.setFault(Fault{Kind: NetworkDelay})
		r.complete(promptOf("a", 100), 1)
		if got := r.metric("vllm:time_to_first_token_seconds"); got != 0.2 {
			t.Errorf("the server's TTFT is %v, want 0.2", got)
		}
	})
}

func TestAHangPassesHealthAndEndsWithTheFaultOrTheServer(t *testing.T) {
	inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
		r.setFault(Fault{Kind: Hang})
		hung := r.inBackground("a", 3)
		time.Sleep(time.Minute)
		if status, _ := r.call(http.MethodGet, "/health"); status != 200 {
			t.Errorf("/health answered %d", status)
		}
		r.setFault(Fault{Kind: Stall})
		if got := <-hung; got.first != time.Minute || got.last != time.Minute+20*ms {
			t.Errorf("after the fault: %+v", got)
		}
		stalled := r.inBackground("a", 3)
		time.Sleep(time.Minute)
		r.Close()
		if got := <-stalled; !errors.Is(got.readError, io.ErrUnexpectedEOF) {
			t.Errorf("after Close: %+v", got)
		}
		if got := r.complete("a", 1); got.status != 503 {
			t.Errorf("a closed server answered %d", got.status)
		}
	})
}

func TestAFaultForAShareOfRequests(t *testing.T) {
	inBubble(t, roundConfig(), func(t *testing.T, r *rig) {
		r.setFault(Fault{Kind: ServerError, Share: 0.25})
		failed := 0
		for range 400 {
			if r.complete("a", 1).status == 500 {
				failed++
			}
		}
		if failed < 75 || failed > 125 {
			t.Errorf("%d of 400 failed, want about 100", failed)
		}
	})
}

func TestTheControlRoute(t *testing.T) {
	r := &rig{Server: instantServer(t), t: t}
	want := Fault{Kind: SlowDecode, Share: 0.5, Factor: 3, Delay: 2 * time.Second}
	status, body := r.call(http.MethodPut, "/-/fault?kind=slow_decode&share=0.5&factor=3&delay=2s")
	if status != 200 || r.Fault() != want {
		t.Fatalf("got %d %s", status, body)
	}
	for query, message := range map[string]string{
		"":                    "add ?kind=",
		"kind=slow":           "unknown fault",
		"kind=cut&shar=1":     "unknown parameter",
		"kind=cut&share=50":   "10% as 0.1",
		"kind=cut&share=NaN":  "share",
		"kind=cut&factor=1e9": "factor",
		"kind=cut&delay=5":    "reading delay",
		"kind=cut&delay=2h":   "delay",
		"kind=%":              "query",
	} {
		status, body := r.call(http.MethodPut, "/-/fault?"+query)
		if status != 400 || !strings.Contains(body, message) || r.Fault() != want {
			t.Errorf("%q: got %d %s", query, status, body)
		}
	}
	if status, _ := r.call(http.MethodPost, "/-/fault?kind=cut"); status != 405 {
		t.Errorf("POST, which any web page can send, answered %d", status)
	}
	if r.call(http.MethodDelete, "/-/fault"); r.Fault() != (Fault{}) {
		t.Errorf("after DELETE: %+v", r.Fault())
	}
}
