package translate

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	promconfig "github.com/prometheus/common/config"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/config"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// inferencePerf is the config of kubernetes-sigs/inference-perf.
var inferencePerf = format{
	tool:       "inference-perf",
	recognises: func(has func(string) bool) bool { return has("server") || has("load") && (has("data") || has("api")) },
	newFile:    func() file { return new(perfFile) },
	ignored: []string{
		"tokenizer", "metrics", "circuit_breakers", "load/num_workers", "load/worker_*", "api/slo_*", "api/session_*",
		"load/sweep/num_requests", "load/sweep/timeout", "load/sweep/saturation_percentile",
		"data/corpus_file_path", "report/session_lifecycle", "report/request_lifecycle/percentiles",
		"report/request_lifecycle/use_server_output_tokens", "report/request_lifecycle/max_error_messages",
		"storage/*/report_file_prefix", "storage/*/addressing_style",
	},
	strict: []string{"load", "api", "server", "data"},
	origins: map[string]string{
		"targets": "server", "targets.url": "server.base_url", "targets.model": "server.model_name",
		"targets.api_key": "server.api_key", "targets.models": "load.lora_traffic_split",
		"profiles.load": "load.stages", "profiles.dataset": "data", "profiles.request": "load.request_timeout",
		"profiles.dataset.prompt_tokens": "data.input_distribution",
		"profiles.dataset.output_tokens": "data.output_distribution",
		"bench.stages":                   "load.stages",
		"bench.sweep":                    "load.sweep",
		"slos":                           "report.goodput.constraints",
	},
}

type perfFile struct {
	Load    perfLoad
	API     perfAPI
	Server  perfServer
	Data    perfData
	Report  perfReport
	Storage perfStorage
}

func (f *perfFile) SetDefaults() {
	f.Load = perfLoad{Type: "constant", Interval: 1}
	f.API.Type, f.Data.Type = "completion", "mock"
	f.Server = perfServer{Type: "vllm", IgnoreEOS: true}
}

// perfTimeout is that of the HTTP library under inference-perf.
const perfTimeout = 5 * time.Minute

func (f *perfFile) translate(t *translation) {
	target := f.Server.target(t)
	timeout := cmp.Or(t.seconds("load.request_timeout", f.Load.RequestTimeout), perfTimeout)
	profile := newProfile("default", f.API.Streaming, timeout)
	profile.Request.IgnoreEOS = f.Server.IgnoreEOS
	f.API.apply(t, &target, &profile)
	f.Load.apply(t, &target, &profile)
	profile.Dataset = f.Data.dataset(t, profile.Load.Path, target.API)
	t.config.Targets, t.config.Profiles = []config.Target{target}, []loadconfig.Profile{profile}
	f.Report.apply(t)
	f.Storage.apply(t)
}

type perfServer struct {
	Type      string
	ModelName string `yaml:"model_name"`
	BaseURL   string `yaml:"base_url"`
	IgnoreEOS bool   `yaml:"ignore_eos"`
	APIKey    string `yaml:"api_key"`
	CertPath  string `yaml:"cert_path"`
	KeyPath   string `yaml:"key_path"`
}

func (s perfServer) target(t *translation) config.Target {
	name := t.choose("server.type", s.Type, map[string]string{"vllm": "vllm", "sglang": "sglang", "tgi": "tgi"})
	target := newTarget(name, s.BaseURL)
	target.Model, target.APIKey = s.ModelName, promconfig.Secret(s.APIKey)
	target.HTTP.TLSConfig.CertFile, target.HTTP.TLSConfig.KeyFile = t.locate(s.CertPath), t.locate(s.KeyPath)
	return target
}

type perfAPI struct {
	Type           string
	Streaming      bool
	Headers        map[string]string
	ResponseFormat *struct {
		Type, Name string
		JSONSchema map[string]any `yaml:"json_schema"`
	} `yaml:"response_format"`
}

func (a perfAPI) apply(t *translation, target *config.Target, profile *loadconfig.Profile) {
	apis := map[string]string{"completion": "completions", "chat": "chat", "anthropic_messages": "anthropic"}
	target.API = t.choose("api.type", a.Type, apis)
	if target.API == "anthropic" { // whose server refuses unknown keys
		profile.Request.IgnoreEOS = false
	}
	for _, name := range slices.Sorted(maps.Keys(a.Headers)) {
		addHeader(t, target, name, a.Headers[name])
	}
	if wanted := a.ResponseFormat; wanted != nil {
		kinds := map[string]string{"json_schema": "json_schema", "json_object": "json_object"}
		value := map[string]any{"type": t.choose("api.response_format.type", cmp.Or(wanted.Type, "json_schema"), kinds)}
		if value["type"] == "json_schema" {
			value["json_schema"] = map[string]any{
				"name":   cmp.Or(wanted.Name, "structured_output"),
				"schema": wanted.JSONSchema,
			}
		}
		profile.Request.ExtraBody = map[string]any{"response_format": value}
	}
}

