package config

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/loadgen"
)

const (
	oneTarget  = "targets:\n  - name: t\n    url: localhost:8000\n"
	oneProfile = oneTarget + "profiles:\n  - name: p\n"
)

// badConfigs maps a file to its error, less the file's name.
var badConfigs = map[string]string{
	"targets: []":                                                                           "1: targets: at least one",
	"targets:\n  - url: x":                                                                  "2: targets[0].name: a name is required",
	"targets:\n  - name: t":                                                                 "2: targets[0].url: a URL is required",
	"targets: [{name: t, url: 'ftp://x'}]":                                                  "1: targets[0].url: the scheme",
	"targets: [{name: t, url: 'x:99999'}]":                                                  "1: targets[0].url: the port",
	"targets: [{name: t, url: 'me:hunter2/@x'}]":                                            "1: targets[0].url: not a URL",
	oneTarget + "  - {name: t, url: y}":                                                     `4: targets[1].name: "t" is used twice`,
	oneTarget + "    modle: m":                                                              `4: targets[0].modle: unknown key; did you mean "model"?`,
	oneTarget + "    api: grpc":                                                             `4: targets[0].api: "grpc" is not one of chat`,
	oneTarget + "    model: m\n    models: {a: 1}":                                          "5: targets[0].models: set model or models",
	oneTarget + "    models: {a: 0}":                                                        "4: targets[0].models.a: the weight 0",
	oneTarget + "    api_key: \"hunter2\\nx\"":                                              "4: targets[0].api_key: the key holds a line break",
	oneTarget + "    labels: {le: x}":                                                       "4: targets[0].labels.le: this label name is reserved",
	oneTarget + "    labels: {a-b: x}":                                                      "4: targets[0].labels.a-b: a label name",
	oneTarget + "    http: {tls_config: {ca_fil: x}}":                                       "4: targets[0].http.tls_config.ca_fil: unknown key",
	oneTarget + "    http: {tls_config: {ca_file: x}}":                                      "4: targets[0].http: unable to read CA cert",
	oneTarget + "    api_key: hunter2\n    http: {basic_auth: {username: me}}":              "5: targets[0].http: this sets the Authorization header",
	oneTarget + "    budget: {cost_per_day: 5}":                                             "4: targets[0].budget.cost_per_day: a cap on cost needs",
	oneTarget + "    budget: {cost_per_month: 5}\n    prices: {models: {a: {output: 1}}}":   "4: targets[0].budget.cost_per_month: the server may list",
	oneTarget + "    model: b\n    prices: {models: {a: {output: 1}}}":                      "5: targets[0].prices.models.a: the target has no such",
	oneTarget + "    prices: {models: {a: {output: -1}}}":                                   "4: targets[0].prices.models.a.output: -1 is negative",
	oneTarget + "    backoff: {max_kv_cache_usage: 95}":                                     "4: targets[0].backoff.max_kv_cache_usage: 95 is not from 0 to 1",
	oneTarget + "    backoff: {}\n    server_metrics: {enabled: false}":                     "4: targets[0].backoff: this reads the server's metrics",
	oneTarget + "    discovery: {file_sd_configs: [{file: x}]}":                             "4: targets[0].discovery.file_sd_configs[0].file: unknown key",
	oneProfile + "    load: {every: 1m, rate: 2}":                                           "6: profiles[0].load.every: set only one of",
	oneProfile + "    load: {every: 1m, type: poisson}":                                     "6: profiles[0].load.every: this has no meaning",
	oneProfile + "    load: {every: 2y}":                                                    "6: profiles[0].load.every: 17520h0m0s is not from",
	oneProfile + "    load: {rate: 0}":                                                      "6: profiles[0].load.rate: 0 is not above zero",
	oneProfile + "    load: {rate: 1e9}":                                                    "6: profiles[0].load.rate: 1e+09 is not from",
	oneProfile + "    load: {type: concurrency}":                                            "6: profiles[0].load.concurrency: 0 is not from 1",
	oneProfile + "    load: {rate: 5, concurrency: 2}":                                      "6: profiles[0].load.rate: this has no meaning",
	oneProfile + "    load: {stages: [{rate: 1}]}":                                          "6: profiles[0].load.stages[0].duration: 0s",
	oneProfile + "    load: {stages: [{duration: 1s}]}":                                     "6: profiles[0].load.stages: no stage has a rate",
	oneProfile + "    load: {path: none.csv}":                                               "6: profiles[0].load.path:",
	oneProfile + "    request: {timeout: 0s}":                                               "6: profiles[0].request.timeout: 0s is not above zero",
	oneProfile + "    request: {extra_body: {stream: false}}":                               "6: profiles[0].request",
	oneProfile + "    targets: [tt]":                                                        `6: profiles[0].targets: there is no target named "tt"`,
	oneProfile + "    targets: []":                                                          "6: profiles[0].targets: the list is empty",
	oneProfile + "    slos: [s]":                                                            `6: profiles[0].slos: there is no SLO named "s"`,
	oneProfile + "    checks: [{method: exact_match}]":                                      "6: profiles[0].checks[0].method: exact_match needs expected answers",
	oneProfile + "    checks: [{method: json}, {method: json}]":                             `6: profiles[0].checks[1].name: "json" is used twice`,
	oneProfile + "    slos: [s]\n    request: {stream: false}\nslos: [{name: s, ttft: 1s}]": `6: profiles[0].slos: SLO "s" limits TTFT`,
	oneTarget + "slos: [{name: s, preset: x}]":                                              `4: slos[0].preset: unknown preset "x"`,
	oneTarget + "slos: [{name: s, e2e: 1s, objective: 99}]":                                 "4: slos[0].objective: 99",
	oneTarget + "histograms: {classic: no, native: no}":                                     "4: histograms: classic and native are both off",
	oneTarget + "histograms: {buckets: {ttft: [1s]}}":                                       "4: histograms.buckets.ttft: unknown histogram",
}

