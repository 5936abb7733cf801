package scrape_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/collector/scrape"
)

// router gives each of its workers' pages in turn.
type router struct {
	delay time.Duration

	mu       sync.Mutex
	pages    []string
	scrapes  int
	readings []scrape.Reading
}

// worker is asleep with a long queue, so that its page would hold traffic back.
func worker(started, tokens int) string {
	return fmt.Sprintf(`process_start_time_seconds %d
vllm:generation_tokens_total %d
vllm:num_requests_running 1
vllm:num_requests_waiting 50
vllm:engine_sleep_state{sleep_state="awake"} 0
`, started, tokens)
}

func (r *router) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case <-time.After(r.delay):
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scrapes++
	page := r.pages[r.scrapes%len(r.pages)]
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(page))}, nil
}

func (r *router) server() scrape.Server {
	server := new(fixture.Engine).Server("t")
	server.Client = &http.Client{Transport: r}
	return server
}

func (r *router) watch(t *testing.T) {
	pool := scrape.NewPool(new(fixture.Log).Logger(), func(reading scrape.Reading) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.readings = append(r.readings, reading)
	})
	t.Cleanup(pool.Close)
	pool.Sync([]scrape.Server{r.server()})
}

// serve returns the readings that come in that time.
func (r *router) serve(duration time.Duration, pages ...string) []scrape.Reading {
	r.mu.Lock()
	r.pages, r.readings = pages, nil
	r.mu.Unlock()
	fixture.Elapse(duration)
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.readings
}

func TestNothingRestsOnAMixedPage(t *testing.T) {
	type stage struct {
		pages []string
		mixed bool
	}
	alike := []string{worker(1, 0), worker(1, 0)}
	unlike := []string{worker(1, 9), worker(1, 8)}
	for name, stages := range map[string][]stage{
		"start times":     {{[]string{worker(1, 0), worker(2, 0), worker(3, 0)}, true}},
		"counters":        {{unlike, true}},
		"alike at first":  {{alike, false}, {unlike, true}},
		"idle and equal":  {{unlike, true}, {[]string{worker(1, 9), worker(1, 9)}, true}},
		"a restart":       {{[]string{worker(1, 9)}, false}, {[]string{worker(2, 0)}, false}},
		"a second worker": {{[]string{worker(1, 9)}, false}, {[]string{worker(1, 9), worker(2, 0)}, true}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &router{pages: stages[0].pages, delay: time.Millisecond}
			r.watch(t)
			for i, stage := range stages {
				readings := r.serve(time.Hour-time.Second, stage.pages...)
				if name == "a second worker" && i > 0 {
					readings = readings[1:] // the first may be the old worker's
				}
				for _, got := range readings {
					acts := got.State.Asleep || got.State.Waiting > 0 || len(got.Loads) > 0
					if got.Mixed != stage.mixed || got.State.Mixed != stage.mixed || acts == stage.mixed {
						t.Fatalf("%s, stage %d: got %+v", name, i, got)
					}
					if want := name == "alike at first" && i == 0; got.State.Tentative != want {
						t.Fatalf("%s, stage %d: tentative is not %t", name, i, want)
					}
				}
			}
			once, err := scrape.OnceChecked(t.Context(), r.server())
			if want := stages[len(stages)-1].mixed && name != "idle and equal"; err != nil || once.State.Mixed != want {
				t.Errorf("%s, read once: got %+v and %v", name, once.State, err)
			}
		})
	}
}

func TestACheckDoesNotHoldUpTheNewsOfSleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &router{delay: 200 * time.Millisecond}
		r.watch(t)
		if got := r.serve(300*time.Millisecond, worker(1, 9)); len(got) != 1 || !got[0].State.Asleep {
			t.Errorf("got %+v", got)
		}
	})
}

func TestDynamosFrontendIsKnownAndHasNoQueue(t *testing.T) {
	const page = "dynamo_frontend_queued_requests{model=\"m\"} 40\ndynamo_frontend_inflight_requests 50\n"
	got, err := scrape.Once(t.Context(), (&fixture.Engine{Page: page}).Server("t"))
	if err != nil || got.Engine != "Dynamo" || got.State != (scrape.State{Read: true, Dynamo: true}) {
		t.Errorf("got %+v and %v", got, err)
	}
}