// addHeader keeps every value as a secret, since any may be one.
func addHeader(t *translation, target *config.Target, name, value string) {
	header := promconfig.Header{Secrets: []promconfig.Secret{promconfig.Secret(value)}}
	switch canonical := http.CanonicalHeaderKey(name); canonical {
	case "Authorization":
		scheme, credentials, found := strings.Cut(value, " ")
		if !found {
			t.refuse("api.headers."+name, "write it as a scheme and its credentials, such as Bearer KEY")
		}
		target.APIKey = ""
		target.HTTP.Authorization = &promconfig.Authorization{Type: scheme, Credentials: promconfig.Secret(credentials)}
	case "Content-Type", "User-Agent", "Accept-Encoding", "Connection":
		t.warn("api.headers."+name, "ignored: llmload sets this header itself")
	case "Host":
		header = promconfig.Header{Values: []string{value}}
		fallthrough
	default:
		if _, reserved := promconfig.ReservedHeaders[canonical]; reserved && canonical != "Host" {
			t.refuse("api.headers."+name, "llmload can't set this header")
		}
		if target.HTTP.HTTPHeaders == nil {
			target.HTTP.HTTPHeaders = &promconfig.Headers{Headers: make(map[string]promconfig.Header)}
		}
		target.HTTP.HTTPHeaders.Headers[name] = header
	}
}

type perfLoad struct {
	Type           string
	Interval       float64
	RequestTimeout float64 `yaml:"request_timeout"`
	BaseSeed       uint64  `yaml:"base_seed"`
	Stages         []struct {
		Rate, Duration   float64
		NumRequests      int `yaml:"num_requests"`
		ConcurrencyLevel int `yaml:"concurrency_level"`

		ConcurrentSessions unsupported `yaml:"concurrent_sessions"`
	}
	Sweep *struct {
		Type          string
		NumStages     int     `yaml:"num_stages"`
		StageDuration float64 `yaml:"stage_duration"`
	}
	Trace            perfTrace
	LoRATrafficSplit []struct {
		Name  string
		Split float64
	} `yaml:"lora_traffic_split"`
	CircuitBreakers []string `yaml:"circuit_breakers"`
}

// perfTrace has a Format, but llmload tells that from the file.
type perfTrace struct{ File, Format string }

func (l perfLoad) apply(t *translation, target *config.Target, profile *loadconfig.Profile) {
	bench := t.config.Bench
	bench.Pause = t.seconds("load.interval", l.Interval)
	profile.Load.Seed = l.BaseSeed
	if len(l.CircuitBreakers) > 0 {
		t.warn("load.circuit_breakers", "ignored: a stage runs to its end, whatever fails")
	}
	profile.Load.Type = t.choose("load.type", l.Type, map[string]string{
		// Its constant load has random gaps too, and only a constant count.
		"constant":     loadconfig.LoadPoisson,
		"poisson":      loadconfig.LoadPoisson,
		"concurrent":   loadconfig.LoadConcurrency,
		"trace_replay": loadconfig.LoadTrace,
	})
	switch {
	case profile.Load.Type == loadconfig.LoadTrace:
		if profile.Load.Path = t.locate(l.Trace.File); l.Trace.File == "" {
			t.refuse("load.trace.file", "trace_replay needs a trace")
		}
		if len(l.Stages) > 0 {
			t.warn("load.stages", "ignored: the trace is replayed once, at its own times")
		}
	case l.Sweep != nil && profile.Load.Type == loadconfig.LoadConcurrency:
		t.refuse("load.sweep", "a sweep is of rates: use the load type constant or poisson")
	case l.Sweep != nil:
		t.warn("load.sweep", "llmload finds saturation by raising the concurrency in steps, "+
			"and not with one burst, so its rates differ")
		bench.Sweep = new(plan.Sweep)
		bench.Sweep.SetDefaults()
		bench.Sweep.Steps, bench.Sweep.Spacing = cmp.Or(l.Sweep.NumStages, 5), cmp.Or(l.Sweep.Type, plan.Linear)
		bench.Duration = t.seconds("load.sweep.stage_duration", cmp.Or(l.Sweep.StageDuration, 180))
		if len(l.Stages) > 0 {
			t.warn("load.stages", "ignored: the sweep chooses its own")
		}
	case len(l.Stages) == 0:
		t.refuse("load.stages", "there must be a stage, or a sweep")
	default:
		l.addStages(t, &profile.Load)
	}
	for _, adapter := range l.LoRATrafficSplit {
		if target.Model = ""; target.Models == nil {
			target.Models = make(map[string]float64)
		}
		if adapter.Split != 0 {
			target.Models[adapter.Name] += adapter.Split
		}
	}
}

