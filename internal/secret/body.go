package secret

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file sorts what users add to a request's body. No name can be trusted to mark every secret, so a text
// is shown only under a key that is known to hold a setting.

// settingKeys are the fields of the APIs, and of JSON Schema, whose values are names from a list.
var settingKeys = []string{
	"model", "models", "fallbacks", "order", "sort", "route", "service_tier", "keep_alive", "ttl",
	"reasoning_effort", "effort", "summary", "think", "verbosity", "include", "modalities",
	"stop", "stop_sequences", "truncate", "truncation", "encoding_format", "input_type",
	"tool_choice", "guided_decoding_backend", "role", "type", "name", "format", "required", "$ref",
	"enum", "choice", "guided_choice",
}

// proseKeys hold a part of the prompt, however short.
var proseKeys = []string{"content", "text", "system", "prompt", "instructions", "description"}

const (
	// maxKeyWords leaves room for a scheme, as in "Bearer abc".
	maxKeyWords = 2
	maxKeyBytes = 4 << 10
)

// Body is the text in decoded JSON or YAML, by what it may be.
type Body struct {
	// Secrets stand, at any depth, under a key for which IsName holds, or are marked as such in a text.
	Secrets []string
	// Words are neither settings nor prose, and so may be secrets.
	Words []string
	// Prose is the user's own text, such as a system prompt or a tool's description.
	Prose []string
}

// ReadBody sorts the text of a request's extra body.
func ReadBody(extra map[string]any) (body Body) {
	mapLeaves(extra, "", false, func(leaf any, key string, named bool) any {
		text, isText := leaf.(string)
		body.Secrets = append(body.Secrets, inText(text)...)
		switch {
		case named:
			body.Secrets = append(body.Secrets, InHeader(fmt.Sprint(leaf))...)
		case !isText || isSetting(key, text):
		case isProse(key, text):
			body.Prose = append(body.Prose, text)
		default:
			body.Words = append(body.Words, InHeader(text)...)
		}
		return leaf
	})
	return body
}

// PublicBody returns a copy of a request's extra body that has only its numbers, switches and settings.
func PublicBody(extra map[string]any) any {
	return mapLeaves(extra, "", false, func(leaf any, key string, named bool) any {
		text, isText := leaf.(string)
		switch {
		case named:
			return Hidden
		case !isText:
			return leaf
		case isSetting(key, text):
			return text
		case isProse(key, text):
			return Withheld
		}
		return Hidden
	})
}

func isSetting(key, text string) bool {
	isPlain := !isProse(key, text) && !LooksRandom(text) && Scrub(text) == text
	return text == "" || slices.Contains(settingKeys, key) && isPlain
}

// inText lists the secrets that Scrub would find without being told of them.
func inText(text string) []string {
	secrets := keyLike.FindAllString(text, -1)
	for _, match := range announced.FindAllStringSubmatch(text, -1) {
		secrets = append(secrets, strings.TrimPrefix(match[0], match[1]))
	}
	for _, address := range anyURL.FindAllString(text, -1) {
		secrets = append(secrets, InAddress(address)...)
	}
	return secrets
}

func isProse(key, text string) bool {
	// Some scripts have no spaces. They take several bytes a letter, and a key about one.
	isWide := len(text) >= 2*utf8.RuneCountInString(text)
	isLong := len(text) > maxKeyBytes || len(strings.Fields(text)) > maxKeyWords
	return isWide || isLong || slices.Contains(proseKeys, key) && !LooksRandom(text)
}

// mapLeaves copies value with each text and number changed. named says that a key above it is a secret's name.
func mapLeaves(value any, key string, named bool, change func(leaf any, key string, named bool) any) any {
	switch value := value.(type) {
	case map[string]any:
		changed := make(map[string]any, len(value))
		for key, inner := range value {
			// A missing space after api_key: makes a key of the secret.
			changed[Scrub(key)] = mapLeaves(inner, key, named || IsName(key), change)
		}
		return changed
	case []any:
		changed := make([]any, len(value))
		for i, inner := range value {
			changed[i] = mapLeaves(inner, key, named, change)
		}
		return changed
	case nil, bool:
		return value
	}
	return change(value, key, named)
}
