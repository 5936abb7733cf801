package evidence

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// maxListed keeps a list of a whole fleet's requests short enough to poll.
const maxListed = 200

// Routes adds the API to routes.
func (s *Store) Routes(routes *http.ServeMux) {
	routes.HandleFunc("GET /api/v1/requests", s.serveList)
	routes.HandleFunc("GET /api/v1/requests/{id}", s.serveOne)
	routes.HandleFunc("GET /api/v1/requests/{id}/request.json", s.serveBody)
}

// brief is a request without its bodies.
type brief struct {
	Standing
	*Request
}

type list struct {
	Requests []brief `json:"requests"`
	// Total counts all that fit the filters, and Offset those before the first of Requests.
	Total  int       `json:"total"`
	Offset int       `json:"offset"`
	Now    time.Time `json:"now"`
	// Choices are the values that each filter has among the target's requests.
	Choices map[string][]string `json:"choices"`
}

// filters read what a list can be narrowed by, beside the target.
var filters = map[string]func(*judged) string{
	"replica": func(j *judged) string { return j.Replica },
	"profile": func(j *judged) string { return j.Profile },
	"model":   func(j *judged) string { return j.Model },
	"kind":    func(j *judged) string { return string(j.Kind) },
	"class":   func(j *judged) string { return string(j.Class) },
}

// matching is newest first.
func matching(all []*judged, query url.Values) []*judged {
	for name, valueOf := range filters {
		if wanted := query.Get(name); wanted != "" {
			all = slices.DeleteFunc(slices.Clone(all), func(j *judged) bool { return valueOf(j) != wanted })
		}
	}
	return all
}

func choicesAmong(all []*judged) map[string][]string {
	choices := make(map[string][]string)
	for name, valueOf := range filters {
		values := []string{}
		for _, j := range all {
			if valueOf(j) != "" {
				values = append(values, valueOf(j))
			}
		}
		// By length first, so that pod-9 comes before pod-10.
		slices.SortFunc(values, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
		choices[name] = slices.Compact(values)
	}
	slices.SortFunc(choices["kind"], func(a, b string) int {
		return cmp.Compare(slices.Index(kinds, Kind(a)), slices.Index(kinds, Kind(b)))
	})
	return choices
}

func readPaging(query url.Values) (offset, limit int, _ error) {
	offset, offsetErr := strconv.Atoi(cmp.Or(query.Get("offset"), "0"))
	limit, limitErr := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(maxListed)))
	switch {
	case query.Get("kind") != "" && !slices.Contains(kinds, Kind(query.Get("kind"))):
		return 0, 0, errors.New("kind is failed, wrong, rerouted, slow or sample")
	case !slices.Contains([]string{"", "newest", "worst"}, query.Get("order")):
		return 0, 0, errors.New("order is newest or worst")
	case offsetErr != nil || offset < 0:
		return 0, 0, errors.New("offset is a whole number, from 0")
	case limitErr != nil || limit < 1 || limit > maxListed:
		return 0, 0, errors.New("limit is a whole number, from 1 to " + strconv.Itoa(maxListed))
	}
	return offset, limit, nil
}

func (s *Store) serveList(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	offset, limit, err := readPaging(query)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	target := query.Get("target")
	all := judgeAll(s.find(func(o owner) bool { return target == "" || o.target == target }))
	found := matching(all, query)
	if query.Get("order") == "worst" {
		slices.SortStableFunc(found, worstFirst(time.Now()))
	}
	offset = min(offset, len(found))
	page := list{Requests: []brief{}, Total: len(found), Offset: offset, Now: time.Now(), Choices: choicesAmong(all)}
	for _, j := range found[offset:min(len(found), offset+limit)] {
		page.Requests = append(page.Requests, j.brief())
	}
	answer(w, page)
}

func (j *judged) brief() brief {
	short := *j.Request
	short.Prompt, short.Expected, short.Reply, short.Curl = "", "", "", ""
	short.FailedChecks, short.Needs = nil, nil
	return brief{j.Standing, &short}
}

// lookUp answers 404 and returns nil for a request that is not kept. One failed listing of the models may stand for a
// request of each profile, which the query then chooses among.
func (s *Store) lookUp(w http.ResponseWriter, r *http.Request) *judged {
	id := r.PathValue("id")
	found := slices.DeleteFunc(judgeAll(s.find(func(owner) bool { return true })), func(j *judged) bool {
		return j.RequestID != id && j.TraceID != id
	})
	if len(found) == 0 {
		http.Error(w, "this request was not kept, or has been dropped", http.StatusNotFound)
		return nil
	}
	return append(matching(found, r.URL.Query()), found[0])[0]
}

func (s *Store) serveOne(w http.ResponseWriter, r *http.Request) {
	j := s.lookUp(w, r)
	if j == nil {
		return
	}
	whole := *j.Request
	whole.Needs = slices.Concat(j.bodyNeeds(), j.Needs)
	one := struct {
		brief
		// OffersBody says that request.json can be fetched.
		OffersBody bool `json:"offers_body"`
		// Normal is a typical request of the same replica, profile and model.
		Normal *brief `json:"normal,omitempty"`
	}{brief: brief{j.Standing, &whole}, OffersBody: j.longBody != ""}
	if j.normal != nil && j.normal != j {
		one.Normal = new(j.normal.brief())
	}
	answer(w, one)
}

func (s *Store) serveBody(w http.ResponseWriter, r *http.Request) {
	j := s.lookUp(w, r)
	if j == nil {
		return
	}
	if j.longBody == "" {
		http.Error(w, "this request's body is in its curl line, is withheld, or was not kept", http.StatusNotFound)
		return
	}
	setHeaders(w)
	w.Header().Set("Content-Disposition", `attachment; filename="request.json"`)
	_, _ = io.WriteString(w, j.longBody) // A client that has left needs no answer.
}

func setHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}

func answer[T any](w http.ResponseWriter, value T) {
	setHeaders(w)
	_ = json.NewEncoder(w).Encode(value) // A client that has left needs no answer.
}
