package translate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/llmload/llmload/datasets"
)

// perfConversations is inference-perf's generator of conversations.
type perfConversations struct {
	Seed          uint64
	Conversations int               `yaml:"num_conversations"`
	SharedPrompt  int               `yaml:"shared_system_prompt_len"`
	OwnPrompt     *perfDistribution `yaml:"dynamic_system_prompt_len"`
	Turns         *perfDistribution `yaml:"turns_per_conversation"`
	Input         *perfDistribution `yaml:"input_tokens_per_turn"`
	Output        *perfDistribution `yaml:"output_tokens_per_turn"`
	ToolLatency   *perfDistribution `yaml:"tool_call_latency_sec"`
	MaxModelLen   int               `yaml:"max_model_len"`
}

func (c *perfConversations) SetDefaults() { c.Seed, c.SharedPrompt = 42, 8359 }

func (c *perfConversations) dataset(t *translation) datasets.Config {
	const key = "data.conversation_replay."
	if c.Turns == nil || c.Input == nil || c.Output == nil {
		t.refuse(key+"turns_per_conversation", "give this, input_tokens_per_turn and output_tokens_per_turn")
		return datasets.Config{}
	}
	turns := int(min(max(math.Round(c.Turns.centre()), 1), maxTurns))
	dataset := datasets.Config{UniquePrefix: true, Seed: c.Seed, Turns: turns}
	prefix := c.SharedPrompt
	if c.OwnPrompt != nil {
		prefix += int(c.OwnPrompt.centre())
		t.warn(key+"dynamic_system_prompt_len",
			"its mean is added to the prefix that all conversations share, so more can be cached")
	}
	if prefix > 0 {
		dataset.SharedPrefix = &datasets.SharedPrefix{Groups: 1, Tokens: prefix}
	}
	dataset.PromptTokens = lengthened(c.Input.length(t, key+"input_tokens_per_turn"), prefix)
	dataset.OutputTokens = c.Output.length(t, key+"output_tokens_per_turn")
	t.warn(key+"turns_per_conversation", "every conversation has %d turns, and none is ever repeated", dataset.Turns)
	if c.ToolLatency != nil {
		t.warn(key+"tool_call_latency_sec", "ignored: a turn follows the last at once, so the load is heavier")
	}
	if c.MaxModelLen > 0 {
		t.warn(key+"max_model_len", "ignored: a conversation that outgrows the context fails")
	}
	return dataset
}

func (d *perfDistribution) centre() float64 {
	if d.Type == "uniform" {
		return float64(d.Min+d.Max) / 2
	}
	return d.Mean
}

// perfMedia is what inference-perf adds to a prompt.
type perfMedia struct {
	Image *struct {
		Count       *perfDistribution
		Resolutions []perfResolution
		// The images are always PNG, and follow the text.
		InsertionPoint float64 `yaml:"insertion_point"`
		Representation string
	}
	Video, Audio unsupported
}

type perfResolution struct {
	Resolution perfSize
	Weight     float64
}

type perfSize struct{ Width, Height int }

func (s *perfSize) SetScalar(preset string) error {
	sizes := map[string]perfSize{"4k": {3840, 2160}, "1080p": {1920, 1080}, "720p": {1280, 720}, "360p": {640, 360}}
	*s = sizes[preset]
	if s.Width == 0 {
		return fmt.Errorf("%q is not 4k, 1080p, 720p or 360p", preset)
	}
	return nil
}

func (m *perfMedia) apply(t *translation, key string, dataset *datasets.Config) {
	if m == nil || m.Image == nil {
		return
	}
	if m.Image.Count == nil || len(m.Image.Resolutions) == 0 {
		t.refuse(key+".image", "give count and a list of resolutions")
		return
	}
	byWeight := func(a, b perfResolution) int { return cmp.Compare(a.Weight, b.Weight) }
	size := slices.MaxFunc(m.Image.Resolutions, byWeight).Resolution
	dataset.Images = &datasets.Images{
		Count:  int(math.Round(m.Image.Count.centre())),
		Width:  size.Width,
		Height: size.Height,
	}
	t.warn(key+".image", "every request has %d images of %d by %d, after its text, and they count towards its length",
		dataset.Images.Count, size.Width, size.Height)
}
