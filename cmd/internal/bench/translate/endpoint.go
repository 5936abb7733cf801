package translate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	promconfig "github.com/prometheus/common/config"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// inferenceEndpoint is the config of mlcommons/endpoints.
var inferenceEndpoint = format{
	tool: "inference-endpoint",
	recognises: func(has func(string) bool) bool {
		return has("endpoint_config") || has("model_params") || has("datasets") && has("type")
	},
	newFile: func() file { return new(endpointFile) },
	ignored: []string{
		"metrics", "verbose", "enable_cpu_affinity", "model_params/tokenizer_name",
		"settings/client", "settings/drain", "settings/profiling", "settings/early_stopping",
		"settings/service_ready_timeout_s",
		"settings/load_pattern/use_legacy_*", "settings/warmup/drain", "settings/warmup/warmup_random_seed",
		"datasets/*/accuracy_config/extras", "datasets/*/generate_params",
	},
	strict: []string{"model_params", "datasets", "endpoint_config", "settings/*/*"},
	origins: map[string]string{
		"targets":                        "endpoint_config.endpoints",
		"targets.model":                  "model_params.name",
		"targets.api_key":                "endpoint_config.api_key",
		"profiles":                       "datasets",
		"profiles.load":                  "settings.load_pattern",
		"profiles.dataset.output_tokens": "model_params",
		"bench.stages":                   "settings",
		"bench.warmup":                   "settings.warmup",
		"bench.mode":                     "type",
	},
}

type endpointFile struct {
	// Name and Version only describe the file.
	Name, Version, Type string
	BenchmarkMode       string                          `yaml:"benchmark_mode"`
	SubmissionRef       struct{ Model, Ruleset string } `yaml:"submission_ref"`
	ModelParams         endpointModel                   `yaml:"model_params"`
	Datasets            []endpointDataset
	Settings            endpointSettings
	EndpointConfig      struct {
		Endpoints []string
		APIKey    string `yaml:"api_key"`
		APIType   string `yaml:"api_type"`
	} `yaml:"endpoint_config"`
	ReportDir string `yaml:"report_dir"`
	Timeout   float64
	Audit     unsupported
}

type endpointSettings struct {
	Runtime struct {
		MinDuration    milliseconds `yaml:"min_duration_ms"`
		MaxDuration    milliseconds `yaml:"max_duration_ms"`
		Samples        int          `yaml:"n_samples_to_issue"`
		SchedulerSeed  uint64       `yaml:"scheduler_random_seed"`
		DataloaderSeed uint64       `yaml:"dataloader_random_seed"`
	}
	LoadPattern struct {
		Type        string
		QPS         float64 `yaml:"target_qps"`
		Concurrency int     `yaml:"target_concurrency"`
	} `yaml:"load_pattern"`
	Client struct {
		// MaxConnections is -1 for no limit.
		MaxConnections int `yaml:"max_connections"`
		Insecure       bool
	}
	Warmup struct {
		Enabled, Salt bool
		Requests      int `yaml:"n_requests"`
	}
}

// milliseconds may also be written with a unit.
type milliseconds time.Duration

func (m *milliseconds) SetScalar(text string) error {
	text = strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "ms"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return errors.New("want a number of milliseconds, or a time such as 600s")
	}
	*m = milliseconds(duration)
	return nil
}

func (f *endpointFile) SetDefaults() {
	f.EndpointConfig.APIType, f.Settings.LoadPattern.Type = "openai", "max_throughput"
	runtime := &f.Settings.Runtime
	runtime.MinDuration, runtime.SchedulerSeed, runtime.DataloaderSeed = milliseconds(10*time.Minute), 42, 42
}

const (
	// inference-endpoint has no deadline for a request. One sent with all the others may queue for long.
	onlineTimeout, offlineTimeout = 5 * time.Minute, 4 * time.Hour
	// offlineAccuracyConcurrency stands in for all at once, which a profile's own load can't be.
	offlineAccuracyConcurrency = 256
)

