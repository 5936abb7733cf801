package wire

import (
	"fmt"
	"testing"
)

func TestKindsByName(t *testing.T) {
	for name, want := range map[string]Kind{
		"text-embedding-3-small": Embedding, "nomic-embed-text:latest": Embedding, "embeddinggemma:300m": Embedding,
		"BAAI/bge-reranker-v2-m3": OtherKind, "gpt-4o-mini-tts": OtherKind, "whisper-1": OtherKind,
		"embedded-c-coder": 0, "watts-7b": 0, "Qwen/Qwen3-8B": 0,
	} {
		if got := kindByName(name); got != want {
			t.Errorf("%s is of kind %d, want %d", name, got, want)
		}
	}
}

func TestOnlyARefusalOfTheAPISaysWrongKind(t *testing.T) {
	for message, want := range map[string]bool{
		"The model does not support Chat Completions API":                                     true,
		"This is not a chat model and thus not supported in the v1/chat/completions endpoint": true,
		`"all-minilm" does not support chat`:                                                  true,
		`"smol" does not support tools`:                                                       false,
		"this provider does not support chat_template_kwargs":                                 false,
		"max_completion_tokens is not supported with this model":                              false,
		"The model `a` does not exist.":                                                       false,
	} {
		if got := SaysWrongKind(fmt.Appendf(nil, `{"error":{"message":%q}}`, message)); got != want {
			t.Errorf("%s: %t", message, got)
		}
	}
}
