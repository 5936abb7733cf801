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

	"github.com/llmload/llmload/datasets"
)

const (
	likely = `data: {"choices":[{"delta":{"content":"a"},"logprobs":{"content":[{"token":"a","logprob":-1,` +
		`"top_logprobs":[{"token":"a","logprob":-1},{"token":"b","logprob":-2}]}]}}]}` + "\n\n"
	streamedError = `data: {"error":{"message":"no"}}` + "\n\n"
)

var withLogprobs = script(likely, finish, usage(50, 16), done)

// picky gives refusal to a request whose body holds part.
func picky(part string, refusal, otherwise http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(bodyOf(r), part) {
			refusal(w, r)
		} else {
			otherwise(w, r)
		}
	}
}

func (r *rig) askFingerprints() {
	r.profile().Dataset = datasets.Config{Type: datasets.TypeFingerprint}
}

func (r *rig) askQuestions(questions ...string) {
	r.profile().Dataset.Type, r.profile().Dataset.Questions = datasets.TypeKnownAnswers, questions
}

func (r *rig) blindTo(what Subject) Blindness {
	flows := r.opened()
	for _, sight := range flows[len(flows)-1].Sights() {
		if sight.What == what {
			return sight.Reason
		}
	}
	return "unknown"
}

func TestWhatAHealthyServerRefusesIsLeftOut(t *testing.T) {
	for part, name := range map[string]string{
		`"max_tokens"`: "the field max_tokens", "stream_options": "usage in a stream", "temperature": "a temperature",
		`tokens":16`: "a small cap", "seed": "a seed", `"top_logprobs":10`: "over five log-probabilities a token",
	} {
		for _, refusal := range []http.HandlerFunc{script(400), script(422), script(streamedError, done)} {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, picky(part, refusal, picky("logprobs", withLogprobs, healthy(ms))))
				r.askFingerprints()
				r.commit()
				r.watch(10 * time.Second)
				got := r.total()
				if got.count(Failure) > 0 || got.count(Incomplete) > 6 || r.blindTo(SubjectFingerprint) != "" {
					t.Errorf("%s: %d errors and %d incomplete", part, got.count(Failure), got.count(Incomplete))
				}
				if slices.ContainsFunc(got.results, func(r Result) bool { return slices.Contains(r.Remarks, RemarkNoLogprobs) }) {
					t.Errorf("%s: the server was said to lack log-probabilities that it was not asked for", part)
				}
				if !slices.ContainsFunc(got.results, func(r Result) bool { return r.Refused == name }) {
					t.Errorf("%s was never named", name)
				}
			})
		}
	}
}

func TestAFirstGuessThatOverflowsIsNotPutDownToUsage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			if tokens := len(bodyOf(r)); tokens > 2000 {
				script(400)(w, r)
			} else {
				picky("include_usage", script(token, finish, usage(tokens, 1), done), script(token, finish, done))(w, r)
			}
		})
		r.profile().Dataset.PromptTokens.Mean = 600
		r.commit()
		r.watch(5 * time.Second)
		got := r.total()
		if last := got.results[len(got.results)-1]; got.sent-got.count(Success) > 3 || last.PromptTokens < 500 {
			t.Errorf("%d of %d succeeded, the last with %d tokens", got.count(Success), got.sent, last.PromptTokens)
		}
	})
}

func TestWhatTheUserNamedIsNeverLeftOut(t *testing.T) {
	for part, name := range map[string]func(*rig){
		`"max_tokens"`: func(r *rig) { r.target().MaxTokensField = "max_tokens" },
		"temperature":  func(r *rig) { r.profile().Request.ExtraBody = map[string]any{"temperature": 0} },
		`tokens":2`:    func(r *rig) { r.askFingerprints(); r.profile().Dataset.OutputTokens.Mean = 2 },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, picky(part, script(400), withLogprobs))
			name(r)
			r.commit()
			r.watch(3 * time.Second)
			if got := r.total(); got.count(Failure) != got.sent || got.sent < 20 {
				t.Errorf("%s: %d errors in %d requests", part, got.count(Failure), got.sent)
			}
		})
	}
}

func TestA500IsARefusalOnlyOfWhatWasNeverServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, picky("logprobs", script(500), healthy(ms)))
		r.askFingerprints()
		r.commit()
		if r.watch(5 * time.Second); r.total().count(Failure) > 0 || r.blindTo(SubjectFingerprint) != BlindRefused {
			t.Errorf("%d errors", r.total().count(Failure))
		}
		r.answer(withLogprobs)
		r.watch(time.Minute)
		r.answer(picky("logprobs", script(500), healthy(ms)))
		if r.watch(time.Second); r.total().count(Failure) < 9 {
			t.Errorf("%d errors once it had given them", r.total().count(Failure))
		}
	})
}

