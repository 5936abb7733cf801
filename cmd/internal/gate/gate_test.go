package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/testkit"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// The profiles' caps, by which a server tells them apart.
const storyCap, questionCap = 8, 64

// asked is a request, as a server sees it.
type asked struct {
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Tools               []struct{}
	Model               string
	Stream              bool
	Logprobs            bool
	// turn counts the earlier requests with that cap.
	turn int64
}

func (a asked) isStory() bool { return max(a.MaxTokens, a.MaxCompletionTokens) == storyCap }

// script is how a server answers one request.
type script struct {
	status      int
	retryAfter  string
	ttft, gap   time.Duration
	pause, tail time.Duration
	// reasoning is how many of the outputs come before the answer.
	outputs, reasoning, tokens int
	word, finish               string
	logprob                    float64
}

// server changes the script of a sound reply. A nil one is down.
type server func(asked, *script)

func sound(asked, *script) {}

func (change server) handler() http.Handler {
	var stories, others atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var a asked
		_ = json.NewDecoder(r.Body).Decode(&a)
		if a.isStory() {
			a.turn = stories.Add(1) - 1
		} else {
			a.turn = others.Add(1) - 1
		}
		s := script{
			ttft: 80 * time.Millisecond, gap: 20 * time.Millisecond,
			outputs: 8, tokens: 8, word: "yes", finish: "stop", logprob: -0.5,
		}
		change(a, &s)
		s.play(r.Context(), w, a)
	})
}

func (s script) play(ctx context.Context, w http.ResponseWriter, a asked) {
	// Not a select on a timer: under -race, two that are already due at once can crash a synctest bubble.
	wait := func(d time.Duration) {
		timed, cancel := context.WithTimeout(ctx, d)
		defer cancel()
		<-timed.Done()
	}
	if s.status != 0 {
		w.Header().Set("Retry-After", s.retryAfter)
		http.Error(w, "not now", s.status)
		return
	}
	usage := fmt.Sprintf(`"usage":{"prompt_tokens":20,"completion_tokens":%d}`, s.tokens)
	wait(s.ttft)
	if !a.Stream {
		fmt.Fprintf(w, `{"choices":[{"message":{"content":%q},"finish_reason":%q}],%s}`, s.word, s.finish, usage)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	logprobs := "null"
	if a.Logprobs {
		token := fmt.Sprintf(`"token":"a","logprob":%v`, s.logprob)
		logprobs = fmt.Sprintf(`{"content":[{%s,"top_logprobs":[{%s}]}]}`, token, token)
	}
	for i := range s.outputs {
		field := "content"
		if i < s.reasoning {
			field = "reasoning_content"
		}
		fmt.Fprintf(w, `data: {"choices":[{"delta":{%q:"%s %d "},"logprobs":%s}]}`+"\n\n", field, s.word, i, logprobs)
		_ = http.NewResponseController(w).Flush()
		if wait(s.gap); i == 0 {
			wait(s.pause)
		}
	}
	wait(s.tail)
	fmt.Fprintf(w, `data: {"choices":[{"delta":{},"finish_reason":%q}],%s}`+"\n\ndata: [DONE]\n\n", s.finish, usage)
}

func profile(name string, outputTokens float64, check datasets.CheckConfig) loadconfig.Profile {
	var p loadconfig.Profile
	p.SetDefaults()
	p.Name, p.Checks = name, []datasets.CheckConfig{check}
	p.Dataset.PromptTokens, p.Dataset.OutputTokens = datasets.Length{Mean: 32}, datasets.Length{Mean: outputTokens}
	return p
}

// usualProfiles are as the command's, but that the right answer to each question is "yes".
func usualProfiles() []loadconfig.Profile {
	questions := profile("questions", questionCap, datasets.CheckConfig{Method: "contains", Expected: "yes"})
	questions.Dataset.Type, questions.Dataset.PromptTokens.Mean = datasets.TypeKnownAnswers, 128
	return []loadconfig.Profile{profile("stories", storyCap, datasets.CheckConfig{Method: "degenerate"}), questions}
}

// trial is a run on a fake clock, and what it must say in its table or its error.
type trial struct {
	baseline, candidate server
	profiles            []loadconfig.Profile
	models              map[string]float64
	maxDuration         time.Duration
	want                Verdict
	says                string
}

func (c trial) run(t *testing.T) {
	config, dials := loadconfig.Config{Profiles: c.profiles}, map[string]testkit.Dial{}
	if c.profiles == nil {
		config.Profiles = usualProfiles()
	}
	for name, side := range map[string]server{Baseline: c.baseline, Candidate: c.candidate} {
		var target loadconfig.Target
		target.SetDefaults()
		target.Name, target.URL, target.Model = name, "http://"+name+":1", "m"
		if c.models != nil {
			target.Model, target.Models = "", c.models
		}
		config.Targets = append(config.Targets, target)
		if side != nil {
			dials[name+":1"] = testkit.Serve(t, side.handler())
		}
	}
	engine := loadgen.New(loadgen.Options{Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		if dials[address] == nil {
			return nil, syscall.ECONNREFUSED
		}
		return dials[address](ctx, network, address)
	}})
	defer engine.Shutdown(t.Context())
	plan, err := Prepare(t.Context(), engine, config)
	if err != nil {
		t.Fatal(err)
	}
	options := Options{Rate: 4, Margin: 0.25, MaxDuration: 3 * time.Minute}
	if c.maxDuration > 0 {
		options.MaxDuration = c.maxDuration
	}
	judge, err := Run(t.Context(), engine, plan, options)
	got, said := judge.Verdict(), judge.String()
	if err != nil {
		got, said = undecided, said+err.Error()
	}
	if got != c.want || !regexp.MustCompile("(?m)"+c.says).MatchString(said) {
		t.Errorf("%s, want %s and %q:\n%s", got, c.want, c.says, said)
	}
	if advises := strings.Contains(said, "--max-duration"); advises != strings.Contains(c.says, "--max-duration") {
		t.Errorf("advice to wait longer is %v:\n%s", advises, said)
	}
}

