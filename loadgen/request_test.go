package loadgen

import (
	"compress/gzip"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	"github.com/llmload/llmload/datasets"
)

func TestTimings(t *testing.T) {
	const hidden = `data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":103,"completion_tokens_details":{"reasoning_tokens":100}}}` + "\n\n"
	const whole = `{"choices":[{"message":{"content":"a b"},"finish_reason":"stop"}]}`
	three := func(end ...any) http.HandlerFunc {
		return script(append([]any{role, 200 * ms, token, ": ping\n\n", 100 * ms, token, 300 * ms, token}, end...)...)
	}
	type timings struct {
		ttft, answer, tpot, duration time.Duration
		tokens, gaps                 int
	}
	for name, c := range map[string]struct {
		reply    http.HandlerFunc
		unstream bool
		want     timings
	}{
		"no usage":               {reply: three(finish, done), want: timings{200 * ms, 200 * ms, 200 * ms, 600 * ms, 3, 2}},
		"two more tokens":        {reply: three(50*ms, finish, usage(9, 5), done), want: timings{200 * ms, 200 * ms, 112500 * time.Microsecond, 650 * ms, 5, 2}},
		"hidden reasoning":       {reply: three(finish, hidden, done), want: timings{200 * ms, 200 * ms, 200 * ms, 600 * ms, 103, 2}},
		"a count too low":        {reply: three(finish, usage(9, 1), done), want: timings{200 * ms, 200 * ms, 200 * ms, 600 * ms, 1, 2}},
		"open after its end":     {reply: three(finish, done, time.Hour), want: timings{200 * ms, 200 * ms, 200 * ms, 600 * ms, 3, 2}},
		"reasoning first":        {reply: script(100*ms, think, 50*ms, token, finish, done), want: timings{100 * ms, 150 * ms, 50 * ms, 150 * ms, 2, 1}},
		"one output":             {reply: script(100*ms, token, finish, usage(9, 4), done), want: timings{100 * ms, 100 * ms, 0, 100 * ms, 4, 0}},
		"one body":               {reply: script(90*time.Second, whole), unstream: true, want: timings{duration: 90 * time.Second, tokens: 1}},
		"a stream not asked for": {reply: three(finish, done), unstream: true, want: timings{duration: 600 * ms, tokens: 3}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, c.reply)
				r.profile().Request.Stream = !c.unstream
				seen := runBatch(t, r.Engine, r.wanted, oneRequest)
				result := seen.results[0]
				got := timings{result.TTFT, result.FirstAnswer, result.TPOT, result.Duration, result.OutputTokens, len(seen.gaps)}
				if result.Outcome != Success || got != c.want {
					t.Errorf("got %s %+v (%s), want %+v", result.Outcome, got, result.Message, c.want)
				}
			})
		})
	}
}

