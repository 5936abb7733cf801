package translate

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets"
)

// endpointOutputTokens is inference-endpoint's default for max_new_tokens.
const endpointOutputTokens = 1024

const shopify = "shopify_product_catalogue"

// endpointModel is the model_params of an inference-endpoint config, or a dataset's changes to them.
type endpointModel struct {
	Name, Streaming string
	MaxNewTokens    int `yaml:"max_new_tokens"`
	OSLDistribution *struct {
		Type      string
		Mean, Std float64
		Min, Max  int
	} `yaml:"osl_distribution"`

	Temperature        *float64
	Seed               *int
	TopK               *int           `yaml:"top_k"`
	TopP               *float64       `yaml:"top_p"`
	RepetitionPenalty  *float64       `yaml:"repetition_penalty"`
	PresencePenalty    *float64       `yaml:"presence_penalty"`
	FrequencyPenalty   *float64       `yaml:"frequency_penalty"`
	MinNewTokens       *int           `yaml:"min_new_tokens"`
	SkipSpecialTokens  *bool          `yaml:"skip_special_tokens"`
	ChatTemplateKwargs map[string]any `yaml:"chat_template_kwargs"`
}

// over returns m with base's values wherever it has none.
func (m endpointModel) over(base endpointModel) endpointModel {
	kwargs := make(map[string]any)
	maps.Copy(kwargs, base.ChatTemplateKwargs)
	maps.Copy(kwargs, m.ChatTemplateKwargs)
	return endpointModel{
		Streaming: cmp.Or(m.Streaming, base.Streaming), MaxNewTokens: cmp.Or(m.MaxNewTokens, base.MaxNewTokens),
		OSLDistribution: cmp.Or(m.OSLDistribution, base.OSLDistribution), ChatTemplateKwargs: kwargs,
		Temperature: cmp.Or(m.Temperature, base.Temperature), Seed: cmp.Or(m.Seed, base.Seed),
		TopK: cmp.Or(m.TopK, base.TopK), TopP: cmp.Or(m.TopP, base.TopP),
		RepetitionPenalty: cmp.Or(m.RepetitionPenalty, base.RepetitionPenalty),
		PresencePenalty:   cmp.Or(m.PresencePenalty, base.PresencePenalty),
		FrequencyPenalty:  cmp.Or(m.FrequencyPenalty, base.FrequencyPenalty),
		MinNewTokens:      cmp.Or(m.MinNewTokens, base.MinNewTokens),
		SkipSpecialTokens: cmp.Or(m.SkipSpecialTokens, base.SkipSpecialTokens),
	}
}

func (m endpointModel) streams(t *translation, online bool) bool {
	mode := t.choose("model_params.streaming", strings.ToLower(cmp.Or(m.Streaming, "auto")),
		map[string]string{"auto": "auto", "on": "on", "true": "on", "off": "off", "false": "off"})
	return mode == "on" || mode == "auto" && online
}

func (m endpointModel) outputTokens(t *translation) datasets.Length {
	limit, osl := cmp.Or(m.MaxNewTokens, endpointOutputTokens), m.OSLDistribution
	if osl == nil {
		return datasets.Length{Mean: float64(limit)}
	}
	const key = "model_params.osl_distribution."
	kinds := map[string]string{"original": "original", "fixed": "fixed", "uniform": "uniform", "normal": "normal"}
	kind := t.choose(key+"type", cmp.Or(osl.Type, "original"), kinds)
	if osl.Mean == 0 && (kind == "fixed" || kind == "normal") {
		t.refuse(key+"mean", "the type %s needs a mean", kind)
	}
	switch highest := min(cmp.Or(osl.Max, 2048), limit); kind {
	case "fixed":
		return datasets.Length{Mean: min(osl.Mean, float64(limit))}
	case "uniform":
		return datasets.Length{Distribution: kind, Min: osl.Min, Max: highest}
	case "normal":
		return datasets.Length{Distribution: kind, Mean: osl.Mean, StdDev: osl.Std, Min: osl.Min, Max: highest}
	}
	return datasets.Length{Mean: float64(limit)}
}

// sampling gives the extra body.
func (m endpointModel) sampling(api string) map[string]any {
	body := make(map[string]any)
	setIfGiven(body, "temperature", m.Temperature)
	setIfGiven(body, "top_k", m.TopK)
	setIfGiven(body, "top_p", m.TopP)
	setIfGiven(body, "repetition_penalty", m.RepetitionPenalty)
	setIfGiven(body, "presence_penalty", m.PresencePenalty)
	setIfGiven(body, "frequency_penalty", m.FrequencyPenalty)
	if api != "sglang" {
		setIfGiven(body, "seed", m.Seed)
	}
	switch {
	case api == "chat" && len(m.ChatTemplateKwargs) > 0:
		body["chat_template_kwargs"] = m.ChatTemplateKwargs
	case api == "completions":
		setIfGiven(body, "min_tokens", m.MinNewTokens)
		setIfGiven(body, "skip_special_tokens", m.SkipSpecialTokens)
	case api == "sglang" && len(body) > 0:
		return map[string]any{"sampling_params": body}
	}
	return body
}

func setIfGiven[T any](body map[string]any, key string, value *T) {
	if value != nil {
		body[key] = *value
	}
}