func runTrials(t *testing.T, trials map[string]trial) {
	for name, c := range trials {
		t.Run(name, func(t *testing.T) { synctest.Test(t, c.run) })
	}
}

// onStories and onQuestions change one request in so many of their profile.
func onStories(oneIn int64, change func(*script)) server {
	return func(a asked, s *script) {
		if a.isStory() && a.turn%oneIn == 0 {
			change(s)
		}
	}
}

func onQuestions(oneIn int64, change func(*script)) server {
	return func(a asked, s *script) {
		if !a.isStory() && a.turn%oneIn == 0 {
			change(s)
		}
	}
}

var twoModels = map[string]float64{"common": 99, "rare": 1}

func refuse(s *script) { s.status = http.StatusBadRequest }

func refuseTools(a asked, s *script) {
	if len(a.Tools) > 0 {
		refuse(s)
	}
}

func refuseOldCapField(a asked, s *script) {
	if a.MaxTokens > 0 {
		refuse(s)
	}
}

func stillPlanning(s *script) { s.reasoning, s.finish = s.outputs, "length" }

func reasonToTheCap(s *script) { s.reasoning, s.tokens, s.finish = s.outputs, questionCap, "length" }

func unstreamed() []loadconfig.Profile {
	profiles := usualProfiles()
	for i := range profiles {
		profiles[i].Request.Stream = false
	}
	return profiles
}

func withTools() []loadconfig.Profile {
	profiles := usualProfiles()
	profiles[1].Dataset.Questions = []string{"copy", "arithmetic", "needle", "tool_call"}
	return profiles
}

func fingerprinted() []loadconfig.Profile {
	var p loadconfig.Profile
	p.SetDefaults()
	p.Dataset.Type = datasets.TypeFingerprint
	return []loadconfig.Profile{p}
}

