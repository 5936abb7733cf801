package datasets

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestChecksSeeCalls(t *testing.T) {
	prompt := Prompt{
		Tools:    []byte(`[{"name":"sky","input_schema":{"required":["city"]}}]`),
		Messages: []Message{{Text: "Погода?"}},
	}
	call := func(name, arguments string) Reply { return Reply{Calls: []Call{{name, arguments}}} }
	right, leaked := call("sky", `{"city":"Oslo"}`), Reply{Answer: `{"name": "sky", "arguments": {"city":"Oslo"}}`}
	for i, test := range []struct {
		check CheckConfig
		reply Reply
		want  Verdict
	}{
		{CheckConfig{Method: "tool_call"}, right, Pass},
		{CheckConfig{Method: "tool_call"}, leaked, Fail},
		{CheckConfig{Method: "tool_call"}, Reply{Answer: "It rains."}, Fail},
		{CheckConfig{Method: "tool_call"}, call("sea", `{"city":"Oslo"}`), Fail},
		{CheckConfig{Method: "tool_call"}, call("sky", ``), Fail},
		{CheckConfig{Method: "tool_call"}, Reply{Calls: append(call("sky", "{}").Calls, right.Calls...)}, Fail},
		{CheckConfig{Method: "tool_call"}, Reply{Calls: call("sky", `{"ci`).Calls, Capped: true}, Inconclusive},
		{CheckConfig{Method: "json"}, right, Pass},
		{CheckConfig{Method: "json"}, leaked, Fail},
		{CheckConfig{Method: "regex", Pattern: "sky.*Oslo"}, right, Pass},
		{CheckConfig{Method: "regex", Pattern: "Oslo"}, leaked, Fail},
		{CheckConfig{Method: "script"}, Reply{Answer: "Дождь in Malmö, 4 °C ☔"}, Pass},
		{CheckConfig{Method: "script"}, Reply{Answer: "Дождь 雨"}, Fail},
		{CheckConfig{Method: "script", Scripts: []string{"latin"}}, call("sky", `{"city":"Осло"}`), Fail},
	} {
		if got := load(t, Config{}).NewSource().Judge(newCheck(t, test.check), prompt, test.reply); got != test.want {
			t.Errorf("case %d: got %s", i, got)
		}
	}
}

func TestGarbageInReasoningAndATokenizersMarksFail(t *testing.T) {
	check, source := newCheck(t, CheckConfig{Method: "degenerate"}), load(t, Config{}).NewSource()
	for _, test := range []struct {
		reply Reply
		fails bool
	}{
		{Reply{Reasoning: strings.Repeat("!", 200), Capped: true}, true},
		{Reply{Reasoning: "The user wants a story, so I should first settle where it is set and", Capped: true}, false},
		{Reply{Answer: "It rains.<|im_end|>"}, true},
		{Reply{Answer: "It rains.<end_of_turn>"}, true},
		{Reply{Answer: "<｜Assistant｜>It rains."}, true},
		{Reply{Answer: "ItĠrainsĠtoday."}, true},
		{Reply{Answer: "▁It▁rains"}, true},
		{Reply{Answer: "Ġorġ lives in Ċirkewwa."}, false},
		{Reply{Answer: "Write <s>old</s>, or a |> b."}, false},
	} {
		if got := source.Judge(check, Prompt{}, test.reply); (got == Fail) != test.fails {
			t.Errorf("%+v: got %s", test.reply, got)
		}
	}
}

func TestAFingerprintLooksPastTokensThatAreCertain(t *testing.T) {
	check, dataset := newCheck(t, CheckConfig{Method: "fingerprint"}), Config{Type: TypeFingerprint}
	reply := func(second float64) Reply {
		return Reply{Model: "m", Logprobs: []map[string]float64{{"<think>": 0}, {"a": second, "b": -1.5}}}
	}
	source := load(t, dataset).NewSource()
	for range FingerprintRequests {
		source.Judge(check, source.Next(), reply(-0.5))
	}
	file, _ := source.Fingerprint("m", "chat")
	dataset.Reference = save(t, "a.json", string(file))
	for _, source := range []*Source{source, load(t, dataset).NewSource()} {
		var got []Verdict
		for _, reply := range []Reply{reply(-0.5), reply(-2), {Model: "m"}, {Model: "spare"}} {
			got = append(got, source.Judge(check, source.Next(), reply))
		}
		if fmt.Sprint(got) != "[pass fail inconclusive fail]" {
			t.Errorf("the same, a changed model, no log-probabilities, and none from a spare: %v", got)
		}
	}
}

