package loadgen

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen/config"
)

func saying(words string) string {
	return fmt.Sprintf(`data: {"choices":[{"delta":{"content":%q}}]}`+"\n\n", words)
}

func finishing(reason string) string { return strings.Replace(finish, "length", reason, 1) }

func usageOf(fields string) string { return `data: {"choices":[],"usage":{` + fields + "}}\n\n" }

func TestTPOTNeverFlatters(t *testing.T) {
	const pace = 40 * ms
	paced := func(n int, event string) []any { return slices.Repeat([]any{pace, event}, n) }
	running := func(n int) string {
		return fmt.Sprintf(`data: {"choices":[{"delta":{"content":"a"}}],"usage":{"completion_tokens":%d}}`+"\n\n", n)
	}
	end := func(tokens int) []any { return []any{finishing("stop"), 300 * ms, usage(9, tokens), done} }
	summary := `data: {"choices":[{"delta":{"reasoning_details":[{"summary":"Weighing it up."}]}}]}` + "\n\n"
	for name, c := range map[string]struct {
		steps  []any
		tpot   time.Duration
		remark Remark
	}{
		"ordinary":                  {slices.Concat(paced(10, token), end(10)), pace, ""},
		"last tokens with no text":  {slices.Concat(paced(5, token), paced(15, role), end(20)), pace, ""},
		"last tokens with no event": {slices.Concat(paced(5, saying(" word")), []any{15 * pace}, end(20)), pace, ""},
		"a late finish":             {slices.Concat(paced(10, token), []any{time.Second}, end(10)), pace, ""},
		"a fat first chunk":         {slices.Concat([]any{20 * pace, saying(strings.Repeat(" a", 20))}, paced(10, token), end(30)), pace, ""},
		"one that is counted":       {slices.Concat([]any{20 * pace, running(20), pace, running(21), pace, running(22)}, end(22)), pace, ""},
		"three even chunks":         {slices.Concat(slices.Repeat([]any{10 * pace, saying(strings.Repeat(" a", 10))}, 3), end(30)), pace, ""},
		"a summary, counted": {slices.Concat([]any{30 * pace, summary}, paced(10, token),
			[]any{usageOf(`"completion_tokens":40,"reasoning_tokens":30`), done}), pace, ""},
		"a summary, not counted": {slices.Concat([]any{30 * pace, summary}, paced(10, token), end(40)), 0, ""},
		"an unmarked summary":    {slices.Concat([]any{30 * pace, think}, paced(10, token), end(40)), 0, ""},
		"held to the end":        {slices.Concat([]any{20 * pace, strings.Repeat(token, 20)}, end(20)), 0, RemarkBuffered},
		"held, then trickled":    {slices.Concat([]any{20 * pace}, slices.Repeat([]any{token, ms / 4}, 20), end(20)), 0, RemarkBuffered},
		"held in three blocks":   {slices.Concat(slices.Repeat([]any{10 * pace, strings.Repeat(token, 10)}, 3), end(30)), pace, RemarkBuffered},
		"merged into one event":  {slices.Concat([]any{20 * pace, saying(strings.Repeat(" a", 20))}, end(20)), 0, RemarkBuffered},
		"ten times the cap":      {slices.Concat(paced(50, token), end(500)), pace, RemarkOvercounted},
		"two of fifty":           {slices.Concat(paced(2, token), []any{finish, usage(9, 2), done}), pace, RemarkShort},
		"a new finish reason":    {slices.Concat(paced(2, token), []any{finishing("novel"), done}), pace, RemarkUnknownFinish},
	} {
		synctest.Test(t, func(t *testing.T) {
			got := newRig(t, script(c.steps...)).once()
			if got.Outcome != Success || got.TPOT != c.tpot || fmt.Sprint(got.Remarks) != "["+string(c.remark)+"]" {
				t.Errorf("%s: %s with a TPOT of %s and the remarks %v: %s", name, got.Outcome, got.TPOT, got.Remarks, got.Message)
			}
			if met, _ := verdictOf(config.SLO{TPOT: pace / 2}, &got); met {
				t.Errorf("%s meets a limit of half its pace", name)
			}
		})
	}
}

func TestAReplyThatIgnoresIgnoreEOSIsRemarkedOn(t *testing.T) {
	for tokens, want := range map[int][]Remark{2: {RemarkStoppedEarly}, 49: nil} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, script(token, time.Second, token, finishing("stop"), usage(9, tokens), done))
			r.profile().Request.IgnoreEOS = true
			if got := r.once(); !slices.Equal(got.Remarks, want) {
				t.Errorf("%d tokens of 50: %v", tokens, got.Remarks)
			}
		})
	}
}

func TestAFilterIsAnErrorOnlyWhenItEndsEveryReply(t *testing.T) {
	for every, failures := range map[int64]int{1: 8, 2: 0} {
		synctest.Test(t, func(t *testing.T) {
			var served atomic.Int64
			r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
				script(token, finishing(map[bool]string{true: "content_filter", false: "stop"}[served.Add(1)%every == 0]), done)(w, r)
			})
			seen := runBatch(t, r.Engine, r.wanted, Batch{Load: config.Load{Type: config.LoadConstant, Rate: 1}, Requests: 10})
			for _, got := range seen.results {
				if met, _ := verdictOf(config.SLO{E2E: time.Hour}, &got); met != (got.FinishReason == "stop") {
					t.Errorf("met is %t for %s", met, got.FinishReason)
				}
			}
			near(t, "failures", seen.count(Failure), failures, 0)
		})
	}
}

