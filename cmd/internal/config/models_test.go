package config

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func TestKeysOfCataloguesAndSleepingFleets(t *testing.T) {
	const found = `discovery: {dns_sd_configs: [{names: [pods.invalid], type: A, port: 80}]}`
	for keys, want := range map[string]string{
		`models: all, model_regex: "llama.*"`: "",
		`models: every`:                       "want all",
		`models: all, model: a`:               "not both",
		`model_regex: a`:                      "narrows models: all",
		`models: all, model_regex: "a)(b"`:    "model_regex",
		`models: all, api: tgi`:               "names no model",
		`scale_to_zero: true`:                 "can't tell",
		`scale_to_zero: true, ranks: auto`:    "can't tell",
		`scale_to_zero: true, ` + found:       "",
		`scale_to_zero: true, server_metrics: {url: "http://router/metrics"}`: "",
		`scale_to_zero: true, backends: pods, ` + found:                       "can't tell",
		`backends: pods`: "would keep it awake",
	} {
		text := "targets: [{name: t, url: server, " + keys + "}, " +
			"{name: pods, url: pod, scale_to_zero: true, " + found + "}]"
		_, err := Parse("llmload.yml", []byte(text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestAllModelsAreWrittenAsTheyWereRead(t *testing.T) {
	loaded, err := Parse("llmload.yml", []byte("targets: [{name: t, url: server, models: all}]"))
	if err != nil {
		t.Fatal(err)
	}
	if text, err := yaml.Marshal(loaded); !strings.Contains(string(text), "models: all\n") {
		t.Errorf("%v:\n%s", err, text)
	}
}
