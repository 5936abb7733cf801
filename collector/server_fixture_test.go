package collector

import (
	"bytes"
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
)

// fakeEngine serves a metrics page without a network, so that tests can run on a fake clock.
type fakeEngine struct {
	mu      sync.Mutex
	page    string
	status  int
	err     error
	hung    bool
	frozen  time.Duration // how late the end of a hang is noticed
	scrapes []time.Time
	path    string
}

func (e *fakeEngine) RoundTrip(request *http.Request) (*http.Response, error) {
	e.mu.Lock()
	e.scrapes, e.path = append(e.scrapes, time.Now()), request.URL.Path
	page, status, err, hung, frozen := e.page, e.status, e.err, e.hung, e.frozen
	e.mu.Unlock()
	if hung {
		<-request.Context().Done()
		time.Sleep(frozen)
		err = request.Context().Err()
	}
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: cmp.Or(status, http.StatusOK), Body: io.NopCloser(strings.NewReader(page))}, nil
}

func (e *fakeEngine) change(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
}

func (e *fakeEngine) serve(page string) {
	e.change(func() { e.page, e.status, e.err, e.hung = page, 0, nil, false })
}

func (e *fakeEngine) count() (scrapes int) {
	e.change(func() { scrapes = len(e.scrapes) })
	return scrapes
}

func (e *fakeEngine) server(target string) Server {
	server := Server{Target: target, Base: &url.URL{Scheme: "http", Host: "127.0.0.1:1"}, Client: &http.Client{Transport: e}}
	server.Config.SetDefaults()
	return server
}

type lockedLog struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *lockedLog) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *lockedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *lockedLog) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// startServers returns after the first scrapes of targets without discovery.
func startServers(t *testing.T, wanted ...Server) (*Servers, *lockedLog) {
	log := &lockedLog{}
	servers := NewServers(log.logger())
	t.Cleanup(servers.Close)
	servers.Sync(wanted)
	synctest.Wait()
	return servers, log
}

func elapse(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// exposedText fails the test if a registry would refuse the collector's series.
func exposedText(t testing.TB, collector prometheus.Collector) string {
	t.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&page, family); err != nil {
			t.Fatal(err)
		}
	}
	return page.String()
}

// wantLines checks for whole lines. One that starts with ! is text that must not occur.
func wantLines(t *testing.T, page string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if absent, negated := strings.CutPrefix(line, "!"); negated && strings.Contains(page, absent) {
			t.Errorf("%q is in:\n%.3000s", absent, page)
		} else if !negated && !strings.Contains("\n"+page, "\n"+line+"\n") {
			t.Errorf("%q is not in:\n%.3000s", line, page)
		}
	}
}

func enginePage(t testing.TB, name string) string {
	t.Helper()
	page, err := os.ReadFile("testdata/" + name + ".prom")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}
