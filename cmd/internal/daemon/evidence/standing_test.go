package evidence

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/config"
)

const ms = time.Millisecond

// timed is a success of eleven tokens. Its times are in milliseconds.
func timed(ttft, tpot int) loadgen.Result {
	return loadgen.Result{
		Outcome: loadgen.Success, Outputs: 11, OutputTokens: 11,
		TTFT: time.Duration(ttft) * ms, TPOT: time.Duration(tpot) * ms, Duration: time.Duration(ttft+10*tpot) * ms,
	}
}

func TestWhatIsKeptAndWhatItIsCalled(t *testing.T) {
	type results = []loadgen.Result
	const typical = "typical: TTFT 50 ms · TPOT 10 ms"
	normal, nextPeriod := timed(50, 10), loadgen.Result{}
	many := func(result loadgen.Result) results { return slices.Repeat(results{result}, 20) }
	whole := func(d time.Duration) loadgen.Result { return loadgen.Result{Outcome: loadgen.Success, Duration: d} }
	heldUp := timed(900, 10)
	heldUp.Lost, heldUp.LostByTTFT = 840*ms, 840*ms
	frozen := normal
	frozen.Lost, frozen.LostByTTFT = normal.Duration, normal.TTFT
	for name, c := range map[string]struct {
		slo     config.SLO
		results results
		want    []string
	}{
		"the worst on both outlasts a worse TTFT": {
			results: results{normal, timed(200, 500), timed(300, 10)},
			want: []string{
				"slow: TPOT 500 ms (normally 10 ms) · TTFT 200 ms (normally 50 ms)",
				"slow: TTFT 300 ms (normally 50 ms)", typical,
			},
		},
		"a slow decode alone": {
			slo:     config.SLO{TTFT: 450 * ms, TPOT: 40 * ms},
			results: results{normal, timed(60, 10), timed(51, 500)},
			want: []string{
				"slow: TPOT 500 ms (limit 40 ms, normally 10 ms)", typical, "slowest: TTFT 60 ms · TPOT 10 ms",
			},
		},
		"a slow first request": {
			results: results{timed(3000, 10), normal},
			want:    []string{"slow: TTFT 3 s (normally 50 ms)", typical},
		},
		"a slow first request of a later period": {
			results: results{normal, nextPeriod, timed(3000, 10)},
			want:    []string{"slow: TTFT 3 s (normally 50 ms)", typical},
		},
		"a lucky first request": {
			results: append(results{timed(2, 10)}, many(timed(100, 10))...),
			want: []string{
				"typical: TTFT 100 ms · TPOT 10 ms",
				"slowest: TTFT 100 ms · TPOT 10 ms", "slowest: TTFT 2 ms · TPOT 10 ms",
			},
		},
		"a first request that shows no TPOT": {
			results: results{timed(50, 0), normal, timed(50, 500)},
			want:    []string{"slow: TPOT 500 ms (normally 10 ms)", typical, "slowest: TTFT 50 ms"},
		},
		"every request misses": {
			slo:     config.SLO{TTFT: 450 * ms},
			results: many(timed(3000, 10)),
			want:    []string{"slow: TTFT 3 s (limit 450 ms)"},
		},
		"a slowdown that lasts": {
			results: slices.Concat(many(normal), many(timed(900, 10)), results{nextPeriod}, many(timed(800, 10))),
			want:    []string{"slow: TTFT 900 ms (normally 50 ms)", "slow: TTFT 800 ms (normally 50 ms)", typical},
		},
		"a slowdown that ends": {
			results: slices.Concat(many(timed(900, 10)), many(normal)),
			want:    []string{"slow: TTFT 900 ms (normally 50 ms)", typical},
		},
		"no stream": {
			slo:     config.SLO{E2E: time.Second},
			results: results{whole(100 * ms), whole(2 * time.Second)},
			want:    []string{"slow: Duration 2 s (limit 1 s, normally 100 ms)", "typical: Duration 100 ms"},
		},
		"a pause makes nothing else look slow": {
			results: results{frozen, normal},
			want:    []string{typical, "slowest: TTFT 50 ms · TPOT 10 ms"},
		},
		"llmload's own pause": {
			slo:     config.SLO{TTFT: 450 * ms},
			results: results{normal, timed(300, 10), heldUp},
			want: []string{
				"slow: TTFT 300 ms (normally 50 ms)",
				"maybe slow: TTFT 900 ms (normally 50 ms), but llmload itself may have been held up", typical,
			},
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig()
			r.slos = []config.SLO{c.slo}
			for _, result := range c.results {
				if result.Outcome == "" {
					time.Sleep(period)
				} else {
					r.end("t", "", result, loadgen.Evidence{})
				}
			}
			var got []string
			listed := r.list(t, "order=worst").Requests
			for _, kept := range listed {
				got = append(got, kept.Label+": "+kept.Summary)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s:\n%s", name, strings.Join(got, "\n"))
			}
			_, worst := r.get("/" + listed[0].RequestID)
			if strings.Contains(got[0], "normally") != strings.Contains(worst, `"normal":{"kind":"sample"`) {
				t.Errorf("%s: the worst is %s", name, worst)
			}
		})
	}
}

func TestTheLoadIsThatOfTheWait(t *testing.T) {
	start := time.Now()
	at := func(after int, running, waiting float64) collector.Load {
		return collector.Load{At: start.Add(time.Duration(after) * ms), Running: running, Waiting: waiting}
	}
	const unknown = ". No reading fell in its wait, so the queue that it met is not known: no queue"
	for _, c := range []struct {
		ttft     int
		readings []collector.Load
		want     []string
	}{
		{3800, nil, nil},
		{
			3800,
			[]collector.Load{at(-500, 1, 20), at(300, 2, 4), at(1300, 2, 9), at(3000, 2, 1), at(3850, 3, 0)},
			[]string{
				"While it waited, 1.3 s after the send: 9", "During its reply, 3.85 s after the send: 0",
				"While it waited, 300 ms after the send: 4",
			},
		},
		{3800, []collector.Load{at(3850, 1, 0)}, []string{"During its reply, 3.85 s after the send" + unknown}},
		{3800, []collector.Load{at(-9000, 1, 0), at(4900, 1, 0)}, []string{"1 s after its end" + unknown}},
		{50, []collector.Load{at(-9000, 1, 5), at(-2000, 1, 3)}, []string{"2 s before the send: 3"}},
	} {
		result := timed(c.ttft, 10)
		result.Start = start
		chief, others := loadsOf(&result, c.readings)
		var got []string
		for _, load := range append([]*Load{chief}, others...) {
			if load != nil && load.Waiting == nil {
				got = append(got, load.When+": no queue")
			} else if load != nil {
				got = append(got, fmt.Sprint(load.When, ": ", *load.Waiting))
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
