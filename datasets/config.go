package datasets

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets/internal/corpus"
	"github.com/llmload/llmload/datasets/internal/hub"
	"github.com/llmload/llmload/datasets/internal/questions"
	"github.com/llmload/llmload/datasets/internal/table"
	"github.com/llmload/llmload/internal/settings"
)

// The values of Config.Type.
const (
	TypeSynthetic    = "synthetic"
	TypeFile         = "file"
	TypeKnownAnswers = "known_answers"
	TypeFingerprint  = "fingerprint"
	TypeSession      = "session"
)

const (
	defaultPromptTokens = 256
	defaultOutputTokens = 64
	// A needle needs a haystack, and a reasoning model needs room before its answer.
	defaultNeedleTokens = 1024
	defaultAnswerTokens = 1024

	maxSamples     = 10_000_000
	maxTurns       = 100
	maxGroups      = 100_000
	maxImages      = 64
	maxImagePixels = 4096
)

// Config says where prompts come from. A zero field takes the default of the dataset's type.
type Config struct {
	// Type defaults to TypeFile if there is a Path, else to TypeSynthetic.
	Type string `yaml:"type,omitempty"`
	// PromptTokens is the whole prompt as the server counts it: template, shared prefix and images too.
	PromptTokens Length `yaml:"prompt_tokens,omitempty"`
	// OutputTokens is the cap on a reply. A file's reference answer lowers it to its own length.
	OutputTokens Length `yaml:"output_tokens,omitempty"`
	// UniquePrefix starts each prompt with a nonce, so that no cache has seen it.
	UniquePrefix bool `yaml:"unique_prefix"`
	// Seed picks a file's sample and order. If it isn't zero, generated text repeats from run to run.
	Seed uint64 `yaml:"seed,omitempty"`

	// Path is a local file, or hf://owner/name/file.
	Path string `yaml:"path,omitempty"`
	// Name is one of Names. It stands for that dataset's path, unless there is one, and for its instruction.
	Name string `yaml:"name,omitempty" json:",omitempty"`
	// Instruction is added to the end of each row's prompt.
	Instruction string `yaml:"instruction,omitempty" json:",omitempty"`
	// History is how much of a conversation is sent: none but its first turn, or all.
	// By default, all before its last reply.
	History string `yaml:"history,omitempty" json:",omitempty"`
	// Format is json, jsonl, csv, tsv, text or parquet. By default the file's name and content decide.
	Format  string  `yaml:"format,omitempty"`
	Columns Columns `yaml:"columns,omitempty"`
	// Samples is how many rows to keep. By default it is all that fit a fixed amount of memory.
	Samples int `yaml:"samples,omitempty"`
	// Shuffle defaults to true. Without it, Samples takes the first rows.
	Shuffle *bool  `yaml:"shuffle,omitempty"`
	Filter  Filter `yaml:"filter,omitempty"`

	SharedPrefix *SharedPrefix `yaml:"shared_prefix,omitempty"`
	// Turns is the number of requests in a conversation, each carrying the replies before it.
	Turns  int     `yaml:"turns,omitempty"`
	Images *Images `yaml:"images,omitempty"`

	// Questions are the kinds that known_answers asks: copy, arithmetic and needle by default, and
	// cached_needle, tool_call and json_schema.
	Questions []string `yaml:"questions,omitempty"`
	// Reference is a file from llmload fingerprint. Without one, the fingerprint is learnt from the target.
	Reference string `yaml:"reference,omitempty" json:",omitempty"`
}

// Columns names a file's columns where they can't be guessed. Dots reach into nested values.
type Columns struct {
	// Prompt holds text or a list of turns.
	Prompt string `yaml:"prompt,omitempty"`
	System string `yaml:"system,omitempty"`
	// Reference sets the output length. Expected is what checks compare with. Neither is ever sent. A - is no column.
	Reference string `yaml:"reference,omitempty"`
	Expected  string `yaml:"expected,omitempty"`
}

// Filter keeps the rows of a file whose estimated lengths are within bounds. Zero is no bound.
// The output bounds apply to rows that have a reference answer.
type Filter struct {
	MinPromptTokens int `yaml:"min_prompt_tokens,omitempty"`
	MaxPromptTokens int `yaml:"max_prompt_tokens,omitempty"`
	MinOutputTokens int `yaml:"min_output_tokens,omitempty"`
	MaxOutputTokens int `yaml:"max_output_tokens,omitempty"`
}