func TestFailuresGetTheirClassAtTheirTime(t *testing.T) {
	pings := slices.Repeat([]any{time.Second, ": ping\n\n"}, 200)
	compressed := func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Accept-Encoding"); got != "identity" {
			t.Errorf("Accept-Encoding is %q", got)
		}
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = packed.Write([]byte(token + finish + done))
		_ = packed.Close()
	}
	for name, c := range map[string]struct {
		reply   http.HandlerFunc
		class   Class
		after   time.Duration
		message string
	}{
		"401":               {script(401, `{"error":{"message":"bad key"}}`), ClassAuth, 0, "bad key"},
		"403":               {script(403), ClassAuth, 0, "403"},
		"429":               {script(429), ClassRateLimited, 0, "429"},
		"redirect":          {http.RedirectHandler("/login?token=abc", http.StatusFound).ServeHTTP, ClassClientError, 0, "/login?token=xxx"},
		"400":               {script(400, "\x1b[2Jno\ngood"), ClassClientError, 0, "no good"},
		"503, endless body": {script(503, "busy", time.Hour), ClassServerError, 2 * time.Second, "busy"},
		"no headers":        {script(time.Hour), ClassFirstTokenTimeout, time.Minute, "1m0s"},
		"only pings":        {script(append([]any{role}, pings...)...), ClassFirstTokenTimeout, time.Minute, "first_token_timeout"},
		"stall with pings":  {script(append([]any{token, 5 * time.Second, token}, pings...)...), ClassStall, 35 * time.Second, "30s"},
		"endless":           {script(slices.Repeat([]any{token, 7 * time.Second}, 99)...), ClassTimeout, 2 * time.Minute, "2m0s"},
		"cut before":        {script(cut{}), ClassConnect, 0, "EOF"},
		"cut within":        {script(token, time.Second, cut{}), ClassTruncated, time.Second, "cut"},
		"error within":      {script(token, `data: {"error":"engine died"}`+"\n\n", done), ClassStreamError, 0, "engine died"},
		"nothing":           {script(role, finish, done), ClassEmpty, 0, "no output"},
		"a page":            {script("<html>Sign in</html>"), ClassMalformed, 0, "Sign in"},
		"compressed":        {compressed, ClassMalformed, 0, "compressed with gzip"},
		"a huge event":      {script("data: ", strings.Repeat("x", 9<<20)), ClassTooLarge, 0, "8 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got := newRig(t, c.reply).once()
				if got.Outcome != Failure || got.Class != c.class || !strings.Contains(got.Message, c.message) || got.TPOT != 0 {
					t.Errorf("got %s, %s, %q; want %s, %q", got.Outcome, got.Class, got.Message, c.class, c.message)
				}
				near(t, "duration", got.Duration, c.after, 1)
			})
		})
	}
}

func TestAStreamSplitAtEveryByteReadsTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream := strings.ReplaceAll(role+token+token+finish+usage(9, 7)+done, " a", "雪")
		r := newRig(t, nil)
		for at := 1; at < len(stream); at++ {
			r.answer(script(stream[:at], ms, stream[at:]))
			if got := r.once(); got.Outcome != Success || got.Outputs != 2 || got.OutputTokens != 7 || got.PromptTokens != 9 {
				t.Fatalf("split at %d: %+v", at, got)
			}
		}
	})
}

func TestChecksJudgeTheAnswerOfASuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(think, token, done))
		r.profile().Checks = []datasets.CheckConfig{{Name: "a", Method: "regex", Pattern: "a"}, {Name: "hm", Method: "regex", Pattern: "hm"}}
		if got := r.once(); got.Outcome != Success || !reflect.DeepEqual(got.Checks, []datasets.Verdict{datasets.Pass, datasets.Fail}) {
			t.Errorf("got %s, %v", got.Outcome, got.Checks)
		}
	})
}

func TestAFreezeIsNotTheServersFault(t *testing.T) {
	for name, c := range map[string]struct {
		reply   http.HandlerFunc
		thaw    time.Duration
		outcome Outcome
	}{
		"across the first token":   {healthy(5 * time.Second), 4990 * ms, Success},
		"across a deadline":        {healthy(62 * time.Second), 59990 * ms, Success},
		"and the server hung":      {script(time.Hour), 59990 * ms, Failure},
		"until a hang-up":          {script(5*time.Second, cut{}), 4990 * ms, Incomplete},
		"until a cut":              {script(role, 5*time.Second, cut{}), 4990 * ms, Incomplete},
		"long before a cut":        {script(role, 9*time.Second, cut{}), 4990 * ms, Failure},
		"long before the deadline": {script(time.Hour), 5 * time.Second, Failure},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, c.reply)
				time.AfterFunc(c.thaw, func() { r.steady.watchdog.Lose(4 * time.Second) })
				seen := runBatch(t, r.Engine, r.wanted, oneRequest)
				got := seen.results[0]
				_, judged := verdictOf(config.SLO{TTFT: time.Second}, &got)
				if got.Outcome != c.outcome || seen.firsts+len(seen.gaps) != 0 || judged != (c.outcome == Failure) || r.Frozen() != 4*time.Second {
					t.Errorf("got %s, %d timed, judged %t, frozen %s", got.Outcome, seen.firsts, judged, r.Frozen())
				}
			})
		})
	}
}

