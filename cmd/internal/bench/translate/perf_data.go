package translate

import (
	"cmp"
	"math"

	"github.com/llmload/llmload/datasets"
)

const (
	shareGPT = "hf://anon8231489123/ShareGPT_Vicuna_unfiltered/ShareGPT_V3_unfiltered_cleaned_split.json"
	// perfOutputTokens is what inference-perf asks for when its data gives no length.
	perfOutputTokens = 30
	// referenceCap is high enough to let a file's reference answers decide.
	referenceCap = 4096
	maxTurns     = 100
)

// perfData is the data section of an inference-perf config.
type perfData struct {
	Type, Path   string
	Input        *perfDistribution `yaml:"input_distribution"`
	Output       *perfDistribution `yaml:"output_distribution"`
	SharedPrefix *perfSharedPrefix `yaml:"shared_prefix"`
	Trace        perfTrace

	Conversations *perfConversations `yaml:"conversation_replay"`
	Multimodal    *perfMedia

	VisionArena     unsupported
	OTelTraceReplay unsupported `yaml:"otel_trace_replay"`
	WekaTraceReplay unsupported `yaml:"weka_trace_replay"`
	UseChatTemplate unsupported `yaml:"use_chat_template"`
}

func (d perfData) dataset(t *translation, loadTrace, api string) (dataset datasets.Config) {
	defer d.Multimodal.apply(t, "data.multimodal", &dataset)
	if d.Trace.File != "" && t.locate(d.Trace.File) != loadTrace {
		t.refuse("data.trace", "llmload takes lengths only from the trace that gives the times: "+
			"name the same file in load.trace")
	}
	if loadTrace != "" {
		if d.Trace.File == "" {
			t.refuse("data.trace", "llmload takes lengths from the trace that gives the times: "+
				"use the type random, and name the same file here")
		}
		return datasets.Config{UniquePrefix: true}
	}
	kind := t.choose("data.type", d.Type, map[string]string{
		"shareGPT": "file", "infinity_instruct": "file", "cnn_dailymail": "file", "billsum_conversations": "file",
		"synthetic": "drawn", "random": "drawn", "mock": "drawn",
		"shared_prefix": "shared", "conversation_replay": "talk",
	})
	switch {
	case kind == "file":
		return d.file(t, api)
	case kind == "talk" && d.Conversations == nil:
		t.refuse("data.conversation_replay", "the type conversation_replay needs this section")
	case kind == "talk":
		return d.Conversations.dataset(t)
	case kind == "shared" && d.SharedPrefix == nil:
		t.refuse("data.shared_prefix", "the type shared_prefix needs this section")
	case kind == "shared":
		return d.SharedPrefix.dataset(t)
	}
	dataset = datasets.Config{UniquePrefix: true, OutputTokens: datasets.Length{Mean: perfOutputTokens}}
	if d.Type == "mock" {
		dataset.UniquePrefix, dataset.PromptTokens.Mean = false, 8
		t.warn("data.type", "mock prompts are a few words here too, but not the same ones")
	}
	if d.Input != nil {
		dataset.PromptTokens = d.Input.length(t, "data.input_distribution")
	}
	if d.Output != nil {
		dataset.OutputTokens = d.Output.length(t, "data.output_distribution")
	}
	return dataset
}

// file sends the rows as they are, in order. The bounds of the distributions filter them.
func (d perfData) file(t *translation, api string) datasets.Config {
	dataset := datasets.Config{
		Path:         t.locate(d.Path),
		Shuffle:      new(false),
		OutputTokens: datasets.Length{Mean: referenceCap},
	}
	if d.Path == "" && d.Type != "shareGPT" {
		t.refuse("data.path", "the type %s needs a file: a local one, or hf://owner/name/file", d.Type)
	}
	dataset.Path = cmp.Or(dataset.Path, shareGPT)
	if d.Type == "shareGPT" && api != "completions" {
		// There a chat has every turn, the default cap and no filter.
		dataset.History, dataset.OutputTokens.Mean = "all", perfOutputTokens
		return dataset
	}
	if d.Type == "shareGPT" {
		dataset.History = "none"
	}
	t.warn("data.type", "llmload has no tokenizer, so each row's length and cap is an estimate, at four bytes a token")
	if d.Input != nil {
		dataset.Filter.MinPromptTokens, dataset.Filter.MaxPromptTokens = d.Input.Min, d.Input.Max
	}
	if d.Output != nil {
		dataset.Filter.MinOutputTokens, dataset.Filter.MaxOutputTokens = d.Output.Min, d.Output.Max
		dataset.OutputTokens.Mean = float64(d.Output.Max)
	}
	return dataset
}

type perfDistribution struct {
	Type       string
	Min, Max   int
	Mean, Skew float64
	StdDev     float64 `yaml:"std_dev"`
	Variance   *float64
	// TotalCount is how many lengths to draw beforehand. llmload draws one for each request.
	TotalCount int `yaml:"total_count"`
}

func (d *perfDistribution) SetDefaults() {
	*d = perfDistribution{Type: "normal", Min: 10, Max: 1024, Mean: 512, StdDev: 200}
}

