package loadgen

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	promconfig "github.com/prometheus/common/config"

	"github.com/llmload/llmload/loadgen/internal/transport"
)

func realEngine(t *testing.T, dial transport.Dial) *Engine {
	engine := New(Options{Dial: dial})
	t.Cleanup(func() { engine.Shutdown(context.Background()) })
	return engine
}

func writeFile(t *testing.T, path, content string) string {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWhoseFaultAFailedDialIs(t *testing.T) {
	for _, c := range []struct {
		cause   error
		outcome Outcome
		class   Class
	}{
		{os.NewSyscallError("connect", syscall.ECONNREFUSED), Failure, ClassConnect},
		{&net.DNSError{Err: "no such host", IsNotFound: true}, Failure, ClassDNS},
		{os.NewSyscallError("socket", syscall.EMFILE), Incomplete, ""},
		{os.NewSyscallError("connect", syscall.EADDRNOTAVAIL), Incomplete, ""},
		{&net.DNSError{Err: "dial udp: socket: " + syscall.EMFILE.Error()}, Incomplete, ""},
	} {
		engine := realEngine(t, func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Err: c.cause}
		})
		got := runBatch(t, engine, oneTarget("http://server?key=hunter2"), oneRequest).results[0]
		if got.Outcome != c.outcome || got.Class != c.class || strings.Contains(got.Message+got.URL, "hunter2") {
			t.Errorf("%v: got %s, %q, %s at %s", c.cause, got.Outcome, got.Class, got.Message, got.URL)
		}
	}
}

func startTLS(t *testing.T, settings *tls.Config) (server *httptest.Server, ca string) {
	server = httptest.NewUnstartedServer(healthy(0))
	server.Config.ErrorLog, server.TLS, server.EnableHTTP2 = log.New(io.Discard, "", 0), settings, true
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func TestTLS(t *testing.T) {
	server, ca := startTLS(t, &tls.Config{NextProtos: []string{"h2", "http/1.1"}})
	settings := oneTarget(server.URL)
	if got := runBatch(t, realEngine(t, nil), settings, oneRequest).results[0]; got.Class != ClassTLS {
		t.Errorf("an unknown CA: got %q, %s", got.Class, got.Message)
	}
	for _, http2 := range []bool{false, true} {
		settings.Targets[0].HTTP = config.HTTP{TLSConfig: promconfig.TLSConfig{CA: ca}, EnableHTTP2: http2}
		got := runBatch(t, realEngine(t, nil), settings, Batch{Load: config.Load{Concurrency: 1}, Requests: 2}).results
		if got[0].Outcome != Success || got[0].Connect == 0 || got[0].TLS == 0 || got[1].Outcome != Success || got[1].TTFT == 0 {
			t.Errorf("HTTP/2 %t: %+v", http2, got)
		}
	}
}

func TestARotatedCertificateNeedsNoReload(t *testing.T) {
	server, ca := startTLS(t, nil)
	engine, settings := realEngine(t, nil), oneTarget(server.URL)
	file := writeFile(t, filepath.Join(t.TempDir(), "ca.pem"), otherCA(t))
	settings.Targets[0].HTTP.TLSConfig.CAFile = file
	for _, step := range []struct {
		rotate func()
		want   Outcome
	}{{func() {}, Failure}, {func() { _ = os.Remove(file) }, Incomplete}, {func() { writeFile(t, file, ca) }, Success}} {
		step.rotate()
		if got := runBatch(t, engine, settings, oneRequest).results[0]; got.Outcome != step.want {
			t.Errorf("got %s, want %s: %s", got.Outcome, step.want, got.Message)
		}
	}
}

func otherCA(t *testing.T) string {
	public, private, _ := ed25519.GenerateKey(nil)
	ca := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestAConnectionIsReusedButGivenUpBeforeTheServerWould(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(token, done, 5*ms))
		dials, dial := new(atomic.Int64), r.options.Dial
		r.options.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			dials.Add(1)
			return dial(ctx, network, address)
		}
		for _, step := range []struct {
			idle  time.Duration
			dials int
		}{{0, 1}, {0, 2}, {time.Second, 2}, {4 * time.Second, 3}} {
			time.Sleep(step.idle)
			r.once()
			near(t, "dials", int(dials.Load()), step.dials, 0)
		}
	})
}

func TestALostConnectionIsTheServersUnlessItWasClosingAlready(t *testing.T) {
	for name, c := range map[string]struct {
		load                 config.Load
		server               string
		incomplete, failures int
	}{
		"back to back":           {config.Load{Concurrency: 1}, "", 1, 0},
		"back to back, known":    {config.Load{Concurrency: 1}, "llama.cpp", 0, 0},
		"after lying idle a bit": {config.Load{Type: config.LoadConstant, Rate: 10}, "", 0, 4},
	} {
		synctest.Test(t, func(t *testing.T) {
			// This server drops the request that follows a reply on the same connection.
			var open atomic.Bool
			r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
				if open.Swap(false) {
					panic(http.ErrAbortHandler)
				}
				open.Store(!r.Close)
				w.Header().Set("Server", c.server)
				healthy(0)(w, r)
			})
			seen := runBatch(t, r.Engine, r.wanted, Batch{Load: c.load, Requests: 10})
			if seen.count(Incomplete) != c.incomplete || seen.count(Failure) != c.failures || len(r.arrivals) != 10 {
				t.Errorf("%s: %d incomplete, %d failures, %d arrivals", name, seen.count(Incomplete), seen.count(Failure), len(r.arrivals))
			}
		})
	}
}

