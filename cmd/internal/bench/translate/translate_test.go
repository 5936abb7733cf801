package translate

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/datasets"
)

// The least that each tool's file needs, to which a case adds its own sections.
const (
	server    = "server: {base_url: 'http://127.0.0.1:1'}\n"
	perf      = server + "load: {stages: [{rate: 1, duration: 1}]}\n"
	endpoints = "endpoint_config: {endpoints: ['http://127.0.0.1:1']}\n"
	offline   = endpoints + "type: offline\ndatasets: [{path: /p.jsonl}]\n"
	online    = endpoints + "type: online\ndatasets: [{path: /p.jsonl}]\n"
)

func mustTranslate(t *testing.T, text string) (*config.Config, string) {
	t.Helper()
	translated, warnings, recognised, err := Config("/etc/peer.yml", []byte(text))
	if err != nil || !recognised {
		t.Fatalf("recognised: %v, %v\n%s", recognised, err, text)
	}
	return translated, strings.Join(warnings, "\n")
}

// printed also makes sure that the text loads.
func printed(t *testing.T, text string) string {
	t.Helper()
	translated, _ := mustTranslate(t, text)
	ours, _, err := Print(translated, []byte(text))
	if err == nil {
		_, err = config.Parse("ours.yml", ours)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, ours)
	}
	return string(ours)
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestWholeFiles(t *testing.T) {
	for _, tool := range []string{"perf", "endpoint"} {
		theirs, want := readFile(t, "testdata/"+tool+".yml"), readFile(t, "testdata/"+tool+".want.yml")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(theirs)
		for _, saved := range []string{theirs, "\ufeff" + strings.ReplaceAll(theirs, "\n", "\r\n"), utf16} {
			if got := printed(t, saved); got != want {
				t.Errorf("%s:\n%s\nwant:\n%s", tool, got, want)
			}
		}
	}
}

func TestRecognition(t *testing.T) {
	for _, text := range []string{"", "[", "- a", "a: b", "targets: []\nserver: {}", "profiles: []\nload: {}\napi: {}", "load: {rate: 1}"} {
		if _, _, recognised, err := Config("f", []byte(text)); recognised || err != nil {
			t.Errorf("%q: %v, %v", text, recognised, err)
		}
	}
}

