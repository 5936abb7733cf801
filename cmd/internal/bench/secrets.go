package bench

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/secret"
)

// publicConfig returns c for a report, which is uploaded and passed around. Keys that are typed as
// secrets hide themselves. This also hides those that people put in URLs, headers and bodies.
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

// secretLists are keys of Prometheus's HTTP client whose values may be anything.
var secretLists = []string{"values", "endpoint_params", "claims"}

// redact hides every text under a secret key, and the secrets of every URL.
func redact(value any, key string, hidden bool) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = redact(inner, key, hidden || secret.IsName(key) || slices.Contains(secretLists, key))
		}
	case map[any]any:
		// JSON has only text for keys, and a logit_bias has numbers.
		named := make(map[string]any, len(value))
		for key, inner := range value {
			named[fmt.Sprint(key)] = inner
		}
		return redact(named, key, hidden)
	case []any:
		for i, inner := range value {
			value[i] = redact(inner, key, hidden)
		}
	case string:
		if hidden && value != "" {
			return secret.Hidden
		}
		if strings.HasSuffix(key, "url") || key == "api_server" || strings.Contains(value, "://") && !strings.ContainsAny(value, " \n") {
			return secret.SafeURL(value)
		}
	}
	return value
}
