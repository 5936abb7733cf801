package datasets

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// tokenizer stands for a server's count of a text.
type tokenizer func(text string) int

func byWords(text string) int { return len(strings.Fields(text)) + 20 }

// converse keeps inFlight prompts out at once, answers them in any order, and returns all in the order drawn.
func converse(source *Source, requests, inFlight int, count tokenizer) []string {
	random := rand.New(rand.NewPCG(1, 1))
	var texts []string
	var out []Prompt
	for range requests {
		out = append(out, source.Next())
		texts = append(texts, out[len(out)-1].Messages[0].Text)
		if len(out) == inFlight {
			i := random.IntN(inFlight)
			source.Report(out[i], count(out[i].Messages[0].Text), "", true)
			out = slices.Delete(out, i, i+1)
		}
	}
	return texts
}

func meanCount(texts []string, count tokenizer) float64 {
	sum := 0
	for _, text := range texts {
		sum += count(text)
	}
	return float64(sum) / float64(len(texts))
}

// wanted replays the draws of a seeded config.
func wanted(t *testing.T, config Config, from, to int) float64 {
	source, sum := load(t, config).NewSource(), 0
	for i := range to {
		if tokens := source.draft(0).promptTokens; i >= from {
			sum += tokens
		}
	}
	return float64(sum) / float64(to-from)
}

func TestLengthConvergesWithinTwentyReplies(t *testing.T) {
	tokenizers := map[string]tokenizer{
		"words":         byWords,
		"characters":    func(text string) int { return len(text) + 18 },
		"halves":        func(text string) int { return len(text)/2 + 30 },
		"ninths":        func(text string) int { return len(text) / 9 },
		"long template": func(text string) int { return len(text)/4 + 180 },
	}
	configs := map[string]Config{
		"fixed":     {},
		"long":      {PromptTokens: Length{Mean: 8000}},
		"uniform":   {PromptTokens: Length{Min: 250, Max: 2000}},
		"lognormal": {PromptTokens: Length{Distribution: "lognormal", Mean: 1000, StdDev: 900, Min: 250}},
		"prefix":    {PromptTokens: Length{Mean: 1000}, SharedPrefix: &SharedPrefix{Groups: 3, Tokens: 700}},
		"images":    {PromptTokens: Length{Mean: 3500, StdDev: 100}, Images: &Images{Count: 1, Width: 16, Height: 16}},
	}
	for tokenizerName, countText := range tokenizers {
		for configName, config := range configs {
			count := countText
			if config.Images != nil {
				count = func(text string) int { return countText(text) + 2833 }
			}
			for _, inFlight := range []int{1, 8, 64} {
				config.Seed, config.UniquePrefix = uint64(inFlight), true
				from := 19 + inFlight
				got := meanCount(converse(load(t, config).NewSource(), from+30, inFlight, count)[from:], count)
				if want := wanted(t, config, from, from+30); math.Abs(got/want-1) > 0.03 {
					t.Errorf("%s, %s, %d in flight: mean %.0f, want %.0f",
						tokenizerName, configName, inFlight, got, want)
				}
			}
		}
	}
}

func TestLengthFollowsAChangeOfTokenizerButNotOneOddCount(t *testing.T) {
	source := load(t, Config{Seed: 1}).NewSource()
	converse(source, 300, 1, byWords)
	converse(source, 1, 1, func(string) int { return 2000 })
	if got := meanCount(converse(source, 3, 1, byWords), byWords); math.Abs(got-256) > 12 {
		t.Errorf("after one odd count, mean %.0f", got)
	}
	characters := func(text string) int { return len(text) }
	for _, count := range []tokenizer{characters, byWords} {
		if got := meanCount(converse(source, 50, 1, count)[20:], count); math.Abs(got-256) > 7 {
			t.Errorf("after a change of tokenizer, mean %.0f", got)
		}
	}
}

func TestPromptsDoNotGrowAgainstAServerThatCutsOrLies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	cutAt := func(limit int) tokenizer { return func(text string) int { return min(byWords(text), limit) } }
	for name, count := range map[string]tokenizer{
		"cut short":  cutAt(100),
		"cut at 700": cutAt(700),
		"cut at 950": cutAt(950),
		"constant":   func(string) int { return 600 },
		"unknown":    func(string) int { return -1 },
		"zero":       func(string) int { return 0 },
		"enormous":   func(string) int { return math.MaxInt },
	} {
		texts := converse(load(t, Config{PromptTokens: Length{Mean: 1000}, Seed: 1}).NewSource(), 300, 4, count)
		if got := meanCount(texts[100:], byWords); got < 900 || got > 1100 {
			t.Errorf("%s: prompts settled at %.0f words, want about 1000", name, got)
		}
	}
	count := func(string) int { return random.IntN(1 << random.IntN(14)) }
	for _, text := range converse(load(t, Config{Seed: 1}).NewSource(), 3000, 4, count) {
		if len(text) > 12*256+50 {
			t.Fatalf("random counts made a prompt of %d bytes", len(text))
		}
	}
}