func TestSLOs(t *testing.T) {
	slo := config.SLO{Preset: "mlperf/llama2-70b/interactive", E2E: 9 * time.Second}.Resolved()
	for name, c := range map[string]struct {
		result      Result
		met, judged bool
	}{
		"below":               {Result{Outcome: Success, TTFT: 449 * ms, TPOT: 39 * ms, Duration: 8 * time.Second}, true, true},
		"at the TTFT":         {Result{Outcome: Success, TTFT: 450 * ms}, false, true},
		"at the TPOT":         {Result{Outcome: Success, TTFT: ms, TPOT: 40 * ms}, false, true},
		"at the end":          {Result{Outcome: Success, TTFT: ms, Duration: 9 * time.Second}, false, true},
		"one slow body":       {Result{Outcome: Success, Duration: time.Second}, false, true},
		"only a TPOT unknown": {Result{Outcome: Success, TTFT: 400 * ms, Duration: 400 * ms, OutputTokens: 5}, false, false},
		"a TPOT bounded":      {Result{Outcome: Success, TTFT: 400 * ms, Duration: 400 * ms, OutputTokens: 50}, true, true},
		"kept waiting":        {Result{Outcome: Success, TTFT: 500 * ms, LostByTTFT: 60 * ms, Lost: 60 * ms}, false, false},
		"slow all the same":   {Result{Outcome: Success, TTFT: 500 * ms, LostByTTFT: 40 * ms, Lost: time.Second}, false, true},
		"an error":            {Result{Outcome: Failure, Class: ClassStall, Untimed: true}, false, true},
		"a refused key":       {Result{Outcome: Failure, Class: ClassAuth}, false, false},
		"llmload's own":       {Result{Outcome: Incomplete}, false, false},
		"while warming up":    {Result{Outcome: Success, Untimed: true}, false, false},
	} {
		if met, judged := verdictOf(slo, &c.result); met != c.met || judged != c.judged {
			t.Errorf("%s: met %t, judged %t", name, met, judged)
		}
	}
}

func TestRepliesOnARealSocket(t *testing.T) {
	reset := func(w http.ResponseWriter, r *http.Request) {
		script(token, 5*ms, token, 5*ms)(w, r)
		conn, _, _ := http.NewResponseController(w).Hijack()
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		class Class
	}{
		"whole":              {script(role, 5*ms, token, 5*ms, token, 5*ms, finish, done), ""},
		"open after its end": {script(role, 5*ms, token, token, 5*ms, done, time.Hour), ""},
		"error":              {script(token, 5*ms, token, 5*ms, "data: {\"error\":\"no\"}\n\n", time.Hour), ClassStreamError},
		"cut":                {script(token, 5*ms, token, cut{}), ClassTruncated},
		"reset":              {reset, ClassTruncated},
		"stall":              {script(token, 5*ms, token, time.Hour), ClassStall},
	} {
		server := httptest.NewServer(c.reply)
		wanted := oneTarget(server.URL)
		wanted.Profiles[0].Request.ExtraBody = map[string]any{"more": strings.Repeat("than a socket takes at once ", 200_000)}
		requests := 3
		if c.class == ClassStall {
			wanted.Profiles[0].Request.StallTimeout, requests = time.Second, 1
		}
		for _, got := range runBatch(t, realEngine(t, nil), wanted, Batch{Load: config.Load{Concurrency: 1}, Requests: requests}).results {
			if got.Class != c.class || got.Outputs != 2 || got.TTFT == 0 || got.Duration < got.LastOutput {
				t.Errorf("%s: %+v", name, got)
			}
		}
		server.Close()
	}
}
