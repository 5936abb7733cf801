package loadgen

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	promconfig "github.com/prometheus/common/config"
	"golang.org/x/net/http2"
)

// Each seed mixes flapping replicas, reloads, refusals, hangs, and slow listings and tokens.
func TestAServerGetsNoMoreThanTheLimitsAllowAndAllThatIsCounted(t *testing.T) {
	const rate, maxInFlight, wait, tokensAnHour = 10, 12, 3 * time.Second, 1_200_000
	for seed := range uint64(10) {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			random, mood := rand.New(rand.NewPCG(seed, 0)), 0
			open, quietUntil, times, billed := map[string]int{}, map[string]time.Time{}, map[string][]time.Time{}, 0
			r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
				mu.Lock()
				now, host, mood := time.Now(), request.Host, mood
				mu.Unlock()
				if !strings.HasSuffix(request.URL.Path, "/completions") {
					w.Header().Set("Content-Type", "application/json")
					script(time.Duration(mood)*time.Second, fmt.Sprintf(`{"access_token":"t","expires_in":15,"data":[{"id":"m%d"}]}`, mood))(jsonWriter{w}, request)
					return
				}
				mu.Lock()
				times[host] = append(slices.DeleteFunc(times[host], func(at time.Time) bool { return now.Sub(at) >= 100*ms }), now)
				if open[host]++; open[host] > maxInFlight || len(times[host]) > rate+2 || now.Before(quietUntil[host]) && quietUntil[host].Sub(now) < wait {
					t.Errorf("seed %d: %s has %d open, %d at once, and asked for quiet for another %s", seed, host, open[host], len(times[host]), quietUntil[host].Sub(now))
				}
				if mood == 1 {
					quietUntil[host] = now.Add(wait)
					w.Header().Set("Retry-After", "3")
				} else if mood != 2 {
					billed += 100
				}
				mu.Unlock()
				defer func() { mu.Lock(); open[host]--; mu.Unlock() }()
				[]http.HandlerFunc{healthy(0), script(503), script(404), script(token, 5*time.Second), script(token, cut{}), healthy(2 * time.Second)}[mood](w, request)
			})
			fleet, other := *r.target(), *r.target()
			fleet.Model, fleet.Discovered, fleet.Budget.TokensPerHour, other.Name = "", true, tokensAnHour, "other"
			fleet.HTTP.OAuth2 = &promconfig.OAuth2{ClientID: "id", ClientSecret: "secret", TokenURL: "http://tokens"}
			r.profile().Targets, r.profile().Load.MaxInFlight = nil, maxInFlight
			for step := range 240 {
				switch r.wanted.Targets = []config.Target{other, fleet}; random.IntN(8) {
				case 0, 1:
					mu.Lock()
					mood = random.IntN(6)
					mu.Unlock()
				case 2:
					r.profile().Load.Rate = rate - random.Float64()
				case 3:
					fleet.Labels = map[string]string{"edit": fmt.Sprint(step)}
				case 4:
					r.wanted.Targets = r.wanted.Targets[:1]
				}
				r.commit()
				r.SetReplicas("t", []Replica{{"a", "a:1"}, {"b", "b:1"}}[:min(2, random.IntN(6))])
				time.Sleep(500 * ms)
			}
			r.Shutdown(t.Context())
			reached := slices.DeleteFunc(r.total().results, func(r Result) bool { return r.Status == 0 || !strings.HasSuffix(r.URL, "/completions") })
			arrivals := slices.DeleteFunc(r.arrivals, func(a arrival) bool { return a.host == "tokens" })
			near(t, "requests counted", len(reached), len(arrivals), 0)
			near(t, "ended requests", len(r.total().results), r.total().sent, 0)
			spent := 0
			for _, result := range r.total(func(f Flow) bool { return f.Target == "t" }).results {
				if result.Status == http.StatusOK {
					spent += 100
				}
			}
			// The budget starts with a minute's worth. The prompts of cut replies are only estimated.
			if most := tokensAnHour / 20 * 11 / 10; spent > most || spent == 0 || billed < spent {
				t.Errorf("seed %d: %d tokens in two minutes, of %d", seed, spent, most)
			}
		})
	}
}

