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
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// The events are as long as vLLM's, and their text varies as a model's does.
const eventFormat = `data: {"id":"chatcmpl-0123456789abcdef0123456789abcdef","object":"chat.completion.chunk","created":1798173760,` +
	`"model":"m","choices":[{"index":0,"delta":{%s},"logprobs":null,"finish_reason":%s}]}` + "\n\n"

type server struct {
	wait, beat  time.Duration
	role, last  []byte
	tokens      [][]byte
	chunks      atomic.Int64
	mu          sync.Mutex
	firstTokens []float64
}

func main() {
	s := &server{
		role: fmt.Appendf(nil, eventFormat, `"role":"assistant","content":""`, "null"),
		last: fmt.Appendf(nil, eventFormat, `"content":"."`, `"length"`),
	}
	for _, word := range []string{" the", " river", ",", " which", `\n`, " ran", " quietly"} {
		s.tokens = append(s.tokens, fmt.Appendf(nil, eventFormat, `"content":"`+word+`"`, "null"))
	}
	flag.DurationVar(&s.wait, "ttft", 100*time.Millisecond, "time to the first token")
	flag.DurationVar(&s.beat, "itl", 20*time.Millisecond, "time between tokens")
	replicas := flag.Int("replicas", 1, "ports to listen on")
	metrics := flag.String("metrics", "", "file to serve as /metrics")
	flag.Parse()

	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", s.stream)
	routes.HandleFunc("GET /truth", s.tell)
	if page, err := os.ReadFile(*metrics); err == nil {
		routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) })
	}
	for range *replicas {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(listener.Addr())
		go func() { log.Fatal(http.Serve(listener, routes)) }()
	}
	time.Sleep(time.Hour)
}

func (s *server) stream(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	var request struct {
		MaxTokens int `json:"max_tokens"`
	}
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &request) != nil {
		http.Error(w, "the body is not JSON", http.StatusBadRequest)
		return
	}
	control := http.NewResponseController(w)
	send := func(event []byte) bool {
		_, err := w.Write(event)
		return err == nil && control.Flush() == nil
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send(s.role)
	for i := range request.MaxTokens {
		event := s.tokens[i%len(s.tokens)]
		if i == request.MaxTokens-1 {
			event = s.last
		}
		time.Sleep(s.wait + time.Duration(i)*s.beat - time.Since(arrived))
		if i == 0 {
			s.mu.Lock()
			s.firstTokens = append(s.firstTokens, time.Since(arrived).Seconds())
			s.mu.Unlock()
		}
		if !send(event) {
			return
		}
		s.chunks.Add(1)
	}
	fmt.Fprintf(w, `data: {"choices":[],"usage":{"prompt_tokens":32,"completion_tokens":%d}}`+"\n\ndata: [DONE]\n\n", request.MaxTokens)
}

// tell gives the figures since it was last asked.
func (s *server) tell(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	firstTokens := s.firstTokens
	s.firstTokens = nil
	s.mu.Unlock()
	_ = json.NewEncoder(w).Encode(struct {
		Chunks int64
		TTFT   []float64
	}{s.chunks.Swap(0), firstTokens})
}
