package simulator

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

// Server is a simulated vLLM server. docs/simulator.md lists its routes.
type Server struct {
	config    Config
	started   time.Time
	routes    *http.ServeMux
	scheduler *scheduler
	cache     *prefixCache
	metrics   *metrics
	fault     atomic.Pointer[activeFault]
	requests  atomic.Uint64
	// prefilled is all the time for which prefills have held up decoding.
	prefilled atomic.Int64
	closed    context.Context
	close     context.CancelFunc
}

// New returns a healthy server.
func New(config Config) (*Server, error) {
	if err := config.validate(); err != nil {
		return nil, fmt.Errorf("configuring the simulator: %w", err)
	}
	config.Models = slices.Clone(config.Models)
	s := &Server{
		config:    config,
		started:   time.Now(),
		routes:    http.NewServeMux(),
		scheduler: &scheduler{maxBatch: config.MaxBatch, maxQueue: config.MaxQueue, capacity: config.KVCacheTokens},
		cache:     newPrefixCache(config.KVCacheTokens),
	}
	s.closed, s.close = context.WithCancel(context.Background())
	s.metrics = newMetrics(config, s.started, s.scheduler)
	s.fault.Store(&activeFault{replaced: make(chan struct{})})

	s.routes.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		s.generate(w, r, &chatAPI)
	})
	s.routes.HandleFunc("POST /v1/completions", func(w http.ResponseWriter, r *http.Request) {
		s.generate(w, r, &completionsAPI)
	})
	s.routes.HandleFunc("GET /v1/models", s.listModels)
	// Like vLLM's, this says only that the process is there: it passes while the engine hangs.
	s.routes.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	s.routes.Handle("GET /metrics", s.metrics.page)
	s.routes.HandleFunc("GET /-/fault", s.showFault)
	s.routes.HandleFunc("PUT /-/fault", s.putFault)
	s.routes.HandleFunc("DELETE /-/fault", s.deleteFault)
	if config.Users > 0 {
		go s.serveUsers(config.Users, nil)
	}
	return s, nil
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.closed.Err() != nil {
		refusal{http.StatusServiceUnavailable, "The server is shutting down."}.write(w)
		return
	}
	s.routes.ServeHTTP(w, r)
}

// Close cuts the replies in progress, hung ones too, and refuses new requests.
func (s *Server) Close() { s.close() }

func (s *Server) listModels(w http.ResponseWriter, _ *http.Request) {
	type model struct {
		ID          string `json:"id"`
		Object      string `json:"object"`
		Created     int64  `json:"created"`
		OwnedBy     string `json:"owned_by"`
		MaxModelLen int    `json:"max_model_len"`
	}
	list := struct {
		Object string  `json:"object"`
		Data   []model `json:"data"`
	}{Object: "list"}
	for _, name := range s.config.Models {
		list.Data = append(list.Data, model{name, "model", s.started.Unix(), "vllm", s.config.MaxContext})
	}
	writeJSON(w, http.StatusOK, list)
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // A client that has left needs no answer.
}
