package wire

import (
	"net/url"
	"regexp"
	"strings"
)

// Kind is what a model can be asked for. The zero Kind is not known.
type Kind int

// The kinds. OtherKind is one that no dialect speaks to, such as a model of images or speech, or a reranker.
const (
	Generative Kind = iota + 1
	Embedding
	OtherKind
)

// kindsByWord has the values of LiteLLM's mode, and of the type that Together and LM Studio give.
var kindsByWord = map[string]Kind{
	"chat": Generative, "completion": Generative, "responses": Generative, "language": Generative,
	"llm": Generative, "vlm": Generative,
	"embedding": Embedding, "embeddings": Embedding,
	"rerank": OtherKind, "moderation": OtherKind, "moderations": OtherKind, "ocr": OtherKind, "search": OtherKind,
	"image": OtherKind, "image_generation": OtherKind, "image_edit": OtherKind, "video": OtherKind,
	"video_generation": OtherKind, "audio": OtherKind, "audio_transcription": OtherKind, "audio_speech": OtherKind,
	"transcribe": OtherKind, "realtime": OtherKind,
}

var (
	embeddingName = regexp.MustCompile(`(?i)(^|[^a-z])embed(s?([^a-z]|$)|ding)`)
	otherName     = regexp.MustCompile(
		`(?i)(^|[^a-z])(rerank(er)?|whisper|tts|transcribe|dall-e|gpt-image|sora|realtime|moderation)([^a-z]|$)`)
	// wrongKind must not match the refusal of a parameter, such as "does not support tools".
	wrongKind = regexp.MustCompile(`(?i)` + strings.Join([]string{
		`(not|n't) support(ed)? (in |on |for |by )?(the )?(/?v1)?/?(chat|completions?|embeddings?|generate|responses)\b`,
		`\b(chat|completions?|embeddings?)( api| endpoint)? (is |are )?(not |un)supported`,
		`\b(not an? (chat|generative|embeddings?)|is an embeddings?) model`,
		`only supports? embeddings?`,
		`does not (support )?logits computation`, // llama.cpp
	}, "|"))
)

// kindByName is a guess, for the many lists that tell nothing else.
func kindByName(name string) Kind {
	switch {
	case otherName.MatchString(name):
		return OtherKind
	case embeddingName.MatchString(name):
		return Embedding
	}
	return 0
}

// SaysWrongKind reports whether a refusal says that the model is not one for this API.
func SaysWrongKind(body []byte) bool { return wrongKind.MatchString(ErrorMessage(body)) }

// Asks is the kind of model that the dialect is for.
func (d *Dialect) Asks() Kind {
	if d.Generates() {
		return Generative
	}
	return Embedding
}

// CanChooseModel reports whether each request names its model, from a list that the server gives.
func (d *Dialect) CanChooseModel() bool { return d.sendsModel && d.modelsPath != "" }

// Embeddings is the URL for embeddings on the same server.
func (e Endpoints) Embeddings() *url.URL { return embeddings.Resolve(e.Request).Request }