func TestStages(t *testing.T) {
	for text, want := range map[string]plan.Stage{
		server + "load: {type: concurrent, stages: [{concurrency_level: 4, num_requests: 9}]}": {Concurrency: 4, Requests: 9},
		offline: {AllAtOnce: true, Requests: 6601, WholePasses: true},
		offline + "settings: {runtime: {min_duration_ms: 0}}":                                                                              {AllAtOnce: true},
		offline + "settings: {load_pattern: {target_qps: 2}}":                                                                              {AllAtOnce: true, Requests: 1320, WholePasses: true},
		offline + "settings: {client: {max_connections: 8}, runtime: {n_samples_to_issue: 20}}":                                            {Concurrency: 8, Requests: 20},
		online + "settings: {load_pattern: {type: poisson, target_qps: 2}}":                                                                {Rate: 2, Requests: 1320, WholePasses: true},
		online + "settings: {load_pattern: {type: concurrency, target_concurrency: 3}, runtime: {min_duration_ms: 0, max_duration_ms: 5}}": {Concurrency: 3, OnePass: true, Duration: 5 * time.Millisecond},
	} {
		translated, _ := mustTranslate(t, text)
		if got := translated.Bench.Stages; len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestTranslations(t *testing.T) {
	for text, wants := range map[string][]string{
		perf: {"api: completions", "type: poisson", "output_tokens: 30", "stream: false ignore_eos: true timeout: 5m0s"},
		perf + "data: {type: shareGPT, input_distribution: {min: 4}}":                                                                                                                    {"path: hf://anon", "shuffle: false filter: min_prompt_tokens: 4 max_prompt_tokens: 1024"},
		perf + "api: {type: chat, headers: {Host: h}}\ndata: {type: shareGPT}":                                                                                                           {"output_tokens: 30", "history: all", "Host: values: - h"},
		perf + "data: {type: synthetic, multimodal: {image: {count: 2, resolutions: [{resolution: 720p}]}}}":                                                                             {"count: 2 width: 1280 height: 720"},
		perf + "data: {type: conversation_replay, conversation_replay: {shared_system_prompt_len: 90, turns_per_conversation: 3, input_tokens_per_turn: 10, output_tokens_per_turn: 5}}": {"prompt_tokens: 100", "turns: 3"},
		endpoints + "type: eval\ndatasets: [{name: 'gpqa::gptoss', type: accuracy, accuracy_config: {num_repeats: 5}}]":                                                                  {"name: gpqa", "extractor: abcd", "repeats: 5", "max_tokens_field: max_completion_tokens"},
		endpoints + "type: eval\ndatasets: [{name: 'shopify_product_catalogue_8k::q3vl', type: accuracy, accuracy_config: {eval_method: shopify_category_f1}}]":                          {"name: shopify_product_catalogue ", "expected: ground_truth_category", "method: contains"},
		perf + "data: {type: infinity_instruct, path: c.json}":                                                                                                                           {"path: /etc/c.json", "unique_prefix: false"},
		perf + "data: {type: synthetic, input_distribution: {min: 64, max: 64}, output_distribution: {variance: 9}}":                                                                     {"prompt_tokens: 64", "stddev: 3"},
		perf + "data: {type: shared_prefix, shared_prefix: {num_groups: 3, system_prompt_len: 500, question_len: {type: uniform, min: 1, max: 9}}}": {
			"uniform min: 501 max: 509", "groups: 3 tokens: 500",
		},
		perf + "data: {type: shared_prefix, shared_prefix: {enable_multi_turn_chat: true}}":          {"turns: 2"},
		perf + "api: {type: chat, response_format: {json_schema: {type: object}}}":                   {"name: structured_output schema: type: object"},
		server + "load: {request_timeout: 0.5, sweep: {type: geometric}}":                            {"stall_timeout: 500ms", "steps: 5 spacing: geometric", "duration: 3m0s"},
		server + "load: {type: trace_replay, trace: {file: t.csv}}\ndata: {trace: {file: ./t.csv}}":  {"type: trace path: /etc/t.csv"},
		offline + "model_params: {seed: 1, chat_template_kwargs: {think: false}}":                    {"stream: false", "kwargs: think: false seed: 1"},
		endpoints + "type: eval\ndatasets: [{path: /q.csv, type: accuracy}]":                         {"method: exact_match", "accuracy: - profile: q mode: acc"},
		endpoints + "type: offline\ndatasets: [{path: /a/p.csv}, {path: /b/p.csv}]":                  {"name: p-2", "share_load: true"},
		endpoints + "type: offline\ndatasets: [{name: random, generate_params: {range_ratio: 0.5}}]": {"min: 512 max: 1024"},
	} {
		got := strings.Join(strings.Fields(printed(t, text)), " ")
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s\nlacks %q: %s", text, want, got)
			}
		}
	}
}

func TestAFileInTheWorkingFolderComesFirst(t *testing.T) {
	translated, _ := mustTranslate(t, perf+"data: {type: shareGPT, path: testdata/perf.yml}")
	if want, _ := filepath.Abs("testdata/perf.yml"); translated.Profiles[0].Dataset.Path != want {
		t.Errorf("got %s", translated.Profiles[0].Dataset.Path)
	}
}