func TestARefusalInDoubtHoldsNoPlaceAndEndsWithItsFlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, picky("stream_options", script(400), healthy(ms)))
		r.profile().Load = config.Load{Concurrency: 1}
		r.commit()
		if r.watch(time.Second); r.total().count(Success) == 0 {
			t.Error("a closed loop is stuck behind its refusal")
		}

	})
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(400))
		r.profile().Load.Rate = 0.001
		r.commit()
		r.watch(time.Second)
		r.profile().Dataset.OutputTokens.Mean++
		r.commit()
		synctest.Wait()
		if old := r.opened()[0]; !old.closed || old.sent != 1 || old.count(Incomplete) != 1 {
			t.Errorf("got %+v", old)
		}
	})
}

func TestAProbeThatCannotBeJudgedStops(t *testing.T) {
	for _, c := range []struct {
		what   Subject
		server http.HandlerFunc
		want   Blindness
	}{
		{SubjectFingerprint, healthy(ms), BlindNoLogprobs},
		{SubjectFingerprint, picky("logprobs", script(400), healthy(ms)), BlindRefused},
		{SubjectToolCall, picky(`"tools"`, script(400), healthy(ms)), BlindRefused},
		{SubjectJSONSchema, picky("response_format", script(400), healthy(ms)), BlindRefused},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, c.server)
			if r.askFingerprints(); c.what != SubjectFingerprint {
				r.askQuestions(string(c.what))
			}
			r.commit()
			r.watch(30 * time.Second)
			got := r.total()
			if r.blindTo(c.what) != c.want || got.sent > 12 || got.count(Failure) > 0 || got.skipped[SkipBlind] < 280 {
				t.Errorf("%s is %q after %d sent, and %v skipped", c.what, r.blindTo(c.what), got.sent, got.skipped)
			}
			if slices.ContainsFunc(got.results, func(r Result) bool { return slices.Contains(r.Checks, datasets.Fail) }) {
				t.Errorf("%s: a question that was sent without its %[1]s failed a check", c.what)
			}
		})
	}
}

func TestWhatRepliesLetBeWatched(t *testing.T) {
	cached := func(tokens int) http.HandlerFunc {
		return script(token, finish, strings.Replace(usage(300, 1), "}}",
			fmt.Sprintf(`,"prompt_tokens_details":{"cached_tokens":%d}}}`, tokens), 1), done)
	}
	paced := script(append(slices.Repeat([]any{10 * ms, token}, 12), finish, done)...)
	chunked := script(append(slices.Repeat([]any{100 * ms, token}, 4), finish, usage(10, 16), done)...)
	held := script(time.Second, strings.Repeat(token, 12)+finish+done)
	for _, c := range []struct {
		what   Subject
		server http.HandlerFunc
		want   Blindness
	}{
		{SubjectPrefixCache, cached(288), ""},
		{SubjectPrefixCache, cached(16), BlindNoCacheHit},
		{SubjectPrefixCache, healthy(ms), BlindNoCacheCount},
		{SubjectDecode, paced, ""},
		{SubjectDecode, chunked, ""},
		{SubjectDecode, healthy(ms), BlindFewOutputs},
		{SubjectDecode, held, BlindBuffered},
		{SubjectPrefill, healthy(ms), ""},
		{SubjectPrefill, held, BlindBuffered},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, c.server)
			if c.what == SubjectPrefixCache {
				r.askQuestions("cached_needle")
			}
			r.commit()
			if r.watch(5 * time.Second); r.blindTo(c.what) != c.want {
				t.Errorf("%s is %q, want %q", c.what, r.blindTo(c.what), c.want)
			}
		})
	}
}

func TestAReplyThatSaysItWasCachedIsNoSuccess(t *testing.T) {
	for header, want := range map[string]Outcome{
		"X-Litellm-Cache-Key: 5f": Incomplete, "Cf-Aig-Cache-Status: HIT": Incomplete, "Age: 4": Incomplete,
		"X-Cache: Hit from cloudfront": Incomplete, "X-Vsr-Cache-Hit: true": Incomplete, "X-Cache: TCP_HIT": Incomplete,
		"X-Portkey-Cache-Status: SEMANTIC HIT": Incomplete, "Cache-Status: edge; hit": Incomplete,
		"X-Cache: MISS": Success, "Age: 0": Success, "X-Cache-Hits: 0": Success, "X-Prefix-Cache: hit": Success,
		"Cache-Control: stale-if-error=1": Success, "X-Litellm-Cache-Key: ": Success,
	} {
		synctest.Test(t, func(t *testing.T) {
			name, value, _ := strings.Cut(header, ": ")
			r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set(name, value)
				healthy(ms)(w, r)
			})
			got := runBatch(t, r.Engine, r.wanted, oneRequest)
			if got.results[0].Outcome != want || (got.firsts == 1) != (want == Success) {
				t.Errorf("%s: %s, and %d first tokens were timed", header, got.results[0].Outcome, got.firsts)
			}
		})
	}
}