func (f *endpointFile) translate(t *translation) {
	mode := t.choose("type", f.Type, map[string]string{
		"online": "online", "offline": "offline", "eval": "offline", "submission": f.BenchmarkMode,
	})
	online := t.choose("benchmark_mode", mode, map[string]string{"online": "online", "offline": "offline"}) == "online"
	api := t.choose("endpoint_config.api_type", f.EndpointConfig.APIType,
		map[string]string{"openai": "chat", "openai_completions": "completions", "sglang": "sglang"})
	for i, url := range f.EndpointConfig.Endpoints {
		target := newTarget(fmt.Sprint("endpoint-", i+1), url)
		target.API, target.APIKey = api, promconfig.Secret(f.EndpointConfig.APIKey)
		if api == "chat" {
			target.MaxTokensField = "max_completion_tokens"
		}
		target.Model = cmp.Or(f.ModelParams.Name, f.SubmissionRef.Model)
		target.HTTP.TLSConfig.InsecureSkipVerify = f.Settings.Client.Insecure
		t.config.Targets = append(t.config.Targets, target)
	}
	bench := t.config.Bench
	bench.Report.Dir, bench.TimeLimit = f.ReportDir, t.seconds("timeout", f.Timeout)
	stage := f.Settings.stage(t, online)
	f.addProfiles(t, api, online, stage)

	performance := len(t.config.Profiles) - len(bench.Accuracy)
	bench.ShareLoad = len(t.config.Targets) > 1 || performance > 1
	if performance == 0 || f.Type == "eval" {
		bench.Mode = plan.AccuracyOnly
	}
	if performance > 0 {
		bench.Stages = []plan.Stage{stage}
		f.addWarmup(t)
	}
	f.addLimits(t, online)
}

func (s endpointSettings) stage(t *translation, online bool) plan.Stage {
	const key = "settings.load_pattern."
	pattern, limit := s.LoadPattern, max(s.Client.MaxConnections, 0)
	stage := plan.Stage{Requests: s.Runtime.Samples, Duration: time.Duration(s.Runtime.MaxDuration)}
	if stage.Requests == 0 && s.Runtime.MinDuration > 0 {
		// The tool pads its count by a tenth, rounds up, and assumes a rate if it has none.
		const padding, assumedRate = 1.1, 10
		padded := math.Ceil(cmp.Or(pattern.QPS, assumedRate) * time.Duration(s.Runtime.MinDuration).Seconds() * padding)
		stage.Requests, stage.WholePasses = t.requestsIn(key+"target_qps", padded, time.Second), true
	}
	patterns := map[string]string{"max_throughput": "all", "poisson": "rate", "concurrency": "users"}
	switch t.choose(key+"type", pattern.Type, patterns) {
	case "all":
		stage.AllAtOnce, stage.Concurrency = limit == 0, limit
	case "rate":
		if stage.Rate = pattern.QPS; stage.Rate <= 0 {
			t.refuse(key+"target_qps", "poisson needs a rate above zero")
		}
	case "users":
		if stage.Concurrency = min(pattern.Concurrency, cmp.Or(limit, pattern.Concurrency)); stage.Concurrency <= 0 {
			t.refuse(key+"target_concurrency", "concurrency needs a number above zero")
		}
	}
	if online == (pattern.Type == "max_throughput") {
		t.refuse(key+"type", "an offline run uses max_throughput, and an online run poisson or concurrency")
	}
	stage.OnePass = stage.Requests == 0 && !stage.AllAtOnce
	return stage
}

