package evidence

import (
	"encoding/json"
	"net/http"
	"slices"
)

// maxListed keeps a list of a whole fleet's requests short enough to poll.
const maxListed = 200

// Routes adds the API to routes. A list leaves out the bodies.
func (s *Store) Routes(routes *http.ServeMux) {
	routes.HandleFunc("GET /api/v1/requests", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if !slices.Contains([]Kind{"", Failed, Wrong, Rerouted, Slow, Sample}, Kind(query.Get("kind"))) {
			http.Error(w, "kind is failed, wrong, rerouted, slow or sample", http.StatusBadRequest)
			return
		}
		fits := func(key, value string) bool { return query.Get(key) == "" || query.Get(key) == value }
		found := s.find(func(kept *Request) bool {
			return fits("target", kept.Target) && fits("replica", kept.Replica) && fits("kind", string(kept.Kind)) && fits("class", string(kept.Class))
		})
		brief := make([]Request, min(len(found), maxListed))
		for i := range brief {
			brief[i] = *found[i]
			brief[i].Prompt, brief[i].Expected, brief[i].Reply, brief[i].Curl = "", "", "", ""
		}
		answer(w, struct {
			Requests []Request `json:"requests"`
			Total    int       `json:"total"`
		}{brief, len(found)})
	})
	routes.HandleFunc("GET /api/v1/requests/{id}", func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		if found := s.find(func(kept *Request) bool { return kept.RequestID == id || kept.TraceID == id }); len(found) > 0 {
			answer(w, found[0])
		} else {
			http.Error(w, "this request was not kept, or has been dropped", http.StatusNotFound)
		}
	})
}

func answer[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(value) // A client that has left needs no answer.
}