func TestACacheThatSaysNothingIsKnownByItsOldIDs(t *testing.T) {
	for ids, stored := range map[int64]bool{1: false, 8: true, 1000: false} {
		synctest.Test(t, func(t *testing.T) {
			var serial atomic.Int64
			r := newRig(t, func(w http.ResponseWriter, r *http.Request) {
				id := fmt.Sprintf(`{"id":"r%d",`, serial.Add(1)%ids)
				script(strings.Replace(token, "{", id, 1), finish, done)(w, r)
			})
			r.commit()
			r.watch(10 * time.Second)
			if got := r.total(); (got.count(Success) < 25) != stored || (got.count(Incomplete) > 0) != stored {
				t.Errorf("%d ids: %d successes, %d incomplete", ids, got.count(Success), got.count(Incomplete))
			}
		})
	}
}

func TestAGatewayThatCannotCheckKeysIsDown(t *testing.T) {
	for message, want := range map[string]Class{
		"Authentication Error, All connection attempts failed":                  ClassServerError,
		"Authentication Error, Can't reach database server at `db`:`5432`":      ClassServerError,
		"Authentication Error, Invalid proxy server token passed":               ClassAuth,
		"Authentication Error, Unable to find token in cache or database table": ClassAuth,
	} {
		if got := classOfStatus(401, fmt.Appendf(nil, `{"error":{"message":%q}}`, message)); got != want {
			t.Errorf("%s: got %s", message, got)
		}
	}
}

func TestASleepingEngineGetsNoRequestsAndNoBlame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(time.Hour))
		r.target().Scraped = true
		r.commit()
		time.Sleep(firstReadingWait - ms)
		if !r.ReportServer("t", "", Reading{Read: true, Asleep: true}) || len(r.watch(5*time.Second))+r.total().sent > 0 {
			t.Errorf("%d were sent to one that slept from the start", r.total().sent)
		}
		r.ReportServer("t", "", Reading{})
		if len(r.watch(time.Second)) == 0 {
			t.Error("one whose metrics are gone is still taken to be asleep")
		}
		r.ReportServer("t", "", Reading{Read: true, Asleep: true})
		r.watch(2 * time.Minute)
		if got := r.total(); got.count(Incomplete) != got.sent || got.skipped[SkipAsleep] < 1000 {
			t.Errorf("%d of %d that it held are incomplete; skipped %v", got.count(Incomplete), got.sent, got.skipped)
		}
	})
}

func TestOnlyALoadedModelOfARouterIsAskedFor(t *testing.T) {
	for state, want := range map[string]string{"loaded": "b", "loading": "", "unloaded": ""} {
		synctest.Test(t, func(t *testing.T) {
			list := `{"data":[{"id":"a","status":{"value":"unloaded"}},{"id":"b","status":{"value":"` + state + `"}}]}`
			r := newRig(t, picky("messages", healthy(ms), script(list)))
			r.target().Model = ""
			result, asked := r.once(), ""
			for _, arrived := range r.arrivals {
				asked += arrived.Model
			}
			if asked != want || want == "" && (result.Outcome != Incomplete || !strings.Contains(result.Message, "set model")) {
				t.Errorf("%s: asked for %q, and got %+v", state, asked, result)
			}
		})
	}
}

func TestAProbeIsUnderOnlyTheSLOsThatItNames(t *testing.T) {
	wanted, slos := oneTarget("http://server"), []config.SLO{{Name: "fast", TTFT: time.Second}}
	for kind, unnamed := range map[string]int{datasets.TypeKnownAnswers: 0, datasets.TypeFingerprint: 0, "": 1} {
		profile := wanted.Profiles[0]
		profile.Dataset.Type = kind
		got := len(profile.SLOsFor(wanted.Targets[0], slos))
		if profile.SLOs = []string{"fast"}; got != unnamed || len(profile.SLOsFor(wanted.Targets[0], slos)) != 1 {
			t.Errorf("%q is under %d SLOs if it names none", kind, got)
		}
	}
}

func TestDraftsInChunksHideTheStep(t *testing.T) {
	for outputs, want := range map[int]Blindness{2: BlindFewOutputs, 4: BlindDraftsInChunks, 20: ""} {
		seen := sightingsOfSpeed(48, true, &Result{Outputs: outputs, OutputTokens: 48})
		if got := seen[1].Sight; got != (Sight{What: SubjectDecode, Reason: want}) {
			t.Errorf("%d outputs: got %v, want %q", outputs, got, want)
		}
	}
}
