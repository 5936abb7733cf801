package translate

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	promconfig "github.com/prometheus/common/config"
	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/internal/text"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

const keyLeftOut = " to the value in the original file"

// Print writes the config that Config made of source as a file of llmload's own, less what is
// the default. A value that came from the environment is written as its variable again, and a key
// that source spells out gives way to a variable, with a comment that says so.
func Print(translated *config.Config, source []byte) (text []byte, warnings []string, err error) {
	written, err := findVariables(source)
	if err != nil {
		return nil, nil, err
	}
	var root yaml.Node
	if err := root.Encode(translated); err != nil {
		return nil, nil, err
	}
	if err := dropDefaults(&root); err != nil {
		return nil, nil, err
	}
	written.restore(&root)
	for i, target := range valueOf(&root, "targets").Content {
		written.writeSecrets(target, translated.Targets[i].Target)
	}
	var buffer bytes.Buffer
	encoder := yaml.NewEncoder(&buffer)
	encoder.SetIndent(2)
	err = cmp.Or(encoder.Encode(&root), encoder.Close())
	return buffer.Bytes(), daemonWarnings(translated, buffer.Bytes()), err
}

// daemonWarnings say where the printed config, run for good, would surprise.
func daemonWarnings(translated *config.Config, text []byte) (warnings []string) {
	if bytes.Contains(text, []byte(keyLeftOut)) {
		warnings = append(warnings, "keys are not copied: set the variables that the comments name")
	}
	stages := translated.Bench.Stages
	switch {
	case translated.Bench.Sweep != nil || len(stages) > 0 && stages[0].AllAtOnce:
		warnings = append(warnings, "this run has no steady load, so the daemon would send 1 request a second: "+
			"set the profile's load.rate")
	case len(stages) > 1 && stages[0].Concurrency > 0:
		warnings = append(warnings, "the daemon would keep to the first stage's concurrency")
	}
	for _, accuracy := range translated.Bench.Accuracy {
		warnings = append(warnings, fmt.Sprintf("the daemon would send the accuracy profile %q over and over: "+
			"lower its load, or remove it", accuracy.Profile))
	}
	return warnings
}

func dropDefaults(root *yaml.Node) error {
	var (
		whole   config.Config
		target  config.Target
		profile loadconfig.Profile
	)
	whole.SetDefaults()
	target.SetDefaults()
	profile.SetDefaults()
	profile.Name = "" // a name is always worth showing
	whole.Targets, whole.Profiles = []config.Target{target}, []loadconfig.Profile{profile}
	var defaults yaml.Node
	if err := defaults.Encode(whole); err != nil {
		return err
	}
	subtract(root, &defaults)
	return nil
}

// subtract removes what equals the defaults, whose lists have one item for all, and reports whether
// that was everything.
func subtract(node, defaults *yaml.Node) bool {
	switch {
	case node.Kind != defaults.Kind:
		return false
	case node.Kind == yaml.ScalarNode:
		return node.Value == defaults.Value
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if len(defaults.Content) == 1 {
				subtract(item, defaults.Content[0])
			}
		}
		return false
	}
	for i := len(node.Content) - 2; i >= 0; i -= 2 {
		if subtract(node.Content[i+1], valueOf(defaults, node.Content[i].Value)) {
			node.Content = slices.Delete(node.Content, i, i+2)
		}
	}
	return len(node.Content) == 0
}

// valueOf follows keys through mappings. If one is missing, the node is a new one of no kind.
func valueOf(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return node
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] {
			return valueOf(node.Content[i+1], keys[1:]...)
		}
	}
	return new(yaml.Node)
}

// variables maps each value that holds a variable's text to how the file wrote it.
type variables map[string]string

func findVariables(source []byte) (variables, error) {
	document, err := settings.Parse("", source)
	if err != nil {
		return nil, err
	}
	var expanded, literal any
	if err := document.Decode(&expanded); err != nil {
		return nil, err
	}
	source, _ = text.Read(bytes.NewReader(source), settings.MaxBytes) // Parse has read the same.
	if err := yaml.Unmarshal(source, &literal); err != nil {
		return nil, err
	}
	found := make(variables)
	found.compare(expanded, literal)
	return found, nil
}

func (v variables) compare(expanded, literal any) {
	switch literal := literal.(type) {
	case string:
		if text := fmt.Sprint(expanded); text != "" && strings.Contains(literal, "${") {
			v[text] = literal
			scheme, credentials, ok := strings.Cut(text, " ")
			if ok && credentials != "" && strings.HasPrefix(literal, scheme+" ") {
				v[credentials] = literal[len(scheme)+1:] // an Authorization header is written in two parts
			}
		}
	case []any:
		if items, _ := expanded.([]any); len(items) == len(literal) {
			for i := range literal {
				v.compare(items[i], literal[i])
			}
		}
	case map[string]any:
		entries, _ := expanded.(map[string]any)
		for key := range literal {
			v.compare(entries[key], literal[key])
		}
	}
}

// minPartBytes is the length from which a variable's text inside another value is no accident.
const minPartBytes = 8

// restore puts variables back in every string, and keeps other text from being read as one.
func (v variables) restore(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			v.restore(child)
		}
	}
	if node.Kind != yaml.ScalarNode || node.ShortTag() != "!!str" {
		return
	}
	if literal, ok := v[node.Value]; ok {
		node.SetString(literal)
		return
	}
	var pairs []string
	for _, text := range slices.Backward(slices.Sorted(maps.Keys(v))) { // so a text comes before its own start
		if len(text) >= minPartBytes {
			pairs = append(pairs, text, v[text])
		}
		tail := path.Join("/", text)
		if tail != "/" && strings.HasSuffix(node.Value, tail) { // a path that was made absolute
			pairs = append(pairs, tail, "/"+strings.TrimPrefix(v[text], "./"))
		}
	}
	node.Value = strings.NewReplacer(append(pairs, "${", "$${")...).Replace(node.Value)
}

// writeSecrets replaces the placeholders that secrets are encoded as.
func (v variables) writeSecrets(node *yaml.Node, target loadconfig.Target) {
	v.writeSecret(valueOf(node, "api_key"), target.APIKey, "API_KEY")
	if authorization := target.HTTP.Authorization; authorization != nil {
		v.writeSecret(valueOf(node, "http", "authorization", "credentials"), authorization.Credentials, "API_KEY")
	}
	if target.HTTP.HTTPHeaders == nil {
		return
	}
	sensitive := regexp.MustCompile(`(?i)auth|key|token|secret|cookie|pass|sig|jwt|cred`)
	for name, header := range target.HTTP.HTTPHeaders.Headers {
		variable := ""
		if sensitive.MatchString(name) {
			variable = "HEADER_" + regexp.MustCompile(`\W`).ReplaceAllString(strings.ToUpper(name), "_")
		}
		for i, item := range valueOf(node, "http", "http_headers", name, "secrets").Content {
			v.writeSecret(item, header.Secrets[i], variable)
		}
	}
}

// writeSecret spells the value out only if there is no variable to name instead.
func (v variables) writeSecret(node *yaml.Node, secret promconfig.Secret, variable string) {
	if _, fromVariable := v[string(secret)]; fromVariable || variable == "" {
		*node = yaml.Node{}
		node.SetString(string(secret))
		v.restore(node)
		return
	}
	*node = yaml.Node{LineComment: "set " + variable + keyLeftOut}
	node.SetString("${" + variable + ":-}")
}