func (d *perfDistribution) SetScalar(text string) error {
	var fixed datasets.Length
	err := fixed.SetScalar(text)
	*d = perfDistribution{Type: "fixed", Mean: fixed.Mean}
	return err
}

func (d perfDistribution) length(t *translation, key string) datasets.Length {
	if d.Variance != nil {
		d.StdDev = math.Sqrt(*d.Variance)
	}
	switch d.Type {
	case "skew_normal": // whose mean and std_dev are a place and a scale
		lean := d.Skew / math.Hypot(1, d.Skew) * math.Sqrt(2/math.Pi)
		d.Type = "normal"
		d.Mean = min(max(d.Mean+d.StdDev*lean, float64(d.Min)), float64(d.Max))
		d.StdDev *= math.Sqrt(1 - lean*lean)
		if d.Skew != 0 {
			t.warn(key+".skew", "lengths are drawn with this mean and spread, but with no skew")
		}
	case "poisson":
		d.Type, d.StdDev = "normal", math.Sqrt(max(d.Mean, 0))
		t.warn(key+".type", "lengths are drawn from a normal distribution with this mean and spread")
	}
	kinds := map[string]string{"normal": "normal", "lognormal": "lognormal", "uniform": "uniform", "fixed": "fixed"}
	kind := t.choose(key+".type", d.Type, kinds)
	switch {
	case kind == "uniform":
		return datasets.Length{Distribution: kind, Min: d.Min, Max: d.Max}
	case kind != "fixed" && d.Min == d.Max:
		return datasets.Length{Mean: float64(d.Min)}
	case kind == "fixed" || d.StdDev == 0 && d.Mean >= float64(d.Min) && d.Mean <= float64(d.Max):
		return datasets.Length{Mean: d.Mean}
	}
	return datasets.Length{Distribution: kind, Mean: d.Mean, StdDev: d.StdDev, Min: d.Min, Max: d.Max}
}

// perfSharedPrefix has an older and a newer name for most things.
type perfSharedPrefix struct {
	Groups               int               `yaml:"num_groups"`
	SystemPrompts        int               `yaml:"num_unique_system_prompts"`
	PromptsPerGroup      int               `yaml:"num_prompts_per_group"`
	UsersPerSystemPrompt int               `yaml:"num_users_per_system_prompt"`
	SystemPromptLen      *perfDistribution `yaml:"system_prompt_len"`
	QuestionLen          *perfDistribution `yaml:"question_len"`
	QuestionDistribution *perfDistribution `yaml:"question_distribution"`
	OutputLen            *perfDistribution `yaml:"output_len"`
	OutputDistribution   *perfDistribution `yaml:"output_distribution"`
	MultiTurn            bool              `yaml:"enable_multi_turn_chat"`
	Seed                 uint64
	Multimodal           *perfMedia
}

func (s perfSharedPrefix) dataset(t *translation) datasets.Config {
	const key = "data.shared_prefix."
	fixed := func(tokens float64) *perfDistribution { return &perfDistribution{Type: "fixed", Mean: tokens} }
	prefix := cmp.Or(s.SystemPromptLen, fixed(100)).length(t, key+"system_prompt_len")
	if prefix.Distribution != "" {
		t.refuse(key+"system_prompt_len", "llmload's shared prefixes are all of one length: give a number")
	}
	groups, users := cmp.Or(s.SystemPrompts, s.Groups, 10), cmp.Or(s.UsersPerSystemPrompt, s.PromptsPerGroup, 10)
	question := cmp.Or(s.QuestionDistribution, s.QuestionLen, fixed(50)).length(t, key+"question_len")
	dataset := datasets.Config{
		UniquePrefix: true,
		Seed:         s.Seed,
		SharedPrefix: &datasets.SharedPrefix{Groups: groups, Tokens: int(prefix.Mean)},
		PromptTokens: lengthened(question, int(prefix.Mean)),
		OutputTokens: cmp.Or(s.OutputDistribution, s.OutputLen, fixed(50)).length(t, key+"output_len"),
	}
	switch {
	case s.MultiTurn:
		// There, a fixed set of users takes turns until the run ends.
		requests := 0.0
		for _, stage := range t.config.Bench.Stages {
			requests += float64(stage.Requests)
		}
		dataset.Turns = int(min(max(math.Ceil(requests/float64(groups)/float64(users)), 2), maxTurns))
		t.warn(key+"enable_multi_turn_chat", "a conversation ends after %d turns, and a new one begins", dataset.Turns)
	case s.UsersPerSystemPrompt != 0:
		t.warn(key+"num_users_per_system_prompt", "ignored: every question is new, so only the prefix can be cached")
	default:
		t.warn(key+"num_prompts_per_group", "ignored: every question is new, so only the prefix can be cached")
	}
	if s.Multimodal.apply(t, key+"multimodal", &dataset); s.Multimodal != nil {
		t.warn(key+"multimodal", "each request has images of its own, after its text, so none is cached")
	}
	return dataset
}

func lengthened(length datasets.Length, tokens int) datasets.Length {
	if length.Distribution != "uniform" {
		length.Mean += float64(tokens)
	}
	if length.Distribution != "" {
		length.Min, length.Max = length.Min+tokens, length.Max+tokens
	}
	return length
}