func TestAnEchoedSecretIsRemoved(t *testing.T) {
	const secret = `hunter2<"/&=>` + "-0123456789"
	echo := func(r *http.Request) string {
		user, password, _ := r.BasicAuth()
		return fmt.Sprintf("seen %q %s %s %s %s", r.Header["Authorization"], r.Header["X-Key"], r.URL, user, password)
	}
	for name, set := range map[string]func(*config.Target){
		"api_key":    func(to *config.Target) { to.APIKey = secret },
		"a long key": func(to *config.Target) { to.APIKey = promconfig.Secret(strings.Repeat("hunter2", 2000)) },
		"api_key_file": func(to *config.Target) {
			to.APIKeyFile = writeFile(t, filepath.Join(t.TempDir(), "key"), secret+"\r\n")
		},
		"userinfo":   func(to *config.Target) { to.URL = "http://me:hunter2@server" },
		"query":      func(to *config.Target) { to.URL = "http://server?code=hunter2%2Fx" },
		"basic_auth": func(to *config.Target) { to.HTTP.BasicAuth = &promconfig.BasicAuth{Username: "me", Password: secret} },
		"header": func(to *config.Target) {
			to.HTTP.HTTPHeaders = &promconfig.Headers{Headers: map[string]promconfig.Header{"x-key": {Secrets: []promconfig.Secret{secret}}}}
		},
	} {
		for _, reply := range []func(string) http.HandlerFunc{
			func(text string) http.HandlerFunc { return script(401, text) },
			func(text string) http.HandlerFunc { return script(fmt.Sprintf("data: {\"error\":%q}\n\n", text)) },
		} {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, func(w http.ResponseWriter, r *http.Request) { reply(echo(r))(w, r) })
				set(r.target())
				if got := r.once(); strings.Contains(got.Message+got.URL, "hunter2") || !strings.Contains(got.Message, "<secret>") {
					t.Errorf("%s: %s at %s", name, got.Message, got.URL)
				}
			})
		}
	}
}

func TestAKeyFileIsReadForEachRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer new" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			healthy(0)(w, r)
		})
		r.target().APIKeyFile = filepath.Join(t.TempDir(), "key")
		if got := r.once(); got.Outcome != Incomplete {
			t.Errorf("no file: %s", got.Outcome)
		}
		for key, want := range map[string]Outcome{"": Incomplete, "old": Failure, "\ufeffnew\r\n": Success} {
			writeFile(t, r.target().APIKeyFile, key)
			if got := r.once(); got.Outcome != want {
				t.Errorf("key %q: got %s, want %s", key, got.Outcome, want)
			}
		}
	})
}

func TestATokenServerIsNotTheTarget(t *testing.T) {
	grant := func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(3 * time.Second)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token":"granted","expires_in":3600}`)
	}
	for name, c := range map[string]struct {
		tokens  http.HandlerFunc
		outcome Outcome
		class   Class
		ttft    time.Duration
	}{
		"slow":     {grant, Success, "", 100 * ms},
		"refusing": {script(401, "no"), Failure, ClassAuth, 0},
		"broken":   {script(500, "oops"), Incomplete, "", 0},
		"hung":     {script(time.Hour), Incomplete, "", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Host == "tokens" {
					c.tokens(w, r)
				} else if r.Header.Get("Authorization") == "Bearer granted" {
					healthy(100*ms)(w, r)
				}
			})
			r.target().HTTP.OAuth2 = &promconfig.OAuth2{ClientID: "id", ClientSecret: "secret", TokenURL: "http://tokens"}
			if got := r.once(); got.Outcome != c.outcome || got.Class != c.class || got.TTFT != c.ttft {
				t.Errorf("%s: got %s, %q, TTFT %s: %s", name, got.Outcome, got.Class, got.TTFT, got.Message)
			}
		})
	}
}

func TestTheKeyGoesInTheHeaderThatIsNamed(t *testing.T) {
	for _, c := range []struct{ api, named, header, value string }{
		{"chat", "", "Authorization", "Bearer k"}, {"chat", "api-key", "Api-Key", "k"},
		{"anthropic", "", "X-Api-Key", "k"}, {"anthropic", "authorization", "Authorization", "Bearer k"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
				if all := r.Header.Get("Authorization") + r.Header.Get("Api-Key") + r.Header.Get("X-Api-Key"); all != c.value || r.Header.Get(c.header) != all {
					t.Errorf("%+v: got %v", c, r.Header)
				}
				w.WriteHeader(http.StatusUnauthorized)
			})
			r.target().API, r.target().APIKey, r.target().APIKeyHeader = c.api, "k", c.named
			if got := r.once(); got.Class != ClassAuth || strings.Contains(got.Message, "api_key_header") != (c.header == "X-Api-Key") {
				t.Errorf("%+v: %s", c, got.Message)
			}
		})
	}
}
