package push

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/prompb"

	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/internal/testkit"
)

const testInterval = 15 * time.Second

// attempt is a write as the receiver sees it. The first has the number 1.
type attempt struct {
	number        int
	retry, native bool
	header        http.Header
}

// answerFunc may sleep. A status of 0 takes the write.
type answerFunc func(attempt) (status int, body string)

// rig is a pusher of gauges, each with its number as its label n and as its value, and a receiver that checks them.
type rig struct {
	t    *testing.T
	log  fixture.Log
	stop func() error

	mu sync.Mutex
	// first and last bound the gauges that exist.
	first, last int
	withNative  bool
	answer      answerFunc
	writes      int
	taken       map[string][]prompb.Sample
}

func startRig(t *testing.T, gauges int, answer answerFunc) *rig {
	r := &rig{t: t, last: gauges, answer: answer, taken: make(map[string][]prompb.Sample)}
	c := Config{URL: "http://receiver/write", RemoteWrite: true, Interval: testInterval}
	pusher, err := New(c, r, r.log.Logger())
	if err != nil {
		t.Fatal(err)
	}
	pusher.receiver.client.Transport.(*http.Transport).DialContext = testkit.Serve(t, r)
	pusher.receiver.client.Transport.(*http.Transport).Proxy = nil
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	var running sync.WaitGroup
	running.Go(func() { pusher.Run(ctx) })
	r.stop = sync.OnceValue(func() error {
		cancel()
		running.Wait()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		return pusher.Close(ctx)
	})
	t.Cleanup(func() {
		_ = r.stop()
		time.Sleep(time.Hour) // for the answers that sleep
	})
	time.Sleep(time.Second) // so that no test acts at the moment of a push
	return r
}

func (r *rig) Gather() ([]*dto.MetricFamily, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var gauges []*dto.Metric
	for n := r.first; n < r.last; n++ {
		gauges = append(gauges, gauge(float64(n), &dto.LabelPair{Name: new("n"), Value: new(strconv.Itoa(n))}))
	}
	registry := prometheus.NewRegistry()
	if r.withNative {
		native := prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 2}
		registry.MustRegister(prometheus.NewHistogram(native))
	}
	families, err := registry.Gather()
	return append(families, gaugeFamily("g", gauges...)), err
}

func (r *rig) change(edit func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit()
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	packed, _ := io.ReadAll(request.Body)
	body, err := snappy.Decode(nil, packed)
	var write prompb.WriteRequest
	version := request.Header.Get("X-Prometheus-Remote-Write-Version")
	if err != nil || write.Unmarshal(body) != nil || version != "0.1.0" {
		r.t.Errorf("a write is not valid: %v, %v", err, request.Header)
		return
	}
	a := attempt{
		retry:  request.Header.Get("Retry-Attempt") != "",
		native: len(write.Timeseries[0].Histograms) > 0,
		header: w.Header(),
	}
	r.change(func() { r.writes++; a.number = r.writes })
	if status, body := r.answer(a); status != 0 {
		http.Error(w, body, status)
		return
	}
	r.change(func() {
		for _, series := range write.Timeseries {
			r.take(series)
		}
	})
}

// take keeps a gauge by its number, and any other series by its name.
func (r *rig) take(series prompb.TimeSeries) {
	key := series.Labels[0].Value
	if key == "g" {
		key = series.Labels[len(series.Labels)-1].Value
	}
	for _, h := range series.Histograms {
		series.Samples = append(series.Samples, prompb.Sample{Value: h.Sum, Timestamp: h.Timestamp})
	}
	for _, sample := range series.Samples {
		if n, err := strconv.Atoi(key); err == nil && sample.Value != float64(n) && !value.IsStaleNaN(sample.Value) {
			r.t.Errorf("gauge %d got the value %v", n, sample.Value)
		}
		if old := r.taken[key]; len(old) > 0 && old[len(old)-1].Timestamp >= sample.Timestamp {
			r.t.Errorf("%s is out of order", key)
		}
		r.taken[key] = append(r.taken[key], sample)
	}
}

// history has a v for each of a series' values, and an x for each stale marker.
func (r *rig) history(key string) (marks string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, sample := range r.taken[key] {
		if value.IsStaleNaN(sample.Value) {
			marks += "x"
		} else {
			marks += "v"
		}
	}
	return marks
}

