package datasets

import (
	"slices"

	"github.com/llmload/llmload/datasets/internal/questions"
)

// Topic is what a probe's prompt asks about, where that needs more of a server than plain text.
type Topic string

// The topics.
const (
	TopicFingerprint Topic = "fingerprint"
	TopicToolCall    Topic = "tool_call"
	TopicJSONSchema  Topic = "json_schema"
	TopicPrefixCache Topic = "prefix_cache"
)

var topicOfQuestion = map[string]Topic{
	questions.ToolCall:     TopicToolCall,
	questions.JSONSchema:   TopicJSONSchema,
	questions.CachedNeedle: TopicPrefixCache,
}

// IsProbe reports whether the dataset asks about the model, rather than its speed.
func (c Config) IsProbe() bool {
	return slices.Contains([]string{TypeKnownAnswers, TypeFingerprint, TypeSession}, c.Type)
}

// NeedleWasCached reports whether so many cached tokens reach past the answer to a prompt of TopicPrefixCache.
func (p *Prompt) NeedleWasCached(cachedTokens, promptTokens int) bool {
	return cachedTokens > 0 && float64(cachedTokens) >= p.needleEnd*float64(promptTokens)
}
