package translate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/settings"
)

// ParseDataset reads the value of a --dataset flag: [perf:|acc:]path[,key=value...], with the dotted
// keys of a dataset in an inference-endpoint config.
func ParseDataset(flag string) (Dataset, error) {
	const name = "--dataset"
	text, err := datasetAsYAML(flag)
	if err != nil {
		return Dataset{}, fmt.Errorf("%s: %w", name, err)
	}
	document, err := settings.Parse(name, text)
	if err != nil {
		return Dataset{}, err
	}
	var entry endpointDataset
	unknown, err := document.DecodeLoosely(&entry)
	if fault, ok := errors.AsType[*settings.Error](err); ok {
		return Dataset{}, fmt.Errorf("%s: %w", name, fault) // a line number would mean nothing
	} else if err != nil {
		return Dataset{}, err
	}
	var t translation
	keys := format{ignored: []string{"accuracy_config/extras", "generate_params"}, strict: []string{"*"}}
	keys.sortUnknown(&t, unknown)
	dataset := entry.dataset(&t, "")
	for _, warning := range t.warnings {
		dataset.Warnings = append(dataset.Warnings, name+": "+warning.Error())
	}
	dataset.Config.UniquePrefix = !dataset.Accuracy
	if dataset.Accuracy || entry.Override.MaxNewTokens != 0 || entry.Override.OSLDistribution != nil {
		dataset.Config.OutputTokens = entry.Override.outputTokens(&t)
	}
	setsSampling := len(entry.Override.sampling("completions")) > 0
	if setsSampling || len(entry.Override.ChatTemplateKwargs) > 0 || entry.Override.Streaming != "" {
		t.refuse("generation_config_override",
			"the flag takes only the output length; set the rest in a config's request")
	}
	if err := cmp.Or(t.fault, dataset.Config.Validate()); err != nil {
		return Dataset{}, fmt.Errorf("%s: %w", name, err)
	}
	return dataset, nil
}

func datasetAsYAML(flag string) ([]byte, error) {
	entry := map[string]any{"type": "performance"}
	if rest, ok := strings.CutPrefix(flag, "acc:"); ok {
		flag, entry["type"] = rest, "accuracy"
	} else {
		flag = strings.TrimPrefix(flag, "perf:")
	}
	parts := strings.Split(strings.ReplaceAll(flag, "${", "$${"), ",")
	if _, err := os.Stat(flag); err == nil { // a file may have a comma in its name
		parts = []string{strings.Join(parts, ",")}
	}
	if entry["path"] = parts[0]; parts[0] == "" {
		return nil, errors.New("it must start with a file's path")
	}
	if _, err := os.Stat(parts[0]); err != nil && slices.Contains(datasets.Names(), parts[0]) {
		entry["name"], entry["path"] = parts[0], ""
	}
	isBlank := func(option string) bool { return strings.TrimSpace(option) == "" }
	for _, option := range slices.DeleteFunc(parts[1:], isBlank) {
		key, value, ok := strings.Cut(option, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not key=value, as in samples=500 or parser.prompt=article", option)
		}
		if !setNested(entry, strings.Split(strings.TrimSpace(key), "."), strings.TrimSpace(value)) {
			return nil, fmt.Errorf("%q is inside a key that has been given a value", key)
		}
	}
	return yaml.Marshal(entry)
}

func setNested(entry map[string]any, keys []string, value string) bool {
	for _, key := range keys[:len(keys)-1] {
		if entry[key] == nil {
			entry[key] = make(map[string]any)
		}
		var ok bool
		if entry, ok = entry[key].(map[string]any); !ok {
			return false
		}
	}
	entry[keys[len(keys)-1]] = value
	return true
}