// SharedPrefix starts each synthetic prompt with one of a few fixed texts.
type SharedPrefix struct {
	Groups int `yaml:"groups"`
	// Tokens are a part of Config.PromptTokens.
	Tokens int `yaml:"tokens"`
}

// Images are generated for each synthetic prompt.
type Images struct {
	Count  int `yaml:"count"`
	Width  int `yaml:"width"`
	Height int `yaml:"height"`
}

// SetDefaults sets the defaults that don't depend on the type.
func (c *Config) SetDefaults() { c.UniquePrefix = true }

// SetDefaults makes one group.
func (p *SharedPrefix) SetDefaults() { p.Groups = 1 }

// SetDefaults makes one image of 512 by 512 pixels.
func (i *Images) SetDefaults() { *i = Images{Count: 1, Width: 512, Height: 512} }

// SetDirectory resolves a relative path against dir.
func (c *Config) SetDirectory(dir string) {
	if c.Reference = resolve(dir, c.Reference); !isURL(c.Path) {
		c.Path = resolve(dir, c.Path)
	}
}

// Files lists the local files that the dataset is read from.
func (c Config) Files() []string {
	if c.Reference != "" {
		return []string{c.Reference}
	}
	if c.Path == "" || isURL(c.Path) {
		return nil
	}
	return []string{c.Path}
}

func isURL(path string) bool { return strings.Contains(path, "://") }