// jsonWriter keeps a script from calling its reply a stream.
type jsonWriter struct{ http.ResponseWriter }

func (jsonWriter) Header() http.Header { return http.Header{} }

func TestLimitsOutlastAReplicasAbsence(t *testing.T) {
	waitAMinute := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(http.StatusTooManyRequests)
	}
	for want, reply := range map[int]http.HandlerFunc{4: script(time.Hour), 1: waitAMinute} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, reply)
			r.target().Discovered, r.profile().Load.MaxInFlight = true, 4
			r.commit()
			for i := range 20 {
				r.SetReplicas("t", []Replica{{"a", "a:1"}}[:1-i%2])
				time.Sleep(time.Second)
			}
			near(t, "requests", r.total().sent, want, 0)
			time.Sleep(time.Hour)
			r.commit()
			near(t, "what is remembered an hour later", len(r.steadyRosters["t"].senders)+len(r.steadyRosters["t"].replicas), 0, 0)
		})
	}
}

func TestNoBurstFollowsASlowListingOrToken(t *testing.T) {
	for name, slow := range map[string]func(*config.Target){
		"listing": func(to *config.Target) { to.Model = "" },
		"token": func(to *config.Target) {
			to.HTTP.OAuth2 = &promconfig.OAuth2{ClientID: "id", ClientSecret: "secret", TokenURL: "http://tokens"}
		},
	} {
		for _, bounded := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
					if strings.HasSuffix(r.URL.Path, "/completions") {
						healthy(0)(w, r)
						return
					}
					w.Header().Set("Content-Type", "application/json")
					script(5*time.Second, `{"access_token":"t","expires_in":3600,"data":[{"id":"m"}]}`)(jsonWriter{w}, r)
				})
				if slow(r.target()); bounded {
					near(t, name+": a batch's successes", runBatch(t, r.Engine, r.wanted, Batch{Load: r.profile().Load, Requests: 60}).count(Success), 60, 0)
					return
				}
				r.commit()
				time.Sleep(4900 * ms)
				near(t, name+": skipped meanwhile", r.total().skipped[SkipUnready], 38, 1)
				near(t, name+": requests in the next half second", len(r.watch(500*ms)), 14, 2)
			})
		}
	}
}

func TestAHungTokenServerDoesNotHoldUpShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(time.Hour))
		r.target().HTTP.OAuth2 = &promconfig.OAuth2{ClientID: "id", ClientSecret: "secret", TokenURL: "http://tokens"}
		r.commit()
		time.Sleep(3 * time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r.Shutdown(ctx)
		near(t, "time until the end", time.Since(r.started), 4*time.Second, 0)
	})
}

func TestErrorsAddUpWhileTheListedModelVaries(t *testing.T) {
	for _, names := range []int64{2, 1000} {
		synctest.Test(t, func(t *testing.T) {
			var listings atomic.Int64
			r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					fmt.Fprintf(w, `{"data":[{"id":"m%d"}]}`, listings.Add(1)%names)
				} else {
					script(404)(w, r)
				}
			})
			r.target().Model = ""
			r.commit()
			time.Sleep(10 * time.Second)
			r.Shutdown(t.Context())
			onShow := make(map[string]bool)
			for _, f := range r.opened() {
				if !f.closed {
					onShow[f.Model] = true
				}
			}
			near(t, "errors of the models on show", r.total(func(f Flow) bool { return onShow[f.Model] }).count(Failure), 100, 0)
			if len(onShow) > maxParked+2 {
				t.Errorf("%d models are on show", len(onShow))
			}
		})
	}
}

// refuseStreams answers each request with REFUSED_STREAM, as a full proxy does.
func refuseStreams(refused *atomic.Int64) func(*http.Server, *tls.Conn, http.Handler) {
	return func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(conn, conn)
		_ = framer.WriteSettings()
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			if frame.Header().Type == http2.FrameHeaders {
				refused.Add(1)
				_ = framer.WriteRSTStream(frame.Header().StreamID, http2.ErrCodeRefusedStream)
			}
		}
	}
}

