package hub

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var content = strings.Repeat("a prompt\n", 1000)

// startHub points the environment at handler and an empty cache, whose folder it returns.
func startHub(t *testing.T, handler http.HandlerFunc) (*httptest.Server, string) {
	server, home := httptest.NewServer(handler), t.TempDir()
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_TOKEN", "hf_secret\n")
	t.Setenv("HF_HOME", home)
	return server, filepath.Join(home, "llmload")
}

func fetch(t *testing.T, name string) (string, error) {
	address, err := Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	path, err := Fetch(t.Context(), address, 1<<20)
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

func serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Etag", `"v1"`)
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func breakOff(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Etag", `"v1"`)
	w.Header().Set("Content-Length", fmt.Sprint(len(content)))
	fmt.Fprint(w, content[:100])
}

func TestTheTokenGoesToTheHubAloneAndTheCacheOutlastsIt(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token followed a redirect")
		}
		serve(w, r)
	}))
	defer storage.Close()
	server, _ := startHub(t, func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != "/datasets/o/n/resolve/refs%2Fpr%2F1/data/my%20file.txt" ||
			r.Header.Get("Authorization") != "Bearer hf_secret" {
			t.Errorf("asked for %s with %q", r.RequestURI, r.Header.Get("Authorization"))
		}
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
		http.Redirect(w, r, storage.URL, http.StatusFound)
	})
	for _, name := range []string{
		"hf://o/n@refs%2Fpr%2F1/data/my file.txt",
		"hf://datasets/o/n@refs%2Fpr%2F1/data/my file.txt",
	} {
		if text, err := fetch(t, name); err != nil || text != content {
			t.Errorf("%s: got %d bytes, %v", name, len(text), err)
		}
		server.Close()
	}
}

func TestABrokenTransferResumesOrRestarts(t *testing.T) {
	for _, ranges := range []bool{true, false} {
		var requests atomic.Int32
		startHub(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case requests.Add(1) == 1:
				breakOff(w, r)
			case r.Header.Get("Range") != "bytes=100-":
				t.Errorf("asked for the range %q", r.Header.Get("Range"))
			case ranges:
				serve(w, r)
			default:
				fmt.Fprint(w, content)
			}
		})
		if text, err := fetch(t, "hf://o/n/a.txt"); err != nil || text != content {
			t.Errorf("with ranges %v: got %d bytes, %v", ranges, len(text), err)
		}
	}
}

func TestAFailedDownloadLeavesNothingBehind(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for want, fault := range map[string]http.HandlerFunc{
		"broke off":       breakOff,
		"set HF_TOKEN":    status(http.StatusUnauthorized),
		"the file's path": status(http.StatusNotFound),
		"status 503": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "0.001")
			w.WriteHeader(http.StatusServiceUnavailable)
		},
		"a web page":     func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in") },
		"limit of 1 MiB": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat(content, 200)) },
		"many redirects": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/?signature=secret", http.StatusFound)
		},
		"SHA-256": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/stored" {
				serve(w, r)
				return
			}
			w.Header().Set("X-Linked-Etag", strings.Repeat("0", 64))
			http.Redirect(w, r, "/stored", http.StatusFound)
		},
	} {
		var mended atomic.Bool
		_, cache := startHub(t, func(w http.ResponseWriter, r *http.Request) {
			if mended.Load() {
				serve(w, r)
			} else {
				fault(w, r)
			}
		})
		_, err := fetch(t, "hf://o/n/a.txt")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
		if left, _ := os.ReadDir(cache); len(left) > 0 {
			t.Errorf("%s: left %v", want, left)
		}
		mended.Store(true)
		if text, err := fetch(t, "hf://o/n/a.txt"); err != nil || text != content {
			t.Errorf("%s: afterwards got %d bytes, %v", want, len(text), err)
		}
	}
}

func TestAKilledDownloadIsClearedAway(t *testing.T) {
	_, cache := startHub(t, serve)
	part, err := createPart(filepath.Join(cache, "a"))
	if err != nil {
		t.Fatal(err)
	}
	longAgo := time.Now().Add(-2 * abandonedAfter)
	if err := errors.Join(part.Close(), os.Chtimes(part.Name(), time.Time{}, longAgo)); err != nil {
		t.Fatal(err)
	}
	text, err := fetch(t, "hf://o/n/a.txt")
	if left, _ := os.ReadDir(cache); err != nil || text != content || len(left) != 1 {
		t.Errorf("got %d bytes, %v, and a cache of %v", len(text), err, left)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"hf://o/n/a.txt",
		"hf://datasets/o/n@a%2Fb/c/d",
		"hf://o/n@%2e%2e/a",
		`hf://o/n/..\a?b#c`,
	} {
		f.Add(seed)
	}
	f.Setenv("HF_ENDPOINT", "http://127.0.0.1:1")
	f.Setenv("HF_HOME", "/cache")
	f.Fuzz(func(t *testing.T, text string) {
		address, err := Parse(text)
		if err != nil {
			return
		}
		location, err := address.url()
		if err != nil {
			t.Fatal(err)
		}
		path, _ := address.cachePath(location)
		if filepath.Dir(path) != "/cache/llmload" || location.Host != "127.0.0.1:1" ||
			location.RawQuery != "" || strings.Contains(location.EscapedPath(), "/../") {
			t.Errorf("%q is fetched from %s into %s", text, location, path)
		}
	})
}

func TestABusyHubIsAskedAgainWhenItSays(t *testing.T) {
	var requests atomic.Int32
	startHub(t, func(w http.ResponseWriter, r *http.Request) {
		if n := requests.Add(1); n < 3 {
			w.Header().Set("Retry-After", "0.001")
			w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusBadGateway}[n-1])
		} else {
			serve(w, r)
		}
	})
	if text, err := fetch(t, "hf://o/n/a.txt"); err != nil || text != content {
		t.Errorf("got %d bytes, %v", len(text), err)
	}
	var d download
	for i, c := range []struct {
		limit string
		want  time.Duration
	}{
		{"", time.Second},
		{`"api";r=9;t=55`, 2 * time.Second},
		{`"api";r=0;t=55`, 56 * time.Second},
		{`"api";r=0;t=9999`, longestWait},
	} {
		if got := d.waitAfter(http.Header{"Ratelimit": {c.limit}}); got != c.want {
			t.Errorf("refusal %d, %s: a wait of %s", i, c.limit, got)
		}
	}
}

func TestOfflineUsesOnlyTheCache(t *testing.T) {
	startHub(t, serve)
	for _, step := range []struct {
		offline string
		loads   bool
	}{{"1", false}, {"Yes", false}, {"0", true}, {"TRUE", true}} {
		t.Setenv("HF_HUB_OFFLINE", step.offline)
		_, err := fetch(t, "hf://o/n/a.txt")
		if (err == nil) != step.loads || err != nil && !strings.Contains(err.Error(), "HF_HUB_OFFLINE") {
			t.Errorf("HF_HUB_OFFLINE=%s: %v", step.offline, err)
		}
	}
}