func (f *endpointFile) addProfiles(t *translation, api string, online bool, stage plan.Stage) {
	if len(f.Datasets) == 0 {
		t.warn("datasets", "there is none, so prompts are synthetic unless --dataset names a file")
		f.Datasets = []endpointDataset{{Name: "random"}}
	}
	timeout := offlineTimeout
	if online {
		timeout = onlineTimeout
	}
	timeout = cmp.Or(t.seconds("timeout", f.Timeout), timeout)
	performance := len(slices.DeleteFunc(slices.Clone(f.Datasets), endpointDataset.isAccuracy))
	for i, entry := range f.Datasets {
		key := fmt.Sprint("datasets.", i, ".")
		dataset := entry.dataset(t, key)
		model := entry.Override.over(f.ModelParams)
		profile := newProfile(unusedName(dataset.Name, t.config.Profiles), model.streams(t, online), timeout)
		profile.Dataset, profile.Checks = dataset.Config, dataset.Checks
		profile.Dataset.Path, profile.Dataset.Seed = t.locate(entry.Path), f.Settings.Runtime.DataloaderSeed
		if profile.Dataset.UniquePrefix = entry.Path+dataset.Config.Name == ""; !profile.Dataset.UniquePrefix {
			profile.Dataset.Columns.Reference = "-" // there every row has the same cap
		}
		if model.OSLDistribution != nil {
			t.warn("model_params.osl_distribution",
				"ignored, as inference-endpoint ignores it: every cap is max_new_tokens")
			model.OSLDistribution = nil
		}
		profile.Dataset.OutputTokens, profile.Request.ExtraBody = model.outputTokens(t), model.sampling(api)
		if dataset.Accuracy {
			profile.Load = f.steadyLoad(stage, len(t.config.Targets))
			if stage.AllAtOnce {
				profile.Load = loadconfig.Load{Concurrency: offlineAccuracyConcurrency, Rate: profile.Load.Rate}
			}
			pass := plan.Accuracy{Profile: profile.Name, Repeats: dataset.Repeats}
			t.config.Bench.Accuracy = append(t.config.Bench.Accuracy, pass)
		} else {
			profile.Load = f.steadyLoad(stage, len(t.config.Targets)*performance)
		}
		t.config.Profiles = append(t.config.Profiles, profile)
	}
}

// steadyLoad is one of several equal shares of the stage: the daemon gives a profile's load to each target.
func (f *endpointFile) steadyLoad(stage plan.Stage, shares int) (load loadconfig.Load) {
	load.SetDefaults()
	load.Seed, shares = f.Settings.Runtime.SchedulerSeed, max(shares, 1)
	switch {
	case stage.Rate > 0:
		load.Type, load.Rate = loadconfig.LoadPoisson, stage.Rate/float64(shares)
		load.MaxInFlight = divideUp(max(f.Settings.Client.MaxConnections, 0), shares)
	case stage.Concurrency > 0:
		load.Type, load.Concurrency = loadconfig.LoadConcurrency, divideUp(stage.Concurrency, shares)
	}
	return load
}

func divideUp(n, by int) int { return n/by + min(n%by, 1) }

func unusedName(name string, profiles []loadconfig.Profile) string {
	if slices.ContainsFunc(profiles, func(p loadconfig.Profile) bool { return p.Name == name }) {
		return fmt.Sprint(name, "-", len(profiles)+1)
	}
	return name
}

func (f *endpointFile) addWarmup(t *translation) {
	warmup := f.Settings.Warmup
	if !warmup.Enabled {
		return
	}
	first := f.Datasets[slices.IndexFunc(f.Datasets, func(d endpointDataset) bool { return !d.isAccuracy() })]
	if t.config.Bench.Warmup.Requests = cmp.Or(warmup.Requests, first.Samples); t.config.Bench.Warmup.Requests == 0 {
		t.refuse("settings.warmup.n_requests", "llmload needs the number of requests to warm up with")
	}
	if warmup.Salt {
		t.warn("settings.warmup.salt", "ignored: the warm-up takes the rows before those that are measured")
	}
}

// addLimits applies MLPerf's limits for the Server scenario.
func (f *endpointFile) addLimits(t *translation, online bool) {
	ref := f.SubmissionRef
	if ref.Ruleset == "" {
		return
	}
	plainly := strings.NewReplacer("-", "", ".", "", "_", "").Replace
	models := []string{"llama2-70b", "llama3.1-8b", "llama3.1-405b", "mixtral-8x7b", "deepseek-r1", "gpt-oss-120b"}
	for _, model := range models {
		named := strings.Contains(plainly(strings.ToLower(ref.Model)), plainly(model))
		if online && named && !strings.Contains(ref.Ruleset, "edge") {
			var slo loadconfig.SLO
			slo.SetDefaults()
			slo.Name, slo.Preset = "server", "mlperf/"+model+"/server"
			t.config.SLOs = append(t.config.SLOs, slo)
			return
		}
	}
	t.warn("submission_ref.ruleset", "ignored: it sets no latency limits that llmload knows for this model and mode")
}
