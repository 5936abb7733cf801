package alerts

import (
	"github.com/llmload/llmload/alerts/internal/ruler"

	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// request is one request of a simulated canary. It failed if it has a class.
type request struct {
	sent, ended time.Duration
	class       string
}

// canary simulates what llmload sends, and a server that answers until the outage.
type canary struct {
	// gap is the time to the next send.
	gap         func(random *rand.Rand, at time.Duration) time.Duration
	maxInFlight int
	// reply is how long a healthy reply takes, and failure how long one takes to fail.
	reply, failure time.Duration
	streamed       bool
	outage         time.Duration
}

func poisson(rate float64) func(*rand.Rand, time.Duration) time.Duration {
	return func(random *rand.Rand, _ time.Duration) time.Duration {
		return time.Duration(random.ExpFloat64() / rate * float64(time.Second))
	}
}

func every(gap time.Duration) func(*rand.Rand, time.Duration) time.Duration {
	return func(*rand.Rand, time.Duration) time.Duration { return gap }
}

func (c canary) requests(random *rand.Rand, length time.Duration) (all []request) {
	for at := time.Duration(random.Int64N(int64(c.gap(random, 0)) + 1)); at < length; at += c.gap(random, at) {
		recent := all[max(0, len(all)-c.maxInFlight):]
		if len(recent) == c.maxInFlight && !slices.ContainsFunc(recent, func(r request) bool { return r.ended <= at }) {
			continue
		}
		r := request{sent: at, ended: at + c.reply}
		if r.ended > c.outage {
			r.ended, r.class = max(c.outage, at+c.failure), "timeout"
		}
		all = append(all, r)
	}
	return all
}

func (c canary) scraped(seed uint64, scrape, length time.Duration) *ruler.Store {
	random := rand.New(rand.NewPCG(seed, 2))
	requests, s := c.requests(random, length), ruler.NewStore()
	for at := time.Duration(random.Int64N(int64(scrape))); at <= length; at += scrape {
		var sent, succeeded, failed, outputs float64
		for _, r := range requests {
			if r.sent > at {
				break
			}
			sent++
			if c.streamed {
				outputs += max(0, min(at, r.ended, c.outage)-r.sent).Seconds()
			}
			if r.ended <= at && r.class == "" {
				succeeded++
			} else if r.ended <= at {
				failed++
			}
		}
		add := func(name string, value float64, pairs ...string) {
			s.Named("llmload_"+name, append(pairs, "target", "llama", "profile", "default")...).Add(at, value)
		}
		s.Named("llmload_target_replicas", "target", "llama").Add(at, 1)
		add("requests_total", succeeded, "outcome", "success")
		add("errors_total", failed, "class", "timeout")
		add("requests_in_flight", sent-succeeded-failed)
		add("schedule_delay_seconds_count", sent)
		add("inter_token_latency_seconds_count", outputs)
		add("request_duration_seconds_count", succeeded)
		add("request_duration_seconds_sum", succeeded*c.reply.Seconds())
	}
	return s
}

const targetDown = "LLMLoadTargetDown"

func TestAnOutagePagesOnceWithinThreeMinutes(t *testing.T) {
	t.Parallel()
	const second, heartbeat, reply = time.Second, 30 * time.Second, 2 * time.Second
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), targetDown)
	for name, c := range map[string]canary{
		"refused":                     {gap: poisson(1), maxInFlight: 30},
		"refused at 0.1 a second":     {gap: poisson(0.1), maxInFlight: 8},
		"refused under backoff":       {gap: every(heartbeat), maxInFlight: 8},
		"Retry-After of a minute":     {gap: every(time.Minute), maxInFlight: 8},
		"hung":                        {gap: poisson(1), maxInFlight: 30, streamed: true, failure: time.Minute},
		"hung under backoff":          {gap: every(heartbeat), maxInFlight: 8, streamed: true, failure: time.Minute},
		"hung, unstreamed":            {gap: poisson(0.1), maxInFlight: 8, failure: 2 * time.Minute},
		"hung, unstreamed, backoff":   {gap: every(heartbeat), maxInFlight: 8, failure: 2 * time.Minute},
		"hung, with a 10m timeout":    {gap: poisson(1), maxInFlight: 30, failure: 10 * time.Minute},
		"hung, one request at a time": {gap: every(second), maxInFlight: 1, failure: 2 * time.Minute},
	} {
		for _, scrape := range []time.Duration{15 * second, 30 * second} {
			t.Run(fmt.Sprint(name, ", scraped each ", scrape), func(t *testing.T) {
				for seed := range uint64(4) {
					c.reply, c.outage = reply, 3*time.Minute+time.Duration(seed)*4*second
					end := c.outage + 5*time.Minute
					pages := runRules(t, rules, c.scraped(seed, scrape, end), end).Firing
					if len(pages) != 1 {
						t.Fatalf("seed %d: %d pages, want one", seed, len(pages))
					}
					after := pages[0].From - c.outage
					if after < 0 || after > 3*time.Minute || pages[0].To < end-15*second {
						t.Errorf("seed %d: it pages from %s to %s after the outage began",
							seed, after, pages[0].To-c.outage)
					}
				}
			})
		}
	}
}

func TestAnOutageAtAVeryLowRatePagesOnce(t *testing.T) {
	t.Parallel()
	c := canary{gap: every(5 * time.Minute), maxInFlight: 8, reply: time.Second, outage: 20 * time.Minute}
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), targetDown)
	pages := runRules(t, rules, c.scraped(1, time.Minute, 70*time.Minute), 70*time.Minute).Firing
	if len(pages) != 1 || pages[0].From > c.outage+36*time.Minute || pages[0].To < 70*time.Minute {
		t.Errorf("got %d pages, want one that comes within 36 minutes and stays: %+v", len(pages), pages)
	}
}

func TestAHealthyTargetNeverPages(t *testing.T) {
	t.Parallel()
	const length = 40 * time.Minute
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), targetDown)
	withPause := func(_ *rand.Rand, at time.Duration) time.Duration {
		if at%(10*time.Minute) > 5*time.Minute {
			return 5 * time.Minute
		}
		return time.Second
	}
	for name, c := range map[string]canary{
		"replies of five minutes": {
			gap:         poisson(1),
			maxInFlight: 30,
			reply:       5 * time.Minute,
			streamed:    true,
		},
		"replies of five minutes, unstreamed": {gap: poisson(1), maxInFlight: 30, reply: 5 * time.Minute},
		"replies of 100s at a low rate":       {gap: poisson(0.02), maxInFlight: 8, reply: 100 * time.Second},
		"a very low rate":                     {gap: poisson(0.005), maxInFlight: 8, reply: 15 * time.Second},
		"stages with a pause":                 {gap: withPause, maxInFlight: 30, reply: 19 * time.Second},
	} {
		c.outage = 2 * length
		for seed, scrape := range []time.Duration{15 * time.Second, 30 * time.Second, time.Minute} {
			if pages := runRules(t, rules, c.scraped(uint64(seed), scrape, length), length).Firing; len(pages) > 0 {
				t.Errorf("%s, scraped each %s: a page at %s", name, scrape, pages[0].From)
			}
		}
	}
}