func TestWarningsNameTheKey(t *testing.T) {
	for text, want := range map[string]string{
		perf + "data: {type: random}": "",
		perf:                          "peer.yml:1: data.type: mock",
		perf + "data: {input_distribution: {type: poisson}}":                 "data.input_distribution.type",
		offline + "model_params: {osl_distribution: {type: fixed, mean: 9}}": "model_params.osl_distribution",
		offline:                                               "",
		perf + "tokenizer: {token: hunter2}":                  "peer.yml:3: tokenizer: ignored",
		perf + "reprot: {}":                                   `did you mean "report"`,
		perf + "api: {headers: {user-agent: x}}":              "api.headers.user-agent",
		perf + "report: {goodput: {constraints: {itl: 1}}}":   "constraints.itl",
		offline + "settings: {client: {workers: 2}}":          "settings.client.workers",
		offline + "metrics: {collect: [ttft]}":                "metrics: ignored",
		offline + "submission_ref: {model: m, ruleset: v5.1}": "submission_ref.ruleset",
	} {
		if _, got := mustTranslate(t, text); !strings.Contains(got, want) || want == "" && got != "" || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
}

func TestErrorsNameTheKey(t *testing.T) {
	for text, want := range map[string]string{
		server: "load.stages",
		"load: {stages: [{rate: 1, duration: 1}]}\napi: {}":         "server.base_url",
		server + "load: {stages: [{rate: 0.1, duration: 1}]}":       "peer.yml:2: load.stages[0]",
		server + "load: {stages: [{rate: 1, duration: 1e300}]}":     "load.stages[0].duration",
		server + "load: {stages: [{rate: 1e9, duration: 1}]}":       "load.stages: as llmload's load.rate",
		server + "load: {type: trace_session_replay}":               "load.type",
		server + "load: {type: trace_replay, trace: {file: t.csv}}": "data.trace",
		perf + "api: {streamin: true}":                              `peer.yml:3: api.streamin: unknown key; did you mean "streaming"`,
		perf + "api: {headers: {Content-Length: h}}":                "api.headers.Content-Length",
		perf + "data: {multimodal: {image: {}}}":                    "data.multimodal",
		perf + "data: {type: cnn_dailymail}":                        "data.path",
		perf + "data: {input_distribution: {max: 20}}":              "data.input_distribution: as llmload's dataset.prompt_tokens.mean",
		perf + "storage: {google_cloud_storage: {}}":                "bucket_name",
		endpoints:                         "type",
		online:                            "settings.load_pattern.type",
		"model_params: {}\ntype: offline": "endpoint_config.endpoints",
		online + "settings: {load_pattern: {type: burst}}":                   "burst",
		online + "settings: {load_pattern: {type: poisson}}":                 "target_qps",
		offline + "settings: {runtime: {min_duration_ms: soon}}":             "min_duration_ms",
		offline + "settings: {warmup: {enabled: true}}":                      "n_requests",
		offline + "model_params: {top_q: 1}":                                 "model_params.top_q",
		endpoints + "type: eval\ndatasets: [{name: swe}]":                    "datasets[0].name",
		endpoints + "type: eval\ndatasets: [{path: q, eval_method: judge}]":  "datasets[0].eval_method",
		endpoints + "type: eval\ndatasets: [{path: q, format: huggingface}]": "datasets[0].format",
	} {
		if _, _, recognised, err := Config("peer.yml", []byte(text)); !recognised || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestPrintKeepsSecretsAndText(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	t.Setenv("N", "1")
	const load = "load: {stages: [{rate: '${N}', duration: 1}]}\n"
	for text, want := range map[string]string{
		load + "server: {base_url: 'http://me:${SECRET}@127.0.0.1:1'}":     "url: http://me:${SECRET}@127.0.0.1:1",
		load + "server: {base_url: h, api_key: '${SECRET:-}'}":             "api_key: ${SECRET:-}",
		load + "server: {base_url: h, api_key: hunter2}":                   "api_key: ${API_KEY:-} # set API_KEY",
		load + "server: {base_url: h, model_name: 'a$${b}'}":               "model: a$${b}",
		perf + "api: {headers: {Authorization: 'Bearer ${SECRET}'}}":       "credentials: ${SECRET}",
		perf + "api: {headers: {Authorization: 'Bearer hunter2'}}":         "credentials: ${API_KEY:-}",
		perf + "api: {headers: {X-Team: '${SECRET}'}}":                     "- ${SECRET}",
		perf + "api: {headers: {X-Api-Key: hunter2}}":                      "- ${HEADER_X_API_KEY:-}",
		perf + "data: {type: shareGPT, path: './${SECRET}/a.json'}":        "${SECRET}/a.json",
		offline + "model_params: {chat_template_kwargs: {k: '${SECRET}'}}": "k: ${SECRET}",
	} {
		if got := printed(t, text); !strings.Contains(got, want) || strings.Contains(got, "hunter2") || strings.Contains(got, "<secret>") {
			t.Errorf("%s\nwant %q in:\n%s", text, want, got)
		}
	}
}

func TestParseDataset(t *testing.T) {
	comma := filepath.Join(t.TempDir(), "a,b.csv")
	if err := os.WriteFile(comma, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]Dataset{
		"${p}: #.jsonl": {Name: "${p}: #", Config: datasets.Config{Path: "${p}: #.jsonl", UniquePrefix: true}},
		"p,accuracy_config.extras.a=1": {Name: "p", Config: datasets.Config{Path: "p", UniquePrefix: true}, Warnings: []string{
			"--dataset: accuracy_config.extras: ignored: it has no meaning here",
		}},
		comma: {Name: "a,b", Config: datasets.Config{Path: comma, UniquePrefix: true}},
		"perf:hf://o/n/d.csv, samples=5,parser.prompt=007,name=news,": {Name: "news", Config: datasets.Config{
			Path: "hf://o/n/d.csv", Samples: 5, Columns: datasets.Columns{Prompt: "007"}, UniquePrefix: true,
		}},
		"acc:q.jsonl,accuracy_config.eval_method=pass_at_1,accuracy_config.ground_truth=a,accuracy_config.extractor=abcd_extractor": {
			Name: "q", Accuracy: true, Checks: []datasets.CheckConfig{{Method: "pass_at_1", Extractor: "abcd"}},
			Config: datasets.Config{Path: "q.jsonl", Columns: datasets.Columns{Expected: "a"}, OutputTokens: datasets.Length{Mean: 1024}},
		},
	} {
		if got, err := ParseDataset(flag); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", flag, err, got, want)
		}
	}
	for flag, want := range map[string]string{
		"acc:": "path", "p,samples:5": "key=value", "p,sample=5": `did you mean "samples"`, "p,samples=many": "--dataset: samples",
		"p,samples=-1": "samples", "p,parser=a,parser.prompt=b": "parser.prompt", "p,generation_config_override.top_p=1": "generation_config_override",
	} {
		if _, err := ParseDataset(flag); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", flag, err, want)
		}
	}
}

func FuzzTranslate(f *testing.F) {
	f.Add(readFile(f, "testdata/perf.yml"))
	f.Add(readFile(f, "testdata/endpoint.yml"))
	f.Add(perf + "data: {type: shared_prefix, shared_prefix: {num_groups: -1, enable_multi_turn_chat: true}}")
	f.Add(offline + "settings: {warmup: {enabled: true, n_requests: 1}}")
	f.Fuzz(func(t *testing.T, text string) {
		translated, _, recognised, err := Config("peer.yml", []byte(text))
		if !recognised || err != nil {
			return
		}
		// Print is stricter than Translate about the YAML of ignored keys, but what it prints must load.
		if ours, _, err := Print(translated, []byte(text)); err == nil {
			if _, err := config.Parse("ours.yml", ours); err != nil {
				t.Fatalf("%v\n%s", err, ours)
			}
		}
	})
}

func FuzzParseDataset(f *testing.F) {
	f.Add("acc:q.jsonl,samples=2,accuracy_config.num_repeats=3,parser.prompt=a")
	f.Fuzz(func(t *testing.T, flag string) {
		if dataset, err := ParseDataset(flag); err == nil && (dataset.Name == "" || dataset.Config.Validate() != nil) {
			t.Fatalf("%+v", dataset)
		}
	})
}