type endpointDataset struct {
	Name, Type, Path, Format string
	Samples                  int
	EvalMethod               string `yaml:"eval_method"`
	Parser                   struct {
		Prompt, System string
		InputTokens    string `yaml:"input_tokens"`
		// Input only renames a column that nothing reads.
		Input string
	}
	Accuracy struct {
		EvalMethod  string `yaml:"eval_method"`
		GroundTruth string `yaml:"ground_truth"`
		Extractor   string
		NumRepeats  int `yaml:"num_repeats"`
	} `yaml:"accuracy_config"`
	// GenerateParams are those of the built-in dataset named random.
	GenerateParams struct {
		InputSeqLength int      `yaml:"input_seq_length"`
		RangeRatio     *float64 `yaml:"range_ratio"`
	} `yaml:"generate_params"`
	Override         endpointModel `yaml:"generation_config_override"`
	AgenticInference unsupported   `yaml:"agentic_inference"`
}

// Dataset is one of inference-endpoint's datasets, in llmload's terms.
type Dataset struct {
	Name string
	// Accuracy says that it is sent once through, and judged by Checks.
	Accuracy bool
	// Repeats is how often each row of an accuracy dataset is sent, or 0 for once.
	Repeats  int
	Config   datasets.Config
	Checks   []datasets.CheckConfig
	Warnings []string
}

func (d endpointDataset) isAccuracy() bool { return d.Type == "accuracy" }

// dataset reports faults at keys that start with prefix.
func (d endpointDataset) dataset(t *translation, prefix string) Dataset {
	t.choose(prefix+"type", cmp.Or(d.Type, "performance"), map[string]string{"performance": "", "accuracy": ""})
	stem, _, _ := strings.Cut(filepath.Base(d.Path), ".")
	dataset := Dataset{Name: cmp.Or(d.Name, stem, "dataset"), Accuracy: d.isAccuracy()}
	if d.Accuracy.NumRepeats > 1 {
		dataset.Repeats = d.Accuracy.NumRepeats
	}
	public, _, hasPreset := strings.Cut(d.Name, "::")
	if strings.TrimSuffix(public, "_8k") == shopify && d.Path == "" {
		public = shopify
		t.warn(prefix+"name", "the rows are a sample of the first of the catalogue's 15 files")
	}
	if d.Path != "" && !hasPreset || !slices.Contains(datasets.Names(), public) {
		public = ""
	}
	switch {
	case d.Name == "random" && d.Path == "" && !dataset.Accuracy:
		longest := cmp.Or(d.GenerateParams.InputSeqLength, 1024)
		shortest := int(float64(longest) * *cmp.Or(d.GenerateParams.RangeRatio, new(1.0)))
		dataset.Config.PromptTokens = datasets.Length{Distribution: "uniform", Min: shortest, Max: longest}
		return dataset
	case public == "" && (d.Path == "" || hasPreset):
		t.refuse(prefix+"name", "llmload lacks the built-in dataset %q; it has %s. "+
			"Save the prompts to a file, and give its path",
			d.Name, strings.Join(datasets.Names(), ", "))
	case d.Override.Name != "":
		t.refuse(prefix+"generation_config_override.name", "all datasets must use one model")
	}
	dataset.Config = datasets.Config{
		Path: d.Path, Samples: d.Samples,
		Columns: datasets.Columns{Prompt: d.Parser.Prompt, System: d.Parser.System, Expected: d.Accuracy.GroundTruth},
	}
	if d.Parser.InputTokens != "" {
		t.warn(prefix+"parser.input_tokens",
			"llmload sends no token ids, so it sends the rows' text, for the server to tokenize")
	}
	if public != "" {
		var usual datasets.CheckConfig
		if dataset.Config.Name = public; dataset.Accuracy {
			dataset.Config.Columns.Expected, usual = datasets.Scoring(public)
			d.EvalMethod = cmp.Or(d.EvalMethod, usual.Method)
			d.Accuracy.Extractor = cmp.Or(d.Accuracy.Extractor, usual.Extractor)
		}
		if hasPreset {
			t.warn(prefix+"name", "the rows come from the hub, with llmload's own instruction, "+
				"so the prompts are not the preset's word for word")
		}
	}
	if d.Format != "" {
		formats := map[string]string{
			"csv": "csv", "tsv": "tsv", "json": "json", "jsonl": "jsonl",
			"parquet": "parquet", "txt": "text", "text": "text",
		}
		dataset.Config.Format = t.choose(prefix+"format", strings.TrimPrefix(d.Format, "."), formats)
	}
	if dataset.Accuracy || d.EvalMethod != "" || d.Accuracy.EvalMethod != "" {
		dataset.Checks = []datasets.CheckConfig{d.check(t, prefix)}
	}
	return dataset
}

func (d endpointDataset) check(t *translation, prefix string) (check datasets.CheckConfig) {
	check.SetDefaults()
	key := "eval_method"
	if d.Accuracy.EvalMethod != "" {
		key = "accuracy_config.eval_method"
	}
	check.Method = cmp.Or(d.Accuracy.EvalMethod, d.EvalMethod, "exact_match")
	if check.Method == "shopify_category_f1" {
		check.Method = "contains"
		t.warn(prefix+key, "the score is the share of replies that hold the whole right category; "+
			"theirs gives credit for each right level")
	}
	methods := map[string]string{"exact_match": "", "pass_at_1": "", "string_match": "", "contains": "", "rouge": ""}
	t.choose(prefix+key, check.Method, methods)
	if check.Extractor = strings.TrimSuffix(d.Accuracy.Extractor, "_extractor"); check.Extractor != "" {
		t.choose(prefix+"accuracy_config.extractor", check.Extractor+"_extractor",
			map[string]string{"identity_extractor": "", "abcd_extractor": "", "boxed_math_extractor": ""})
	}
	return check
}
