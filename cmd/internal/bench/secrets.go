package bench

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/secret"
)

// publicConfig returns c for a report, which is uploaded and passed around. Keys that are typed as
// secrets hide themselves. This also hides those that people put in URLs, headers and bodies, and their own prompts.
func publicConfig(c *config.Config) (json.RawMessage, error) {
	text, err := yaml.Marshal(c)
	if err != nil {
		return nil, err
	}
	var tree any
	if err := yaml.Unmarshal(text, &tree); err != nil {
		return nil, err
	}
	var public strings.Builder
	encoder := json.NewEncoder(&public)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(redact(tree, "", false))
	return json.RawMessage(public.String()), err
}

var (
	// secretLists are keys of Prometheus's HTTP client whose values may be anything.
	secretLists = []string{"values", "endpoint_params", "claims"}
	// privateKeys hold a part of a prompt, or an answer.
	privateKeys = []string{"instruction", "expected", "pattern"}
)

// redact hides every text under a secret key, and the secrets of every URL.
func redact(value any, key string, hidden bool) any {
	switch value := value.(type) {
	case map[string]any:
		if key == "extra_body" || key == "schema" {
			return secret.PublicBody(value)
		}
		for name, inner := range value {
			if slices.Contains(privateKeys, name) && key != "columns" && key != "labels" {
				value[name] = secret.Withheld
			} else {
				value[name] = redact(inner, name, hidden || secret.IsName(name) || slices.Contains(secretLists, name))
			}
		}
	case []any:
		for i, inner := range value {
			value[i] = redact(inner, key, hidden)
		}
	case string:
		if hidden && value != "" {
			return secret.Hidden
		}
		if strings.HasSuffix(key, "url") || key == "api_server" {
			return secret.SafeURL(value)
		}
		return secret.Scrub(value)
	}
	return value
}