// addStages describes them twice: for bench, and as a steady load for the daemon.
func (l perfLoad) addStages(t *translation, steady *loadconfig.Load) {
	bench := t.config.Bench
	for i, stage := range l.Stages {
		key := fmt.Sprint("load.stages.", i)
		if steady.Type == loadconfig.LoadConcurrency {
			if stage.ConcurrencyLevel < 1 || stage.NumRequests < 1 {
				t.refuse(key, "a concurrent stage needs concurrency_level and num_requests, each 1 or more")
			}
			bench.Stages = append(bench.Stages, plan.Stage{
				Concurrency: stage.ConcurrencyLevel,
				Requests:    stage.NumRequests,
			})
			steady.Concurrency = cmp.Or(steady.Concurrency, stage.ConcurrencyLevel)
			continue
		}
		if stage.ConcurrencyLevel != 0 || stage.NumRequests != 0 {
			t.refuse(key, "concurrency_level and num_requests are for the load type concurrent")
		}
		duration := t.seconds(key+".duration", stage.Duration)
		requests := t.requestsIn(key, stage.Rate, duration)
		bench.Stages = append(bench.Stages, plan.Stage{Rate: stage.Rate, Requests: requests})
		steady.Stages = append(steady.Stages, loadconfig.Stage{Rate: stage.Rate, Duration: duration})
	}
	if len(steady.Stages) == 1 {
		steady.Rate, steady.Stages = steady.Stages[0].Rate, nil
	}
}

// perfReport has switches for the summaries, all of which llmload always writes.
type perfReport struct {
	RequestLifecycle struct {
		Summary         bool
		PerStage        bool `yaml:"per_stage"`
		PerAdapter      bool `yaml:"per_adapter"`
		PerAdapterStage bool `yaml:"per_adapter_stage"`
		PerRequest      bool `yaml:"per_request"`
	} `yaml:"request_lifecycle"`
	Prometheus struct {
		Summary  bool
		PerStage bool `yaml:"per_stage"`
	}
	Goodput struct {
		Constraints struct {
			TTFT, TPOT     float64
			RequestLatency float64 `yaml:"request_latency"`
		}
	}
}

func (r perfReport) apply(t *translation) {
	t.config.Bench.Report.PerRequest = r.RequestLifecycle.PerRequest
	const key = "report.goodput.constraints"
	limits := r.Goodput.Constraints
	var slo loadconfig.SLO
	slo.SetDefaults()
	slo.Name, slo.E2E = "goodput", t.seconds(key, limits.RequestLatency)
	if t.config.Profiles[0].Request.Stream {
		slo.TTFT, slo.TPOT = t.seconds(key, limits.TTFT), t.seconds(key, limits.TPOT)
	} else if limits.TTFT != 0 || limits.TPOT != 0 {
		t.warn(key, "ttft and tpot are ignored: they need api.streaming")
	}
	if slo.TTFT+slo.TPOT+slo.E2E > 0 {
		t.config.SLOs = append(t.config.SLOs, slo)
	}
}

type perfStorage struct {
	LocalStorage struct{ Path string } `yaml:"local_storage"`
	GCS          *perfBucket           `yaml:"google_cloud_storage"`
	S3           *perfBucket           `yaml:"simple_storage_service"`
}

type perfBucket struct {
	Path        string
	BucketName  string `yaml:"bucket_name"`
	EndpointURL string `yaml:"endpoint_url"`
	RegionName  string `yaml:"region_name"`
}

func (s perfStorage) apply(t *translation) {
	stamped := strings.NewReplacer("{timestamp}", time.Now().Format("20060102-150405")).Replace
	report := &t.config.Bench.Report
	report.Dir = stamped(s.LocalStorage.Path)
	add := func(key, scheme string, bucket *perfBucket) {
		if bucket == nil {
			return
		}
		if bucket.BucketName == "" {
			t.refuse(key+".bucket_name", "a bucket's name is required")
		}
		destination := scheme + "://" + bucket.BucketName + "/" + stamped(cmp.Or(bucket.Path, "reports-{timestamp}"))
		options := url.Values{"endpoint": {bucket.EndpointURL}, "region": {bucket.RegionName}}
		if maps.DeleteFunc(options, func(_ string, value []string) bool { return value[0] == "" }); len(options) > 0 {
			destination += "?" + options.Encode()
		}
		report.Upload = append(report.Upload, destination)
	}
	add("storage.google_cloud_storage", "gs", s.GCS)
	add("storage.simple_storage_service", "s3", s.S3)
}
