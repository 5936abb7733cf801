package discovery

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/discovery/targetgroup"

	"github.com/llmload/llmload/loadgen"
)

// watched is a running watcher's updates, as text, and its log, which may be read after Stop.
type watched struct {
	*Watcher
	updates chan string
	log     bytes.Buffer
}

func watch(t *testing.T, text string, replace ...*source) *watched {
	t.Helper()
	w := &watched{updates: make(chan string, 100)}
	var err error
	if w.Watcher, err = New("t", mustDecode(t, text), slog.New(slog.NewTextHandler(&w.log, nil))); err != nil {
		t.Fatal(err)
	}
	if replace != nil {
		w.sources = replace
	}
	w.Run(func(replicas []Replica) {
		plain := []loadgen.Replica{}
		for _, r := range replicas {
			plain = append(plain, loadgen.Replica{Name: r.Name, Address: r.Address})
		}
		w.updates <- fmt.Sprint(plain)
	})
	t.Cleanup(w.Stop)
	return w
}

func (w *watched) wantNext(t *testing.T, want string) {
	t.Helper()
	select {
	case got := <-w.updates:
		if got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	case <-time.After(time.Minute):
		t.Fatalf("no update, want %s", want)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAHalfWrittenFileKeepsTheList(t *testing.T) {
	for _, name := range []string{"replicas.json", "replicas.yml"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(t.TempDir(), name)
			writeFile(t, path, `[{"targets": ["a:1"]}, {"targets": ["b:1"]}]`)
			w := watch(t, fmt.Sprintf("file_sd_configs: [{files: [%q], refresh_interval: 1s}]", path))
			w.wantNext(t, "[{a:1 a:1} {b:1 b:1}]")
			writeFile(t, path, "")
			time.Sleep(2 * quietPeriod)
			writeFile(t, path, `[{"targets": ["a:`)
			time.Sleep(longestDelay)
			writeFile(t, path, `[{"targets": ["b:1"]}]`)
			w.wantNext(t, "[{b:1 b:1}]")
			writeFile(t, path, "[]")
			w.wantNext(t, "[]")
		})
	}
}

func TestAnHTTPOutageKeepsTheList(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Connection", "close")
		switch n := requests.Add(1); {
		case n == 2:
			fmt.Fprint(w, `[{"targets": ["a:1"], "labels": {"pod": "one"}}]`)
		case n < 5:
			panic(http.ErrAbortHandler)
		default:
			fmt.Fprint(w, `[{"targets": ["b:1"], "labels": {"pod": "two"}}]`)
		}
	}))
	defer service.Close()
	address := strings.Replace(service.URL, "//", "//hunter2:hunter2@", 1) + "?key=hunter2"
	w := watch(t, fmt.Sprintf("http_sd_configs: [{url: %q, refresh_interval: 1s}]\nrelabel_configs: [{source_labels: [pod], target_label: replica}]", address))
	w.wantNext(t, "[{one a:1}]")
	w.wantNext(t, "[{two b:1}]")
	w.Stop()
	if log := w.log.String(); strings.Count(log, "Unable to refresh") != 1 || strings.Contains(log, "hunter2") {
		t.Errorf("the log is:\n%s", log)
	}
	if w.Errors() != 3 {
		t.Errorf("%d errors, want 3", w.Errors())
	}
}

func TestAByteOrderMarkIsNamed(t *testing.T) {
	for _, mark := range []string{"\ufeff", "\xff\xfe", "\xfe\xff"} {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "a.json"), mark+"[]")
		writeFile(t, filepath.Join(dir, "b.json"), `[{"targets": ["b:1"]}]`)
		w := watch(t, fmt.Sprintf("file_sd_configs: [{files: [%q]}]", filepath.Join(dir, "*.json")))
		w.wantNext(t, "[{b:1 b:1}]")
		w.Stop()
		if log := w.log.String(); !strings.Contains(log, "a.json") || !strings.Contains(log, "byte-order mark") {
			t.Errorf("%q: the log is:\n%s", mark, log)
		}
	}
}

// scripted is a mechanism that sends what the test gives it.
type scripted chan []*targetgroup.Group

func (s scripted) Run(ctx context.Context, found chan<- []*targetgroup.Group) {
	for {
		select {
		case <-ctx.Done():
			return
		case groups := <-s:
			found <- groups
		}
	}
}

func (s scripted) as(mechanism string) *source {
	return &source{mechanism: mechanism, discoverer: s, groups: make(map[string]*targetgroup.Group)}
}

func groupOf(addresses ...string) []*targetgroup.Group {
	group := &targetgroup.Group{}
	for _, address := range addresses {
		address, name, _ := strings.Cut(address, "=")
		group.Targets = append(group.Targets, model.LabelSet{model.AddressLabel: model.LabelValue(address), replicaLabel: model.LabelValue(name)})
	}
	return []*targetgroup.Group{group}
}

const anyMechanism = "file_sd_configs: [{files: [unread.json]}]"

func TestTheFirstListWaitsForARealAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dns := make(scripted)
		w := watch(t, anyMechanism, dns.as("dns"))
		dns <- nil
		time.Sleep(time.Minute)
		dns <- groupOf("a:1")
		w.wantNext(t, "[{a:1 a:1}]")
	})
}

func TestTheFirstListWaitsBrieflyForAllMechanisms(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		quick, slow, dead := make(scripted), make(scripted), make(scripted)
		w := watch(t, anyMechanism, quick.as("http"), slow.as("http"), dead.as("http"))
		quick <- groupOf("a:1")
		time.Sleep(patience / 2)
		slow <- groupOf("b:1")
		w.wantNext(t, "[{a:1 a:1} {b:1 b:1}]")
	})
}

func TestConstantChurnDoesNotHoldUpdatesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events := make(scripted)
		w := watch(t, anyMechanism, events.as("kubernetes"))
		for range 2 * longestDelay / (quietPeriod / 2) {
			events <- groupOf("a:1")
			time.Sleep(quietPeriod / 2)
		}
		if len(w.updates) != 1 {
			t.Errorf("%d updates, want 1", len(w.updates))
		}
	})
}

func TestReplicasAreDistinctAndSound(t *testing.T) {
	var log bytes.Buffer
	got := replicasOf(groupOf("a:1", "a:1= pod ", " b:1 ", "b:1", "c:1=twin", "d:1=twin", "[::1]:1", "bare",
		"", ":1", "e:", "e:0", "e:65536", "e:http", "::1", "http://e:1", "e:1/v1", "user:hunter2@e:1", "e f:1", "e,f:1", "e:1=two\nlines",
	), nil, slog.New(slog.NewTextHandler(&log, nil)))
	want := []Replica{{Name: "[::1]:1", Address: "[::1]:1"}, {Name: "b:1", Address: "b:1"}, {Name: "bare", Address: "bare"}, {Name: "pod", Address: "a:1"}, {Name: "twin@c:1", Address: "c:1"}, {Name: "twin@d:1", Address: "d:1"}}
	if !slices.Equal(got, want) || !strings.Contains(log.String(), "count=13") {
		t.Errorf("got %v and the log:\n%s", got, &log)
	}
}

func TestReplicasAreBounded(t *testing.T) {
	var addresses []string
	for port := range maxReplicas + 1 {
		addresses = append(addresses, fmt.Sprint("a:", port+1))
	}
	var log bytes.Buffer
	if got := replicasOf(groupOf(addresses...), nil, slog.New(slog.NewTextHandler(&log, nil))); len(got) != maxReplicas || !strings.Contains(log.String(), "too many") {
		t.Errorf("got %d replicas and the log:\n%s", len(got), &log)
	}
}
