package datasets

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/internal/settings"
)

func decode(text string) (Config, error) {
	var config Config
	config.SetDefaults()
	document, err := settings.Parse("c.yml", []byte(text))
	if err == nil {
		err = document.Decode(&config)
	}
	if err == nil {
		err = config.Validate()
	}
	return config, err
}

func TestBadConfigsNameTheirKey(t *testing.T) {
	for text, want := range map[string]string{
		"type: sharegpt":                      `type: "sharegpt" is not`,
		"type: file":                          "path: a dataset of type file needs a path",
		"{type: synthetic, path: a.csv}":      "path: this key is for type file",
		"shuffle: false":                      "shuffle: this key is for type file",
		"{path: a, turns: 2}":                 "turns: this key is for type synthetic",
		"{path: a, prompt_tokens: 9}":         "filter.min_prompt_tokens",
		"{path: a, format: xml}":              `format: "xml" is not`,
		"{path: a, samples: -1}":              "samples: -1 is not",
		"{path: 'https://example.com/a/b/c'}": "path: write a local path, or hf://",
		"{path: 'hf://a/b/../c'}":             "path: write a local path, or hf://",
		"{path: a, filter: {min_prompt_tokens: 9, max_prompt_tokens: 8}}": "filter.min_prompt_tokens: 9 is not",
		"prompt_tokens: 0":                                           "not a whole number of tokens",
		"prompt_tokens: 2000001":                                     "not a whole number of tokens",
		"prompt_tokens: {distribution: zipf}":                        "prompt_tokens.distribution",
		"prompt_tokens: {distribution: normal, stddev: 5}":           "prompt_tokens.mean",
		"output_tokens: {mean: 9, stddev: -1}":                       "output_tokens.stddev",
		"output_tokens: {min: 9}":                                    "uniform takes min and max",
		"output_tokens: {min: 9, max: 8}":                            "output_tokens.min",
		"shared_prefix: {tokens: 256}":                               "raise prompt_tokens",
		"shared_prefix: {tokens: 9, groups: 0}":                      "shared_prefix.groups",
		"images: {width: 4097}":                                      "images.width",
		"images: {count: 65}":                                        "images.count",
		"turns: 101":                                                 "turns: 101",
		"{type: known_answers, questions: [trivia]}":                 `"trivia"`,
		"{type: known_answers, questions: [copy], prompt_tokens: 9}": "only needle",
	} {
		_, err := decode(text)
		wantError(t, err, want)
	}
}

func TestConfigsSurviveBeingWrittenOut(t *testing.T) {
	for _, text := range []string{
		"{prompt_tokens: 900, output_tokens: {distribution: lognormal, mean: 64.5, stddev: 9, max: 99}, " +
			"shared_prefix: {tokens: 9}, images: {width: 8}, turns: 2}",
		"{path: a.csv, unique_prefix: false, shuffle: false, seed: 7, " +
			"columns: {prompt: q}, filter: {max_output_tokens: 9}}",
		"type: known_answers",
	} {
		config, err := decode(text)
		if err != nil {
			t.Fatal(err)
		}
		written, _ := yaml.Marshal(config)
		if again, err := decode(string(written)); err != nil || !reflect.DeepEqual(config, again) {
			t.Errorf("%s came back from %s as %+v, %v", text, written, again, err)
		}
	}
}

func TestOnlyLocalPathsAreResolvedAndWatched(t *testing.T) {
	for path, want := range map[string][]string{
		"a.csv":          {"/etc/a.csv"},
		"/a.csv":         {"/a.csv"},
		"hf://a/b/c.csv": nil,
		"":               nil,
	} {
		config := Config{Path: path}
		if config.SetDirectory("/etc"); !slices.Equal(config.Files(), want) {
			t.Errorf("%q: got %q, want %q", path, config.Files(), want)
		}
	}
}

func TestDrawsHaveTheirMeanSpreadAndBounds(t *testing.T) {
	for length, want := range map[Length]struct{ mean, spread float64 }{
		{Mean: 7}:               {7, 0},
		{Min: 1, Max: 3}:        {2, 0.816},
		{Mean: 256, StdDev: 50}: {256, 50},
		{Distribution: "lognormal", Mean: 200, StdDev: 150}: {200, 150},
		{Mean: 100, StdDev: 50, Min: 100}:                   {119.9, 29.2},
	} {
		const draws = 40_000
		random, sum, squares := rand.New(rand.NewPCG(1, 1)), 0.0, 0.0
		for range draws {
			tokens := length.draw(random)
			if tokens < max(length.Min, 1) || length.Max > 0 && tokens > length.Max {
				t.Fatalf("%+v drew %d", length, tokens)
			}
			sum, squares = sum+float64(tokens), squares+float64(tokens*tokens)
		}
		mean := sum / draws
		spread := math.Sqrt(squares/draws - mean*mean)
		if math.Abs(mean/want.mean-1) > 0.015 || math.Abs(length.average()/want.mean-1) > 0.005 ||
			math.Abs(spread-want.spread) > 0.03*want.spread {
			t.Errorf("%+v: drew %.1f ± %.1f and stated %.1f, want %v", length, mean, spread, length.average(), want)
		}
	}
}