func TestTheCanarysOwnTroubleMissesNoSLO(t *testing.T) {
	for name, c := range map[string]struct {
		reply   http.HandlerFunc
		class   Class
		message string
	}{
		"no credit":      {script(402), ClassAuth, "402"},
		"no quota":       {script(429, `{"error":{"type":"insufficient_quota","message":"pay"}}`), ClassAuth, "pay"},
		"a key in a 400": {script(400, `{"error":"Incorrect API key provided"}`), ClassAuth, "key"},
		"a cap too low":  {script(role, finish, usageOf(`"completion_tokens":50,"reasoning_tokens":50`), done), "", "output_tokens"},
		"the gateway's":  {script(502, `{"error":{"type":"insufficient_quota"}}`), ClassServerError, "502"},
	} {
		synctest.Test(t, func(t *testing.T) {
			got := newRig(t, c.reply).once()
			_, judged := verdictOf(config.SLO{TTFT: time.Hour}, &got)
			if got.Outcome == Success || got.Class != c.class || judged != (c.class == ClassServerError) || !strings.Contains(got.Message, c.message) {
				t.Errorf("%s: %s, %q, judged %t: %s", name, got.Outcome, got.Class, judged, got.Message)
			}
		})
	}
}

func TestAnSLOWithNoLimitIsMetByEverySuccess(t *testing.T) {
	met, missed := Judgement{Judged: true, Met: true}, Judgement{Judged: true}
	for name, c := range map[string]struct {
		result Result
		want   Judgement
	}{
		"slow":          {Result{Outcome: Success, TTFT: time.Hour, Duration: time.Hour}, met},
		"warming up":    {Result{Outcome: Success, Untimed: true}, met},
		"filtered":      {Result{Outcome: Success, Remarks: []Remark{RemarkFiltered}}, met},
		"failed":        {Result{Outcome: Failure, Class: ClassServerError, Untimed: true}, missed},
		"a refused key": {Result{Outcome: Failure, Class: ClassAuth}, Judgement{}},
		"incomplete":    {Result{Outcome: Incomplete}, Judgement{}},
	} {
		if got := c.result.Against(config.SLO{Name: "up", Objective: 0.999}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOllamaIsAskedOnlyForAModelThatEvictsNone(t *testing.T) {
	ollama := func(owner, listed, loaded string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var items []string
			switch r.URL.Path {
			case "/v1/models":
				for name := range strings.FieldsSeq(listed) {
					items = append(items, fmt.Sprintf(`{"id":%q,"owned_by":%q}`, name, owner))
				}
				fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(items, ","))
			case "/api/ps":
				for name := range strings.FieldsSeq(loaded) {
					items = append(items, fmt.Sprintf(`{"name":%q}`, name))
				}
				fmt.Fprintf(w, `{"models":[%s]}`, strings.Join(items, ","))
			default:
				healthy(0)(w, r)
			}
		}
	}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, ollama("library", "a:1 b:1", ""))
		r.target().Model = ""
		r.commit()
		if arrivals := r.watch(time.Second); len(arrivals) > 0 || !strings.Contains(r.total().results[0].Message, "set model") || r.total().count(Failure) > 0 {
			t.Errorf("with none loaded: %v, %+v", arrivals, r.total().results[0])
		}
		for _, step := range [][4]string{
			{"library", "a:1 b:1", "b:1", "b:1"}, {"library", "a:1 b:1", "a:1 b:1", "b:1"}, {"library", "a:1 b:1", "", "b:1"},
			{"me", "b:1 a:1", "a:1", "a:1"}, {"library", "c:1", "", "c:1"},
		} {
			r.answer(ollama(step[0], step[1], step[2]))
			time.Sleep(1100 * ms)
			if arrivals := r.watch(time.Second); len(arrivals) == 0 || slices.ContainsFunc(arrivals, func(a arrival) bool { return a.Model != step[3] }) {
				t.Errorf("%q: got %v", step, arrivals)
			}
		}
	})
}

func TestAKeyFollowsNoRedirectToAnotherOrigin(t *testing.T) {
	for location, want := range map[string]Outcome{"http://other/moved": Failure, "http://server:81/moved": Failure, "/moved": Success} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/moved" && r.Header.Get("X-Key") == "hunter2" {
					healthy(0)(w, r)
				} else {
					http.Redirect(w, r, location, http.StatusTemporaryRedirect)
				}
			})
			r.target().APIKey, r.target().APIKeyHeader, r.target().HTTP.FollowRedirects = "hunter2", "X-Key", true
			if got := r.once(); got.Outcome != want {
				t.Errorf("%s: %s: %s", location, got.Outcome, got.Message)
			}
		})
	}
}
