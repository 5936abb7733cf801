//go:build e2e

// Metronome streams chat completions on a fixed beat and records when it really sent them, so that
// a client's timings can be held against the truth. It prints its loopback addresses, one a line.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// The events are as long as vLLM's, and their text varies as a model's does.
const eventFormat = `data: {"id":"chatcmpl-0123456789abcdef0123456789abcdef",` +
	`"object":"chat.completion.chunk","created":1798173760,` +
	`"model":"m","choices":[{"index":0,%s,"logprobs":null,"finish_reason":%s}]}` + "\n\n"

var started = time.Now()

type server struct {
	wait, beat                      time.Duration
	chunks                          atomic.Int64
	mu                              sync.Mutex
	firstTokens, perToken, arrivals []float64
}

func main() {
	s := &server{}
	flag.DurationVar(&s.wait, "ttft", 100*time.Millisecond, "time to the first token")
	flag.DurationVar(&s.beat, "itl", 20*time.Millisecond, "time between tokens")
	replicas := flag.Int("replicas", 1, "ports to listen on")
	metrics := flag.String("metrics", "", "file to serve as /metrics")
	secure := flag.Bool("tls", false, "serve the last port with TLS")
	flag.Parse()

	routes := http.NewServeMux()
	opening := fmt.Appendf(nil, eventFormat, `"delta":{"role":"assistant","content":""}`, "null")
	routes.HandleFunc("POST /v1/chat/completions", s.streamOf(`"delta":{"content":%q}`, opening))
	routes.HandleFunc("POST /v1/completions", s.streamOf(`"text":%q`, nil))
	routes.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"m"}]}`)
	})
	routes.HandleFunc("GET /truth", s.tell)
	if page, err := os.ReadFile(*metrics); err == nil {
		routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	}
	for i := range *replicas {
		listener, err := listenStamping()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(listener.Addr())
		port := &http.Server{Handler: routes, ConnContext: withConn}
		if *secure && i == *replicas-1 {
			(&httptest.Server{Listener: listener, Config: port}).StartTLS()
			continue
		}
		go func() { log.Fatal(port.Serve(listener)) }()
	}
	time.Sleep(time.Hour)
}

func (s *server) streamOf(text string, opening []byte) http.HandlerFunc {
	var tokens [][]byte
	for _, word := range []string{" the", " river", ",", " which", " now", " ran", " quietly"} {
		tokens = append(tokens, fmt.Appendf(nil, eventFormat, fmt.Sprintf(text, word), "null"))
	}
	last := fmt.Appendf(nil, eventFormat, fmt.Sprintf(text, "."), `"length"`)
	return func(w http.ResponseWriter, r *http.Request) { s.stream(w, r, opening, tokens, last) }
}

func (s *server) stream(w http.ResponseWriter, r *http.Request, opening []byte, tokens [][]byte, last []byte) {
	arrived := arrivalOf(r)
	var request struct {
		MaxTokens int `json:"max_tokens"`
		NewerName int `json:"max_completion_tokens"`
	}
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &request) != nil {
		http.Error(w, "the body is not JSON", http.StatusBadRequest)
		return
	}
	s.note(&s.arrivals, arrived.Sub(started))
	control := http.NewResponseController(w)
	send := func(event []byte) bool {
		_, err := w.Write(event)
		return err == nil && control.Flush() == nil
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send(opening)
	request.MaxTokens = max(request.MaxTokens, request.NewerName)
	var first time.Time
	for i := range request.MaxTokens {
		event := tokens[i%len(tokens)]
		if i == request.MaxTokens-1 {
			event = last
		}
		time.Sleep(s.wait + time.Duration(i)*s.beat - time.Since(arrived))
		switch i {
		case 0:
			first = time.Now()
			s.note(&s.firstTokens, first.Sub(arrived))
		case request.MaxTokens - 1:
			s.note(&s.perToken, time.Since(first)/time.Duration(i))
		}
		if !send(event) {
			return
		}
		s.chunks.Add(1)
	}
	const usage = `data: {"choices":[],"usage":{"prompt_tokens":32,"completion_tokens":%d,"total_tokens":%d}}`
	fmt.Fprintf(w, usage+"\n\ndata: [DONE]\n\n", request.MaxTokens, 32+request.MaxTokens)
}

func (s *server) note(in *[]float64, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*in = append(*in, took.Seconds())
}

// tell gives the figures since it was last asked.
func (s *server) tell(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	firstTokens, perToken, span := s.firstTokens, s.perToken, 0.0
	if len(s.arrivals) > 0 {
		span = slices.Max(s.arrivals) - slices.Min(s.arrivals)
	}
	s.firstTokens, s.perToken, s.arrivals = nil, nil, nil
	s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(struct {
		Chunks     int64
		Span       float64
		TTFT, TPOT []float64
	}{s.chunks.Swap(0), span, firstTokens, perToken})
}