func TestARefusedStreamIsOneRequestAndAnError(t *testing.T) {
	for _, model := range []string{"m", ""} {
		var refused atomic.Int64
		server := httptest.NewUnstartedServer(nil)
		server.EnableHTTP2, server.Config.TLSNextProto = true, map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": refuseStreams(&refused)}
		server.StartTLS()
		settings := oneTarget(server.URL)
		settings.Targets[0].Model, settings.Targets[0].HTTP = model, config.HTTP{EnableHTTP2: true, TLSConfig: promconfig.TLSConfig{InsecureSkipVerify: true}}
		seen := runBatch(t, realEngine(t, nil), settings, Batch{Load: config.Load{Concurrency: 1}, Requests: 3})
		if refused.Load() != 3 || seen.count(Failure) != 3 || !strings.Contains(seen.results[2].Message, "refused the HTTP/2 stream") {
			t.Errorf("model %q: %d were refused: %+v", model, refused.Load(), seen.results)
		}
		server.CloseClientConnections()
		server.Close()
	}
}

func TestAHalfRotatedClientCertificateIsNotTheServersFault(t *testing.T) {
	server, ca := startTLS(t, &tls.Config{ClientAuth: tls.RequireAnyClientCert})
	key, _ := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	engine, settings, dir := realEngine(t, nil), oneTarget(server.URL), t.TempDir()
	settings.Targets[0].HTTP.TLSConfig = promconfig.TLSConfig{
		CA: ca, CertFile: filepath.Join(dir, "cert"), KeyFile: writeFile(t, filepath.Join(dir, "key"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
	}
	for i, want := range []Outcome{Success, Incomplete, Success} {
		writeFile(t, filepath.Join(dir, "cert"), []string{ca, otherCA(t), ca}[i])
		if got := runBatch(t, engine, settings, oneRequest).results[0]; got.Outcome != want {
			t.Errorf("step %d: %s: %s", i, got.Outcome, got.Message)
		}
	}
}

func TestSecretsBesideTheKeyAreRemoved(t *testing.T) {
	oauth := func(r *rig, tokenURL string) {
		r.target().HTTP.OAuth2 = &promconfig.OAuth2{ClientID: "id", ClientSecretFile: writeFile(t, filepath.Join(t.TempDir(), "secret"), "hunter2\n"), TokenURL: tokenURL}
	}
	for name, set := range map[string]func(*rig){
		"extra_body": func(r *rig) {
			r.profile().Request.ExtraBody = map[string]any{"auth": map[string]any{"pass": "hunter2"}}
		},
		"client_secret_file": func(r *rig) { oauth(r, "http://tokens") },
		"token_url":          func(r *rig) { oauth(r, "http://tokens?code=hunter2b") },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, script(400, "cannot accept hunter2 or hunter2b"))
			if set(r); name != "token_url" {
				r.answer(script(400, "cannot accept hunter2"))
			}
			if got := r.once(); strings.Contains(got.Message, "hunter2") || !strings.Contains(got.Message, "cannot accept <secret>") {
				t.Errorf("%s: %s", name, got.Message)
			}
		})
	}
}

func TestWhatAConfigMultipliesOutToIsBounded(t *testing.T) {
	settings := oneTarget("server")
	for i := range 300 {
		target, profile := settings.Targets[0], settings.Profiles[0]
		target.Name, profile.Name = fmt.Sprint(i), fmt.Sprint(i)
		settings.Targets, settings.Profiles = append(settings.Targets, target), append(settings.Profiles, profile)
	}
	if err := settings.Validate(); err == nil || !strings.Contains(err.Error(), "90601") {
		t.Errorf("all to all: %v", err)
	}
	for i := range settings.Profiles {
		settings.Profiles[i].Targets = []string{settings.Targets[i].Name}
	}
	if err := settings.Validate(); err != nil {
		t.Errorf("one to one: %v", err)
	}
}
