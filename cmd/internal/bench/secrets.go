package bench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/cmd/internal/config"
)

const hidden = "<secret>"

// publicConfig returns c for a report, which is uploaded and passed around. Keys that are typed as
// secrets hide themselves. This also hides those that people put in URLs, headers and bodies.
func publicConfig(c *config.Config) (json.RawMessage, error) {
	shown := *c
	shown.Targets = slices.Clone(c.Targets)
	for i := range shown.Targets {
		shown.Targets[i].URL = shown.Targets[i].SafeURL()
	}
	text, err := yaml.Marshal(&shown)
	if err != nil {
		return nil, err
	}
	var tree any
	if err := yaml.Unmarshal(text, &tree); err != nil {
		return nil, err
	}
	secretKey := regexp.MustCompile(`(?i)^(values|endpoint_params|claims)$|key$|token$|secret|passw|credential|signature|salt|^auth|headers$`)
	var public strings.Builder
	encoder := json.NewEncoder(&public)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(redact(tree, "", false, secretKey))
	return json.RawMessage(public.String()), err
}

// redact hides every text under a secret key, and the secrets of every URL.
func redact(value any, key string, secret bool, secretKey *regexp.Regexp) any {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			value[key] = redact(inner, key, secret || secretKey.MatchString(key), secretKey)
		}
	case map[any]any:
		// JSON has only text for keys, and a logit_bias has numbers.
		named := make(map[string]any, len(value))
		for key, inner := range value {
			named[fmt.Sprint(key)] = inner
		}
		return redact(named, key, secret, secretKey)
	case []any:
		for i, inner := range value {
			value[i] = redact(inner, key, secret, secretKey)
		}
	case string:
		if secret && value != "" {
			return hidden
		}
		if strings.HasSuffix(key, "url") || key == "api_server" || strings.Contains(value, "://") && !strings.ContainsAny(value, " \n") {
			return publicURL(value)
		}
	}
	return value
}

func publicURL(text string) string {
	address, _, hasQuery := strings.Cut(text, "?")
	if at := strings.LastIndexByte(address, '@'); at >= 0 && !strings.HasPrefix(address, "hf://") {
		scheme, _, hasScheme := strings.Cut(address[:at], "://")
		if address = address[at+1:]; hasScheme {
			address = scheme + "://" + address
		}
	}
	if hasQuery {
		address += "?" + hidden
	}
	return address
}