func resolve(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// completed fills in the defaults that depend on the type.
func (c Config) completed() Config {
	if c = c.withNamed(); c.Type == "" && c.Path+c.Name != "" {
		c.Type = TypeFile
	}
	c.Type = cmp.Or(c.Type, TypeSynthetic)
	prompt, output := Length{Mean: defaultPromptTokens}, Length{Mean: defaultOutputTokens}
	if c.Type == TypeKnownAnswers {
		prompt, output = Length{Mean: defaultNeedleTokens}, Length{Mean: defaultAnswerTokens}
		if len(c.Questions) == 0 {
			c.Questions = questions.Defaults()
		}
	}
	if c.Type == TypeFingerprint {
		output = Length{Mean: commonLeastCap} // and room to get past the opening of any reasoning
	}
	if c.Type == TypeSession {
		prompt, output = Length{Mean: defaultSessionTokens}, Length{Mean: commonLeastCap}
	}
	c.PromptTokens, c.OutputTokens = cmp.Or(c.PromptTokens, prompt), cmp.Or(c.OutputTokens, output)
	return c
}

// Validate reports the first fault that can be seen without reading a file.
func (c Config) Validate() error {
	full := c.completed()
	types := []string{TypeSynthetic, TypeFile, TypeKnownAnswers, TypeFingerprint, TypeSession}
	if !slices.Contains(types, full.Type) {
		return settings.Errorf("type",
			"%q is not a dataset type: use synthetic, file, known_answers, fingerprint or session", c.Type)
	}
	if err := cmp.Or(
		c.refuseKeysOfOtherTypes(full.Type),
		settings.Under("prompt_tokens", full.PromptTokens.check()),
		settings.Under("output_tokens", full.OutputTokens.check()),
	); err != nil {
		return err
	}
	switch full.Type {
	case TypeFile:
		return full.validateFile()
	case TypeKnownAnswers:
		return c.validateQuestions()
	default:
		return full.validateSynthetic()
	}
}

func (c Config) refuseKeysOfOtherTypes(kind string) error {
	file, synthetic := kind == TypeFile, kind == TypeSynthetic
	if file && c.PromptTokens != (Length{}) {
		return settings.Errorf("prompt_tokens", "a file's prompts are sent as they are: "+
			"choose rows with filter.min_prompt_tokens and filter.max_prompt_tokens")
	}
	for _, key := range []struct {
		name, needs  string
		set, applies bool
	}{
		{"path", TypeFile, c.Path != "", file},
		{"name", TypeFile, c.Name != "", file},
		{"instruction", TypeFile, c.Instruction != "", file},
		{"history", TypeFile, c.History != "", file},
		{"format", TypeFile, c.Format != "", file},
		{"columns", TypeFile, c.Columns != Columns{}, file},
		{"samples", TypeFile, c.Samples != 0, file},
		{"shuffle", TypeFile, c.Shuffle != nil, file},
		{"filter", TypeFile, c.Filter != Filter{}, file},
		{"shared_prefix", TypeSynthetic, c.SharedPrefix != nil, synthetic},
		{"turns", TypeSynthetic, c.Turns != 0, synthetic},
		{"images", TypeSynthetic, c.Images != nil, synthetic},
		{"questions", TypeKnownAnswers, len(c.Questions) > 0, kind == TypeKnownAnswers},
		{"reference", TypeFingerprint, c.Reference != "", kind == TypeFingerprint},
		{"prompt_tokens", TypeSynthetic, c.PromptTokens != Length{}, kind != TypeFingerprint},
	} {
		if key.set && !key.applies {
			return settings.Errorf(key.name, "this key is for type %s, and the type is %s", key.needs, kind)
		}
	}
	return nil
}

func (c Config) validateFile() error {
	if c.Name != "" && !slices.Contains(Names(), c.Name) {
		return settings.Errorf("name", "%q is not one of %s; for any other dataset, give a path",
			c.Name, strings.Join(Names(), ", "))
	}
	if c.History != "" && c.History != corpus.NoHistory && c.History != corpus.AllHistory {
		return settings.Errorf("history", "%q is not none or all", c.History)
	}
	if c.Path == "" {
		return settings.Errorf("path", "a dataset of type file needs a path")
	}
	if isURL(c.Path) {
		if _, err := hub.Parse(c.Path); err != nil {
			return settings.Under("path", err)
		}
	}
	if c.Format != "" && table.FormatNamed(c.Format) == "" {
		return settings.Errorf("format", "%q is not one of %s", c.Format, strings.Join(table.Formats(), ", "))
	}
	return cmp.Or(within("samples", c.Samples, 0, maxSamples), settings.Under("filter", c.Filter.check()))
}

func (f Filter) check() error {
	return cmp.Or(
		within("max_prompt_tokens", f.MaxPromptTokens, 0, maxTokens),
		within("max_output_tokens", f.MaxOutputTokens, 0, maxTokens),
		within("min_prompt_tokens", f.MinPromptTokens, 0, cmp.Or(f.MaxPromptTokens, maxTokens)),
		within("min_output_tokens", f.MinOutputTokens, 0, cmp.Or(f.MaxOutputTokens, maxTokens)),
	)
}

func (c Config) validateQuestions() error {
	for i, kind := range c.Questions {
		if !slices.Contains(questions.Kinds(), kind) {
			return settings.Errorf("questions", "item %d, %q, is not one of %s",
				i+1, kind, strings.Join(questions.Kinds(), ", "))
		}
	}
	if len(c.Questions) > 0 && !slices.ContainsFunc(c.Questions, questions.IsLong) && c.PromptTokens != (Length{}) {
		return settings.Errorf("prompt_tokens",
			"only needle questions have a length to set: add needle to questions, or remove this key")
	}
	return nil
}

func (c Config) validateSynthetic() error {
	err := within("turns", c.Turns, 0, maxTurns)
	if p := c.SharedPrefix; p != nil {
		err = cmp.Or(err, settings.Under("shared_prefix", p.check(c.PromptTokens.average())))
	}
	if i := c.Images; i != nil {
		err = cmp.Or(err, settings.Under("images", cmp.Or(
			within("count", i.Count, 1, maxImages),
			within("width", i.Width, 1, maxImagePixels),
			within("height", i.Height, 1, maxImagePixels),
		)))
	}
	return err
}

func (p SharedPrefix) check(promptTokens float64) error {
	if float64(p.Tokens) >= promptTokens {
		return settings.Errorf("tokens",
			"the prefix is a part of the prompt: raise prompt_tokens from %.0f to more than %d",
			promptTokens, p.Tokens)
	}
	return cmp.Or(within("groups", p.Groups, 1, maxGroups), within("tokens", p.Tokens, 1, maxTokens))
}

func within(key string, value, lowest, highest int) error {
	if value < lowest || value > highest {
		return settings.Errorf(key, "%d is not between %d and %d", value, lowest, highest)
	}
	return nil
}
