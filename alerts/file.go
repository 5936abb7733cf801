package alerts

import (
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"
)

//go:generate go run ../cmd/llmload rules --output=llmload.rules.yml
//go:generate go run ../cmd/llmload rules --histograms=native --output=llmload-native.rules.yml

type ruleFile struct {
	Groups []fileGroup `yaml:"groups"`
}

type fileGroup struct {
	Name     string     `yaml:"name"`
	Interval string     `yaml:"interval"`
	Rules    []fileRule `yaml:"rules"`
}

type fileRule struct {
	Record      string            `yaml:"record,omitempty"`
	Alert       string            `yaml:"alert,omitempty"`
	Expr        string            `yaml:"expr"`
	For         string            `yaml:"for,omitempty"`
	Labels      map[string]string `yaml:"labels,omitempty"`
	Annotations map[string]string `yaml:"annotations,omitempty"`
}

type prometheusRule struct {
	APIVersion string   `yaml:"apiVersion"`
	Kind       string   `yaml:"kind"`
	Metadata   Metadata `yaml:"metadata"`
	Spec       ruleFile `yaml:"spec"`
}

// RuleFile returns the rules as a file for Prometheus's rule_files.
func RuleFile(o Options) ([]byte, error) {
	file, err := build(o)
	if err != nil {
		return nil, err
	}
	return encode(file)
}

// Metadata names a Kubernetes object.
type Metadata struct {
	Name      string            `yaml:"name"`
	Namespace string            `yaml:"namespace,omitempty"`
	Labels    map[string]string `yaml:"labels,omitempty"`
}

// PrometheusRule returns the rules as an object for the Prometheus Operator.
func PrometheusRule(o Options, metadata Metadata) ([]byte, error) {
	name := regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$`)
	if !name.MatchString(metadata.Name) || (metadata.Namespace != "" && !name.MatchString(metadata.Namespace)) {
		return nil, fmt.Errorf(
			"--name (%q) and --namespace (%q) must be Kubernetes names: lower-case letters, digits, - and dots",
			metadata.Name, metadata.Namespace)
	}
	file, err := build(o)
	if err != nil {
		return nil, err
	}
	// By default the Operator routes an alert only within the namespace that this label names.
	for _, group := range file.Groups {
		for _, r := range group.Rules {
			if r.Alert != "" && metadata.Namespace != "" && !slices.Contains(o.KeepLabels, "namespace") {
				r.Labels["namespace"] = metadata.Namespace
			}
		}
	}
	return encode(prometheusRule{
		APIVersion: "monitoring.coreos.com/v1",
		Kind:       "PrometheusRule",
		Metadata:   metadata,
		Spec:       file,
	})
}

func encode[T ruleFile | prometheusRule | alertmanagerConfig](document T) ([]byte, error) {
	text, err := yaml.Dump(document, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return nil, fmt.Errorf("writing the rules: %w", err)
	}
	return append([]byte("# Written by `llmload rules`. To change it, run that with other flags.\n"), text...), nil
}