func (r *rig) wantHistory(key, want string) {
	r.t.Helper()
	if got := r.history(key); got != want {
		r.t.Errorf("%s has %q, want %q", key, got, want)
	}
}

// wantFresh also holds that no gauge has missed a push since its first sample.
func (r *rig) wantFresh(within time.Duration) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	for n := r.first; n < r.last; n++ {
		samples := r.taken[strconv.Itoa(n)]
		if len(samples) == 0 {
			r.t.Fatalf("gauge %d has no sample", n)
		}
		oldest, newest := time.UnixMilli(samples[0].Timestamp), time.UnixMilli(samples[len(samples)-1].Timestamp)
		if time.Since(newest) > within || len(samples) != 1+int(newest.Sub(oldest)/testInterval) {
			r.t.Fatalf("gauge %d has %d samples, the last %s ago", n, len(samples), time.Since(newest))
		}
	}
}

func takeAll(attempt) (int, string) { return 0, "" }

// downUntil answers 503 for a while from now.
func downUntil(while time.Duration) answerFunc {
	back := time.Now().Add(while)
	return func(attempt) (int, string) {
		if time.Now().Before(back) {
			return http.StatusServiceUnavailable, ""
		}
		return 0, ""
	}
}

func TestRemoteWriteKeepsUp(t *testing.T) {
	for name, test := range map[string]struct {
		lanes  int
		answer answerFunc
		within time.Duration
		warns  bool
	}{
		"with a distant receiver": {
			lanes:  writesAtOnce + 2,
			answer: func(attempt) (int, string) { time.Sleep(4 * time.Second); return 0, "" },
			within: testInterval + 8*time.Second,
		},
		"with a 503 in three": {
			lanes: 4,
			answer: func(a attempt) (int, string) {
				return []int{0, 0, http.StatusServiceUnavailable}[a.number%3], ""
			},
			within: testInterval,
		},
		"with writes that hang, are cut off, or are told to wait": {
			lanes: 4,
			answer: func(a attempt) (int, string) {
				switch {
				case a.retry:
				case a.number%12 == 3:
					time.Sleep(time.Minute)
					return http.StatusGatewayTimeout, ""
				case a.number%12 == 7:
					panic(http.ErrAbortHandler)
				case a.number%12 == 11:
					a.header.Set("Retry-After", "3")
					return http.StatusTooManyRequests, ""
				}
				return 0, ""
			},
			within: 2 * testInterval,
			warns:  true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := startRig(t, test.lanes*seriesInALane, test.answer)
				time.Sleep(4 * testInterval)
				r.wantFresh(test.within)
				if log := r.log.String(); strings.Contains(log, "Cannot push") != test.warns {
					t.Errorf("the log is: %s", log)
				}
			})
		})
	}
}

func TestRemoteWriteKeepsUpWhenAWriteOutlastsTheInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, 10, func(a attempt) (int, string) {
			time.Sleep(testInterval + 5*time.Second)
			if a.number == 1 {
				return http.StatusRequestTimeout, "the pusher has given up by now"
			}
			return 0, ""
		})
		time.Sleep(10 * time.Minute)
		r.wantFresh(time.Minute)
	})
}

func TestRemoteWriteOutlastsAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, 10, downUntil(10*time.Minute))
		time.Sleep(10*time.Minute + 2*testInterval)
		r.wantFresh(testInterval)
		r.wantHistory("0", strings.Repeat("v", 43))
		if log := r.log.String(); strings.Count(log, "503") == 0 || strings.Count(log, "works again") != 1 ||
			strings.Contains(log, anyAddress) {
			t.Errorf("the log is: %s", log)
		}
	})
}

func TestALongOutageLosesOnlyTheOldest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, 10, downUntil(40*time.Minute))
		time.Sleep(40*time.Minute + testInterval)
		r.wantFresh(testInterval)
		if kept := time.Duration(len(r.history("0"))) * testInterval; kept < maxBacklogAge || kept > keepEnded {
			t.Errorf("%s were kept", kept)
		}
		if log := r.log.String(); !strings.Contains(log, "dropped") {
			t.Errorf("the log is: %s", log)
		}
	})
}

