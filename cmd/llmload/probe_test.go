package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestProbeNamesDynamosWorkersAndSplitsTTFT(t *testing.T) {
	const nvext = `,"nvext":{"worker_id":{"prefill_worker_id":7,"decode_worker_id":8},` +
		`"timing":{"prefill_wait_time_ms":0,"prefill_time_ms":2}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fmt.Fprintln(w, "dynamo_frontend_queued_requests 40")
			return
		}
		var extra string
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "worker_id") {
			extra = nvext
		}
		time.Sleep(5 * time.Millisecond)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]%s}`, extra)
		fmt.Fprint(w, "\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()
	wantRun(t, 0, []string{"probe", "--url=" + server.URL, "--model=m"},
		"Backend                8\n",
		"Prefill worker         7\n",
		"name their backend",
		"of which queue            0.00 ms",
		"of which prefill          2.00 ms",
		"of which path",
		"show no queue",
	)
}