func TestACandidateThatIsAsGoodPasses(t *testing.T) {
	alike := func(both server, profiles ...loadconfig.Profile) trial {
		return trial{baseline: both, candidate: both, profiles: profiles, want: noWorse}
	}
	runTrials(t, map[string]trial{
		"sound":                     alike(sound),
		"not streamed":              alike(sound, unstreamed()...),
		"the same fingerprint":      alike(sound, fingerprinted()...),
		"buffered":                  alike(func(_ asked, s *script) { s.gap = 0 }),
		"still planning the story":  alike(onStories(1, stillPlanning)),
		"wrong far below the cap":   alike(onQuestions(1, func(s *script) { s.word, s.finish = "no", "length" })),
		"a few prompts are refused": alike(onStories(10, refuse)),
		"neither takes tools":       alike(refuseTools, withTools()...),
		"neither takes max_tokens":  alike(refuseOldCapField),
		"several models":            {baseline: sound, candidate: sound, models: twoModels, want: noWorse},
		"the baseline has a tail": {
			baseline: onStories(6, func(s *script) { s.ttft *= 20 }), candidate: sound, want: noWorse,
		},
	})
}

func TestAWorseCandidateFails(t *testing.T) {
	worse := func(measure string, candidate server) trial {
		return trial{baseline: sound, candidate: candidate, want: Worse, says: "^" + measure + ".*  worse$"}
	}
	with := func(c trial, baseline server, profiles ...loadconfig.Profile) trial {
		c.baseline, c.profiles = baseline, profiles
		return c
	}
	slow := func(_ asked, s *script) { s.ttft *= 5 }
	runTrials(t, map[string]trial{
		"down": worse("failures", nil),
		"403 for three in ten": worse("failures", func(a asked, s *script) {
			if a.turn%10 < 3 {
				s.status = http.StatusForbidden
			}
		}),
		"no longer takes tools":      with(worse("(questions: )?failures", refuseTools), sound, withTools()...),
		"no longer takes max_tokens": worse("(stories: |questions: )?failures", refuseOldCapField),
		"filters replies":            worse("failures", onStories(4, func(s *script) { s.finish = "content_filter" })),
		"fails where the baseline does not, and the other way round": with(
			worse("stories: failures", onStories(3, refuse)), onQuestions(3, refuse)),
		"reasons up to the cap": worse("questions: does not pass", onQuestions(1, reasonToTheCap)),
		"never answers, and has no check to fail": worse("stories: no answer",
			onStories(1, func(s *script) { s.reasoning = s.outputs })),
		"reasons far longer": worse("questions: reasoning",
			onQuestions(1, func(s *script) { s.outputs, s.reasoning = 40, 32 })),
		"wrong":       worse("questions: fails contains", onQuestions(2, func(s *script) { s.word = "no" })),
		"stops short": worse("stories: under half", onStories(1, func(s *script) { s.outputs, s.tokens = 3, 3 })),
		"a sixth of first tokens late, and the rest early": worse(`\w+: TTFT over`, func(a asked, s *script) {
			if s.ttft = 60 * time.Millisecond; a.turn%6 == 0 {
				s.ttft = 1600 * time.Millisecond
			}
		}),
		"late far more often than a baseline that is often late": with(
			worse(`\w+: TTFT over 2×p50`, func(a asked, s *script) {
				if s.ttft = 50 * time.Millisecond; a.turn%5 < 2 {
					s.ttft = 1600 * time.Millisecond
				}
			}), func(a asked, s *script) {
				if a.turn%7 == 0 {
					s.ttft *= 20
				}
			}),
		"late far longer than a baseline that is sometimes late": with(
			worse("stories: TTFT over 2×p99", onStories(4, func(s *script) { s.ttft *= 20 })),
			func(a asked, s *script) {
				if s.ttft *= 2; a.turn%4 == 1 {
					s.ttft *= 3
				}
			}),
		"late to questions alone": worse("questions: TTFT over", onQuestions(3, func(s *script) { s.ttft *= 20 })),
		"pauses within answers alone": worse("questions: pause over",
			onQuestions(3, func(s *script) { s.pause = time.Second })),
		"late to questions, unstreamed": with(
			worse("questions: duration over", onQuestions(3, func(s *script) { s.ttft *= 20 })),
			sound, unstreamed()...),
		"a sixth of streams pause, and the rest are quick": worse(`\w+: (pause|TPOT) over`, func(a asked, s *script) {
			if s.gap = 10 * time.Millisecond; a.turn%6 == 0 {
				s.pause = 200 * time.Millisecond
			}
		}),
		"a sixth of streams are slow to end": worse("stories: pause over",
			onStories(6, func(s *script) { s.tail = time.Second })),
		"slow, with only questions to time": with(worse("questions: TTFT", slow), sound, usualProfiles()[1]),
		"slow, and not streamed":            with(worse("stories: time for a token", slow), sound, unstreamed()...),
		"slow, beside a buffered baseline": with(
			worse("stories: TPOT", func(_ asked, s *script) { s.gap *= 5 }),
			func(_ asked, s *script) { s.ttft, s.gap = 240*time.Millisecond, 0 }),
		"wrong on its lesser model": {
			baseline: sound,
			candidate: func(a asked, s *script) {
				if a.Model == "rare" {
					s.word = "no"
				}
			},
			models: twoModels,
			want:   Worse,
			says:   "^questions on rare: fails contains.*  worse$",
		},
		"another fingerprint": with(
			worse("default: fails fingerprint", func(_ asked, s *script) { s.logprob = -2 }),
			sound, fingerprinted()...),
	})
}

