package datasets

import (
	"cmp"
	"maps"
	"slices"
)

// named are public datasets, each one file on the hub.
var named = map[string]struct {
	Config
	expected string
	check    CheckConfig
}{
	"gpqa": {
		Config{
			Path:        "hf://Idavidrein/gpqa/gpqa_diamond.csv",
			Instruction: "End your reply with the letter of the right choice.",
		},
		"", CheckConfig{Method: "exact_match", Extractor: "abcd"},
	},
	"aime25": {
		Config{
			Path:        "hf://math-ai/aime25/test.jsonl",
			Instruction: `Work it out, and end with the answer in \boxed{}.`,
		},
		"answer", CheckConfig{Method: "exact_match", Extractor: "boxed_math"},
	},
	"open_orca": {
		Config{Path: "hf://Open-Orca/OpenOrca/1M-GPT4-Augmented.parquet", Samples: 24576},
		"response", CheckConfig{Method: "rouge"},
	},
	"cnn_dailymail": {
		Config{
			Path:        "hf://abisee/cnn_dailymail/3.0.0/validation-00000-of-00001.parquet",
			Samples:     13368,
			Instruction: "Summarize the article above, and write nothing else.",
		},
		"highlights", CheckConfig{Method: "rouge"},
	},
	"shopify_product_catalogue": {
		Config{
			Path: "hf://Shopify/product-catalogue/data/train-00000-of-00015.parquet", Samples: 1000,
			Instruction: "Describe the product above as one JSON object, " +
				"with its category, copied from the list, its brand, and is_secondhand.",
		},
		"ground_truth_category", CheckConfig{Method: "contains"},
	},
}

// Names lists the values of Config.Name.
func Names() []string { return slices.Sorted(maps.Keys(named)) }

// Scoring says how a named dataset's answers are usually judged:
// the column of right answers, if it needs naming, and the check.
func Scoring(name string) (expected string, check CheckConfig) {
	return named[name].expected, named[name].check
}

// withNamed fills in what the config leaves to its named dataset.
func (c Config) withNamed() Config {
	known := named[c.Name]
	c.Path = cmp.Or(c.Path, known.Path)
	c.Instruction = cmp.Or(c.Instruction, known.Instruction)
	c.Samples = cmp.Or(c.Samples, known.Samples)
	return c
}
