package discovery

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/internal/settings"
)

func decode(text string) (config Config, err error) {
	document, err := settings.Parse("test.yml", []byte(text))
	if err != nil {
		return config, err
	}
	if err := document.Decode(&config); err != nil {
		return config, err
	}
	return config, document.Locate(config.Validate())
}

func mustDecode(t *testing.T, text string) Config {
	t.Helper()
	config, err := decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

const everyMechanism = `
file_sd_configs: [{files: [replicas.json]}]
dns_sd_configs: [{names: [a.test]}, {names: [b.test], refresh_interval: 30s}]
http_sd_configs: [{url: "http://127.0.0.1:1", authorization: {credentials_file: key}}]
relabel_configs: [{source_labels: [pod], target_label: replica}, {action: labeldrop, regex: a.*}]
`

func TestRefreshIsQuickUnlessSet(t *testing.T) {
	config := mustDecode(t, everyMechanism)
	got := [...]model.Duration{config.Files[0].RefreshInterval, config.HTTP[0].RefreshInterval, config.DNS[0].RefreshInterval, config.DNS[1].RefreshInterval}
	if got != [...]model.Duration{defaultRefresh, defaultRefresh, defaultRefresh, model.Duration(30 * time.Second)} {
		t.Errorf("got %v", got)
	}
}

func TestPathsStartAtTheConfigsFolder(t *testing.T) {
	config := mustDecode(t, everyMechanism)
	config.SetDirectory("/etc/llmload")
	if list, key := config.Files[0].Files[0], config.HTTP[0].HTTPClientConfig.Authorization.CredentialsFile; list != "/etc/llmload/replicas.json" || key != "/etc/llmload/key" {
		t.Errorf("got %s and %s", list, key)
	}
}

func TestAConfigSurvivesMarshalling(t *testing.T) {
	config := mustDecode(t, everyMechanism)
	text, err := yaml.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	if again := mustDecode(t, string(text)); !reflect.DeepEqual(again, config) {
		t.Errorf("it changed by way of:\n%s", text)
	}
}

func TestConfigFaults(t *testing.T) {
	for text, want := range map[string]string{
		"relabel_configs: []":                                               "is required",
		"file_sd_configs: [{files: [a.txt]}]":                               "a.txt",
		"file_sd_configs: [{files: ['[.json']}]":                            "files[0]",
		"file_sd_configs:\n- files: [a.json]\n  refresh: 1s":                "test.yml:3",
		"dns_sd_configs: [{names: [a.test], refresh_interval: 0s}]":         "dns_sd_configs[0].refresh_interval",
		"http_sd_configs: [{url: 'http://user:hunter2@a b'}]":               "url: not a URL",
		"http_sd_configs: [{url: ' http://user:hunter2@a'}]":                "url: remove the spaces",
		"http_sd_configs: [{url: 'http://user:hunter2@a:65536'}]":           "url: the port",
		"file_sd_configs: [{files: [a.json]}]\nrelabel_configs: [regex: a]": "relabel_configs[0]",
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