func TestAWorkedSumIsScoredByItsNumber(t *testing.T) {
	check := newCheck(t, CheckConfig{Method: "exact_match"})
	for reply, want := range map[string]Verdict{
		"3 boxes, so the answer is $1,200.": Pass,
		`\boxed{1200} in 3 steps`:           Pass,
		"So\n#### 1200\nThat took 3 steps.": Pass,
		"It is 1200.00":                     Pass, "1200, less 3, is 1197": Fail, "-1200": Fail, "No idea": Fail,
	} {
		if got := judgeAnswer(check, reply, "2*600=<<2*600=1200>>1200\n#### 1,200", false); got != want {
			t.Errorf("%q: got %s", reply, got)
		}
	}
}

// fingerprinted has replicas take turns, each with its own shift, and returns the verdicts of each.
func fingerprinted(t *testing.T, source *Source, noise float64, shifts ...float64) []map[Verdict]int {
	check, random := newCheck(t, CheckConfig{Method: "fingerprint"}), rand.New(rand.NewPCG(1, 1))
	verdicts := make([]map[Verdict]int, len(shifts))
	for i := range 300 {
		prompt, at, logprobs := source.Next(), i%len(shifts), map[string]float64{}
		for token := range 10 {
			usual := -float64(token*len(prompt.Messages[0].Text)) / 100
			logprobs[fmt.Sprint(token)] = usual - shifts[at] + noise*random.NormFloat64()
		}
		if verdicts[at] == nil {
			verdicts[at] = map[Verdict]int{}
		}
		reply := Reply{Logprobs: []map[string]float64{logprobs}, Replica: fmt.Sprint(at)}
		verdicts[at][source.Judge(check, prompt, reply)]++
	}
	return verdicts
}

func TestAFingerprintLearnsNoiseAndFollowsTheMajority(t *testing.T) {
	dataset := load(t, Config{Type: TypeFingerprint})
	noisy := fingerprinted(t, dataset.NewSource(), 0.15, 0)
	if got := noisy[0]; got[Fail] > 0 || got[Inconclusive] != FingerprintRequests {
		t.Errorf("a noisy model: %v", got)
	}
	got := fingerprinted(t, dataset.NewSource(), 0.02, 0.5, 0, 0)
	if got[0][Pass]+got[1][Fail]+got[2][Fail] > 0 || got[0][Fail] == 0 {
		t.Errorf("the first of three was changed before the start: %v", got)
	}
	if got := fingerprinted(t, dataset.NewSource(), 0.02, 0, 0.5); got[0][Fail]+got[1][Pass] > 0 {
		t.Errorf("two that differ: %v", got)
	}
}

func TestAModelLearntIdlePassesWhenBusy(t *testing.T) {
	source := load(t, Config{Type: TypeFingerprint}).NewSource()
	fingerprinted(t, source, 0, 0)
	if got := fingerprinted(t, source, 0.02, 0.12, 0.4); got[0][Pass] != 150 || got[1][Fail] != 150 {
		t.Errorf("moved by rounding, and by 4-bit weights: %v", got)
	}
}

func TestAReferenceOutlastsARestart(t *testing.T) {
	source := load(t, Config{Type: TypeFingerprint}).NewSource()
	fingerprinted(t, source, 0.02, 0)
	file, err := source.Fingerprint("m", "chat")
	if err != nil {
		t.Fatal(err)
	}
	approved := load(t, Config{Type: TypeFingerprint, Reference: save(t, "a.json", "\ufeff"+string(file))})
	if got := fingerprinted(t, approved.NewSource(), 0.02, 0, 0.3); got[0][Pass] != 150 || got[1][Fail] != 150 {
		t.Errorf("got %v", got)
	}
	for text, want := range map[string]string{
		strings.Replace(string(file), `"version": 1`, `"version": 3`, 1): "upgrade",
		strings.Replace(string(file), "kite", "ball", 1):                 "prompt 1",
		"{}": "lacks",
		"":   "isn't a fingerprint",
	} {
		_, err := Load(t.Context(), Config{Type: TypeFingerprint, Reference: save(t, "b.json", text)})
		wantError(t, err, want)
	}
}