func TestAFirstGuessThatOverflowsTheContextStillConverges(t *testing.T) {
	const context = 400
	cut := func(text string) int { return min(len(text), context) }
	if got := meanCount(converse(load(t, Config{Seed: 1}).NewSource(), 50, 1, cut)[20:], cut); math.Abs(got-256) > 7 {
		t.Errorf("against a server that cuts, mean %.0f", got)
	}
	source, refused, last := load(t, Config{Seed: 1}).NewSource(), 0, 0
	for range 20 {
		prompt := source.Next()
		if last = len(prompt.Messages[0].Text) + 20; last > context {
			refused++
			source.Report(prompt, -1, "", false)
		} else {
			source.Report(prompt, last, "", true)
		}
	}
	if part := source.counter.PartBytes(100); part < 90 || part > 110 {
		t.Errorf("100 tokens of a shared prefix would be %d characters", part)
	}
	if refused > 3 || last < 248 || last > 264 {
		t.Errorf("against a server that refuses: %d refused, and the last had %d tokens", refused, last)
	}
}

func TestNoncesDifferWhateverTheSeed(t *testing.T) {
	var mu sync.Mutex
	var group sync.WaitGroup
	openings := map[string]bool{}
	for range 4 {
		source := load(t, Config{Seed: 1, UniquePrefix: true, PromptTokens: Length{Mean: 1}}).NewSource()
		for range 2 {
			group.Go(func() {
				for range 500 {
					prompt := source.Next()
					source.Report(prompt, 30, "", true)
					mu.Lock()
					openings[prompt.Messages[0].Text[:32]] = true
					mu.Unlock()
				}
			})
		}
	}
	group.Wait()
	if len(openings) != 4000 {
		t.Errorf("%d distinct openings in 4000 prompts", len(openings))
	}
}

func TestASeedRepeatsTheText(t *testing.T) {
	first := func(seed uint64) string { return load(t, Config{Seed: seed}).NewSource().Next().Messages[0].Text }
	seeded, unseeded := first(1), first(0)
	if seeded != first(1) || seeded == first(2) || unseeded == first(0) || !strings.HasSuffix(seeded, continuation) {
		t.Error("want the same text from one seed, and other text from another or none")
	}
}

func TestSharedPrefixesHoldStillAndHaveTheirLength(t *testing.T) {
	config := Config{
		PromptTokens: Length{Mean: 1000},
		SharedPrefix: &SharedPrefix{Groups: 3, Tokens: 600},
		UniquePrefix: true,
		Seed:         1,
	}
	prefixes := map[string]int{}
	count := func(text string) int { return len(text)/2 + 30 }
	for _, text := range converse(load(t, config).NewSource(), 120, 1, count)[30:] {
		prefix, _, _ := strings.Cut(text, "[id ")
		prefixes[prefix]++
	}
	for prefix, uses := range prefixes {
		if tokens := len(prefix) / 2; uses != 30 || tokens < 550 || tokens > 650 {
			t.Errorf("a prefix of %d tokens was used %d times, want 600 and 30", tokens, uses)
		}
	}
}

func TestConversationsFeedRepliesBack(t *testing.T) {
	dataset := load(t, Config{Turns: 3, UniquePrefix: true})
	source := dataset.NewSource()
	first := source.Next()
	source.Report(first, 256, "one", true)
	source.Return(source.Next())
	second := source.Next()
	source.Report(second, 520, "", true)
	third := source.Next()
	source.Report(third, 790, "three", true)

	m := third.Messages
	if !dataset.NeedsReplies() || len(m) != 5 || m[0].Text != first.Messages[0].Text ||
		m[1].Text != "one" || m[1].Role != "assistant" ||
		m[2].Text != second.Messages[2].Text || m[3].Text != noAnswer ||
		m[4].Role != "user" || strings.Contains(m[4].Text, "[id") {
		t.Fatalf("the third turn is %v", m)
	}
	if third.EstimatedTokens < 770 || third.EstimatedTokens > 800 {
		t.Errorf("estimated %d tokens for the third turn", third.EstimatedTokens)
	}
	fresh := source.Next()
	source.Report(fresh, -1, "", false)
	if afterFailure := source.Next(); len(fresh.Messages) != 1 || len(afterFailure.Messages) != 1 {
		t.Error("a conversation went on past its last turn, or past a failure")
	}
}