func TestRetryAfterIsHeededWithinBounds(t *testing.T) {
	const longAgo = "Mon, 01 Jan 1990 00:00:00 GMT"
	for asked, want := range map[string]int{"20": 3, "86400": 1, "99999999999999999999": 1, longAgo: 25, "-9": 25} {
		synctest.Test(t, func(t *testing.T) {
			r := startRig(t, 1, func(a attempt) (int, string) {
				a.header.Set("Retry-After", asked)
				return http.StatusTooManyRequests, ""
			})
			time.Sleep(50 * time.Second)
			r.change(func() {
				if r.writes > want || r.writes < want/2 {
					t.Errorf("after %q came %d writes, want up to %d", asked, r.writes, want)
				}
			})
		})
	}
}

func TestWhatIsRefusedHoldsUpNothingElse(t *testing.T) {
	for answer, status := range map[string]int{"native histograms are disabled": 500, "no": 400, "never": 500} {
		synctest.Test(t, func(t *testing.T) {
			var attempts int
			r := startRig(t, 10, func(a attempt) (int, string) {
				if !a.native {
					return 0, ""
				}
				attempts++
				return status, answer
			})
			r.change(func() { r.withNative = true })
			time.Sleep(4 * testInterval)
			r.wantFresh(testInterval)
			synctest.Wait()
			if retried := attempts > 4; retried != (answer == "never") || !strings.Contains(r.log.String(), answer) {
				t.Errorf("%q was heard %d times, and the log is: %s", answer, attempts, &r.log)
			}
		})
	}
}

func TestASeriesThatEndsGetsOneStaleMarker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, 3, takeAll)
		r.change(func() { r.first, r.withNative = 2, true })
		time.Sleep(2 * testInterval)
		r.change(func() { r.first, r.withNative = 1, false })
		time.Sleep(testInterval)
		r.change(func() { r.withNative = true })
		if err := r.stop(); err != nil {
			t.Error(err)
		}
		for key, want := range map[string]string{"0": "vx", "1": "vxvvx", "2": "vvvvvx", "up": "vvvvvx", "h": "vvxvx"} {
			r.wantHistory(key, want)
		}
	})
}

// The rig checks each value against its labels, and each series' order.
func TestSeriesComeAndGoThroughOutages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		r := startRig(t, seriesInALane+50, func(a attempt) (int, string) {
			if time.Since(start)%(20*time.Minute) > 17*time.Minute || a.number%3 == 0 {
				return http.StatusBadGateway, ""
			}
			return 0, ""
		})
		random := rand.New(rand.NewPCG(1, 2))
		for step := range 24 {
			r.change(func() { r.first = 20*step + random.IntN(200); r.last = r.first + seriesInALane })
			time.Sleep(time.Minute)
		}
		if err := r.stop(); err != nil {
			t.Error(err)
		}
		for key := range r.taken {
			if history := r.history(key); !strings.HasSuffix(history, "vx") || strings.Contains(history, "xx") {
				t.Fatalf("%s has %s", key, history)
			}
		}
	})
}

func TestTheTableForgetsSeriesThatAreLongGone(t *testing.T) {
	var table table
	now := time.Now()
	for n := range 1000 {
		table.put([]prompb.Label{{Name: "n", Value: strconv.Itoa(n)}}, &prompb.TimeSeries{Samples: []prompb.Sample{{}}})
		table.take(now.Add(time.Duration(n) * time.Minute))
	}
	if most := int(keepEnded/time.Minute) + 2; len(table.places) > most || len(table.lanes[0].labels.unpack()) > most {
		t.Errorf("%d series are remembered", len(table.places))
	}
}

func TestCloseSaysWhatDidNotArrive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startRig(t, 10, downUntil(time.Hour))
		if err := r.stop(); err == nil || !strings.Contains(err.Error(), "503") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheBacklogIsBoundedInBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBacklog(func(ctx context.Context, _ []reading, _ func(error)) error { <-ctx.Done(); return nil })
		large := make([]byte, maxBacklogBytes/10)
		shared := &block{packed: large}
		for i := range 20 {
			time.Sleep(time.Second)
			b.add([]reading{{lane: i % 2, at: time.Now(), labels: shared, points: &block{packed: large}}})
		}
		// Each of the two lanes counts the labels once.
		held := slices.Concat(b.queues[0].held, b.queues[1].held)
		tooOld := func(r reading) bool { return time.Since(r.at) > 6*time.Second }
		err := b.await(t.Context())
		if len(held) != 7 || slices.ContainsFunc(held, tooOld) || !errors.Is(err, errDropped) {
			t.Errorf("%d readings are held, and the error is %v", len(held), err)
		}
		b.stop(nil)
	})
}