func prepare(t *testing.T, text string) (*Config, *loadgen.Plan, error) {
	loaded, err := Parse("c.yml", []byte(text))
	if err != nil {
		return nil, nil, err
	}
	engine := loadgen.New(loadgen.Options{})
	defer engine.Shutdown(t.Context())
	plan, err := engine.Prepare(t.Context(), loaded.Engine())
	return loaded, plan, loaded.Locate(err)
}

func TestABadConfigNamesItsLineAndKey(t *testing.T) {
	for text, want := range badConfigs {
		if _, _, err := prepare(t, text); err == nil || !strings.HasPrefix(err.Error(), "c.yml:"+want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q:\n got %v\nwant c.yml:%s", text, err, want)
		}
	}
}

func TestBackendsNamesAnotherTarget(t *testing.T) {
	for _, test := range []struct{ gateway, pods, want string }{
		{gateway: "backends: pods"},
		{gateway: "backends: nobody", want: `targets[0].backends: there is no target named "nobody"`},
		{gateway: "backends: gateway", want: `targets[0].backends: this leads back to "gateway"`},
		{gateway: "backends: pods", pods: "backends: gateway", want: "targets[0].backends: this leads back"},
		{gateway: "backends: pods", pods: "backends: pods", want: "targets[1].backends: this leads back"},
		{gateway: "backends: pods, labels: {backends: x}", want: "rename that label"},
	} {
		text := "targets:\n" +
			"  - {name: gateway, url: 'http://127.0.0.1:1', " + test.gateway + "}\n" +
			"  - {name: pods, url: 'http://127.0.0.1:2', " + test.pods + "}\n"
		_, err := Parse("c.yml", []byte(text))
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", text, err, test.want)
		}
	}
}

func TestDefaults(t *testing.T) {
	loaded, err := Parse(filepath.Join("/etc", "llmload", "c.yml"), []byte(oneTarget+"    api_key_file: key\n    http: {tls_config: {server_name: x}}"))
	if err != nil {
		t.Fatal(err)
	}
	target, profile := loaded.Targets[0], loaded.Profiles[0]
	if target.API != "chat" || target.APIKeyFile != "/etc/llmload/key" || target.HTTP.EnableHTTP2 || target.HTTP.FollowRedirects {
		t.Errorf("target: %+v", target)
	}
	if profile.Name != "default" || profile.Load.Kind() != "poisson" || profile.Load.Rate != 1 || !profile.Request.Stream || profile.Request.StallTimeout != 30*time.Second {
		t.Errorf("profile: %+v", profile)
	}
}

func TestVolumes(t *testing.T) {
	loaded, plan, err := prepare(t, oneTarget+`    prices: {prompt: 1, output: 10}
    budget: {tokens_per_hour: 1000}
profiles:
  - {name: a, load: {rate: 2}, dataset: {prompt_tokens: 90, output_tokens: 10}}
  - {name: b, load: {stages: [{rate: 4, ramp: 1m, duration: 1m}, {duration: 1m}]}, dataset: {prompt_tokens: 90, output_tokens: 10}}
  - {name: c, load: {concurrency: 3}}
`)
	if err != nil {
		t.Fatal(err)
	}
	const remarks = "plus a concurrency of 3, as fast as the server answers; the budget allows 24000 tokens a day in all, so sends will be skipped"
	if got := loaded.Volumes(plan)[0]; got.Requests != 259_200 || got.Tokens != 25_920_000 || int(got.Cost*1000+0.5) != 49_248 || got.Remarks() != remarks {
		t.Errorf("got %+v, %q", got, got.Remarks())
	}
}

// FuzzParse also holds that whatever is accepted can be written out, as a report does.
func FuzzParse(f *testing.F) {
	for text := range badConfigs {
		f.Add(text)
	}
	f.Add(oneProfile + "    dataset: &d {prompt_tokens: {mean: 99, stddev: 5}}\n  - {name: q, dataset: {<<: *d}, request: {extra_body: {a: [1, \"${A:-b}\"]}}}")
	f.Fuzz(func(t *testing.T, text string) {
		loaded, err := Parse("c.yml", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "c.yml:") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		if _, err := yaml.Marshal(loaded); err != nil {
			t.Errorf("it cannot be written out: %v", err)
		}
	})
}