func TestConversationsAreBounded(t *testing.T) {
	source := load(t, Config{Turns: 2, PromptTokens: Length{Mean: 1}}).NewSource()
	prompt, endless := source.Next(), strings.Repeat("é", 1<<20)
	for range maxWaiting + 10 {
		source.Report(prompt, -1, endless, true)
	}
	waiting, kept := len(source.waiting), len(source.Next().Messages[1].Text)
	if waiting != maxWaiting || kept != 64*12 {
		t.Errorf("%d conversations wait, with replies of %d bytes", waiting, kept)
	}
}

func TestImagesDecodeAndDiffer(t *testing.T) {
	for _, size := range []image.Point{{512, 384}, {3, 1}, {4096, 2}} {
		images := &Images{Count: 2, Width: size.X, Height: size.Y}
		source := load(t, Config{Images: images, UniquePrefix: true, Seed: 1}).NewSource()
		pixels := map[string]bool{}
		for _, picture := range append(source.Next().Messages[0].Images, source.Next().Messages[0].Images...) {
			decoded, err := png.Decode(bytes.NewReader(picture.Data))
			if err != nil || decoded.Bounds().Size() != size || picture.MediaType != "image/png" {
				t.Fatalf("%v: %v", size, err)
			}
			pixels[string(decoded.(*image.RGBA).Pix)] = true
		}
		if len(pixels) != 4 {
			t.Errorf("%v: %d distinct images of 4", size, len(pixels))
		}
	}
}

func TestTraceRowsShareTheirBlocks(t *testing.T) {
	source := load(t, Config{UniquePrefix: true, Seed: 1}).NewSource()
	text := func(blocks ...uint64) string {
		prompt := source.NextShaped(TraceRow{PromptTokens: 1300, OutputTokens: 7, Blocks: blocks})
		count := byWords(prompt.Messages[0].Text)
		if prompt.MaxTokens != 7 || count < 1200 || count > 1400 {
			t.Errorf("%d tokens in, cap %d", count, prompt.MaxTokens)
		}
		return prompt.Messages[0].Text
	}
	base := text(1, 2, 3)
	for want, other := range map[int]string{0: text(), 512: text(1, 9, 3), 1024: text(1, 2, 9), 1280: text(1, 2, 3)} {
		same := 0
		for base[same] == other[same] {
			same++
		}
		if shared := len(strings.Fields(base[:same])); shared < want-60 || shared > want+60 {
			t.Errorf("%d words are shared, want about %d", shared, want)
		}
	}
}

func TestKnownAnswersFollowFromTheirQuestions(t *testing.T) {
	dataset := load(t, Config{Type: TypeKnownAnswers, UniquePrefix: true, PromptTokens: Length{Mean: 500}, Seed: 1})
	question := regexp.MustCompile(
		`(?s)^\[id [a-z]+\]\n(?:Repeat .*: (.*)|What is (\d+) \+ (\d+)\?.*|.*parcel number is (\d+)\..*)$`)
	source, kinds := dataset.NewSource(), map[int]bool{}
	for range 60 {
		prompt := source.Next()
		text := prompt.Messages[0].Text
		parts := question.FindStringSubmatch(text)
		answer := parts[1] + parts[4]
		if a, err := strconv.Atoi(parts[2]); err == nil {
			b, _ := strconv.Atoi(parts[3])
			answer = strconv.Itoa(a + b)
		}
		if tokens := byWords(text); parts[4] != "" && (tokens < 450 || tokens > 550) {
			t.Errorf("a haystack has %d tokens", tokens)
		}
		source.Report(prompt, byWords(text), "", true)
		kinds[slices.IndexFunc(parts[1:], func(part string) bool { return part != "" })] = true

		var verdicts []Verdict
		for _, config := range dataset.DefaultChecks() {
			check := newCheck(t, config)
			verdicts = append(verdicts,
				judgeAnswer(check, answer, prompt.Expected, false),
				judgeAnswer(check, "no idea", prompt.Expected, false))
		}
		if got := fmt.Sprint(verdicts); got != "[pass fail pass pass]" {
			t.Errorf("%q answered with %q: %s", text, answer, got)
		}
	}
	if len(kinds) != 3 {
		t.Errorf("%d kinds of question were asked", len(kinds))
	}
}

func BenchmarkNextAndReport(b *testing.B) {
	for name, config := range map[string]Config{
		"256 tokens":    {},
		"with an image": {Images: &Images{Count: 1, Width: 1024, Height: 1024}},
	} {
		b.Run(name, func(b *testing.B) {
			config.UniquePrefix = true
			source := load(b, config).NewSource()
			b.ReportAllocs()
			for b.Loop() {
				prompt := source.Next()
				source.Report(prompt, prompt.EstimatedTokens, "", true)
			}
		})
	}
}
