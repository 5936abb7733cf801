package status

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func serve(page *Page, method, target string, header http.Header) *httptest.ResponseRecorder {
	recorder, request := httptest.NewRecorder(), httptest.NewRequest(method, target, nil)
	request.Header = header
	page.ServeHTTP(recorder, request)
	return recorder
}

func TestRoutes(t *testing.T) {
	s := newScene()
	repeat(s.open(), 1, fast)
	for path, want := range map[string]string{"/": "text/html", "/status/page.js": "text/javascript", "/status/data.json": "application/json"} {
		got := serve(s.Page, http.MethodGet, path, nil)
		if got.Code != 200 || !strings.HasPrefix(got.Header().Get("Content-Type"), want) || !strings.Contains(got.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %d %v", path, got.Code, got.Header())
		}
		if want == "application/json" && !json.Valid(got.Body.Bytes()) {
			t.Errorf("%s: %s", path, got.Body)
		}
	}
	if got := serve(s.Page, http.MethodGet, "/other", nil); got.Code != 404 {
		t.Errorf("an unknown path answered %d", got.Code)
	}
	if got := serve(s.Page, http.MethodPost, "/status/fault?server=a&kind=cut", nil); got.Code != 404 {
		t.Errorf("outside the demo, the fault route answered %d", got.Code)
	}
}

type oneServer struct{ fault string }

func (*oneServer) Kinds() []string              { return []string{"cut"} }
func (o *oneServer) Servers() []SimulatedServer { return []SimulatedServer{{"a", o.fault}} }

func (o *oneServer) Set(server, kind string) error {
	if server != "a" {
		return errors.New("no such server")
	}
	o.fault = kind
	return nil
}

func TestOnlyThePageItselfSwitchesAFault(t *testing.T) {
	for _, c := range []struct {
		server string
		header http.Header
		want   int
	}{
		{"a", http.Header{"Sec-Fetch-Site": {"same-origin"}}, 204},
		{"a", http.Header{"Sec-Fetch-Site": {"cross-site"}}, 403},
		{"a", http.Header{"Origin": {"http://other.invalid"}}, 403},
		{"b", nil, 400},
	} {
		faults := new(oneServer)
		got := serve(New(Options{Faults: faults}), http.MethodPost, "/status/fault?kind=cut&server="+c.server, c.header)
		if got.Code != c.want || (faults.fault == "cut") != (c.want == 204) {
			t.Errorf("%+v: got %d, and the fault %q", c, got.Code, faults.fault)
		}
	}
}

func BenchmarkDone(b *testing.B) {
	f := newScene().open()
	b.ReportAllocs()
	for b.Loop() {
		f.Done(&fast, nil)
	}
}

func BenchmarkViewOf1000Replicas(b *testing.B) {
	s := newScene()
	for i := range 1000 {
		repeat(s.open(onReplica(fmt.Sprint(i))), 1, fast)
	}
	b.ReportAllocs()
	for b.Loop() {
		serve(s.Page, http.MethodGet, "/status/data.json", nil)
	}
}

func TestViewsAndTrafficGoOnAtOnce(t *testing.T) {
	s := newScene()
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			for range 50 {
				f := s.open(onReplica(fmt.Sprint(i)))
				begin(f, f)
				repeat(repeat(f, 1, slow), 1, broken).Close()
			}
		})
	}
	for range 50 {
		s.view("")
	}
	group.Wait()
	if len(s.profiles) != 0 {
		t.Errorf("%d profiles are left", len(s.profiles))
	}
}