func TestWhatCouldNotBeJudgedNeverPassesAndIsExplained(t *testing.T) {
	unjudged := func(baseline, candidate server, says string) trial {
		return trial{baseline: baseline, candidate: candidate, want: undecided, says: says}
	}
	within := func(maxDuration time.Duration, c trial) trial {
		c.maxDuration = maxDuration
		return c
	}
	mostlyRefusing := func(a asked, s *script) {
		if a.isStory() && a.turn%10 < 7 {
			refuse(s)
		}
	}
	hung := func(_ asked, s *script) { s.ttft = time.Hour }
	runTrials(t, map[string]trial{
		"both refuse what would be timed": unjudged(onStories(1, refuse), func(a asked, s *script) {
			s.ttft *= 20
			onStories(1, refuse)(a, s)
		}, `"stories: .* in a row: the baseline failed: 400.*the candidate failed: 400`),
		"both refuse most of it":     unjudged(mostlyRefusing, mostlyRefusing, `"stories: .*nothing to compare.*400`),
		"both refuse every question": unjudged(onQuestions(1, refuse), onQuestions(1, refuse), `"questions: .*400`),
		"neither ever answers": unjudged(onQuestions(1, reasonToTheCap), onQuestions(1, reasonToTheCap),
			"inconclusive on both sides"),
		"the baseline is down":          unjudged(nil, sound, "in a row: the baseline failed"),
		"the baseline is down, briefly": within(5*time.Second, unjudged(nil, sound, "pairs: the baseline failed")),
		"the baseline hangs":            within(10*time.Minute, unjudged(hung, sound, "in a row: the baseline failed")),
		"the baseline hangs, briefly":   within(30*time.Second, unjudged(hung, sound, "the baseline owed")),
		"the candidate never takes the key": unjudged(sound,
			func(_ asked, s *script) { s.status = http.StatusUnauthorized }, "never took the key: 401"),
		"the candidate seldom fails, but asks for a wait": unjudged(sound, onStories(40, func(s *script) {
			s.status, s.retryAfter = http.StatusTooManyRequests, "5"
		}), `no verdict on "failures".*--max-duration`),
		"too little time": within(5*time.Second, unjudged(sound, sound, "the time ran out.*--max-duration")),
		"the baseline has no fingerprint to give": {
			candidate: sound, profiles: fingerprinted(), want: undecided, says: "the baseline's fingerprint",
		},
	})
}
