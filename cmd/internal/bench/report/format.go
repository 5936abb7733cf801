// Package report turns the requests of a bounded run into figures, verdicts and files.
package report

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/llmload/llmload/cmd/internal/stats"
)

// formatVersion is in every file. It changes only when a key is removed or changes its meaning.
const formatVersion = 1

// Report is summary.json. Times are in seconds. docs/reports.md defines every key.
type Report struct {
	FormatVersion int       `json:"format_version"`
	Version       string    `json:"llmload_version"`
	Kind          Kind      `json:"kind"`
	Started       time.Time `json:"started"`
	Ended         time.Time `json:"ended"`
	Seed          uint64    `json:"seed"`
	Result        Result    `json:"result"`
	// Problems are why the run failed. Notes fail nothing.
	Problems []string  `json:"problems"`
	Notes    []string  `json:"notes"`
	SLOs     []Verdict `json:"slos"`
	// Capacity is set by a sweep and by a search.
	Capacity []Capacity `json:"capacity,omitempty"`
	Accuracy []Accuracy `json:"accuracy,omitempty"`
	Breakdown
	Server []Server        `json:"server_metrics,omitempty"`
	Stages []Stage         `json:"stages"`
	Config json.RawMessage `json:"config"`
}

// Kind is how a run chose its stages.
type Kind string

// The kinds.
const (
	KindStages Kind = "stages"
	KindSweep  Kind = "sweep"
	KindSearch Kind = "find_capacity"
)

// Result is what the gate made of a run.
type Result string

// The results. Failed says that the run proves nothing, and Missed that the server fell short.
const (
	Passed Result = "passed"
	Missed Result = "missed"
	Failed Result = "failed"
)

// Stage is what one level of load gave.
type Stage struct {
	Index    int       `json:"stage"`
	Load     Load      `json:"load"`
	Started  time.Time `json:"started"`
	Problems []string  `json:"problems"`
	SLOs     []Verdict `json:"slos"`
	Breakdown
	Server []Server `json:"server_metrics,omitempty"`
	// Estimates holds, for compare, each latency's statistics with their standard errors.
	Estimates map[string]stats.Estimate `json:"estimates"`
}

// Load is what a stage offered, over all targets, replicas and profiles.
type Load struct {
	// Type is a profile's load.type, AllAtOnce, Ramp, or Mixed if the profiles differ.
	Type        string  `json:"type"`
	Rate        float64 `json:"rate,omitempty"`
	Concurrency int     `json:"concurrency,omitempty"`
	// Workload changes with the datasets and the request settings, but not with the server.
	Workload string `json:"workload"`
}

// The types of load that only a report has.
const (
	AllAtOnce = "all_at_once"
	Ramp      = "ramp"
	Mixed     = "mixed"
)

func (l Load) String() string {
	switch {
	case l.Type == AllAtOnce:
		return fmt.Sprintf("%d at once", l.Concurrency)
	case l.Rate > 0 && l.Concurrency > 0:
		return fmt.Sprintf("%s/s and concurrency %d", Number(l.Rate), l.Concurrency)
	case l.Rate > 0:
		return Number(l.Rate) + "/s " + l.Type
	case l.Concurrency == 1:
		return "one at a time"
	case l.Concurrency > 1:
		return "concurrency " + strconv.Itoa(l.Concurrency)
	}
	return l.Type
}

// Breakdown is a total, and its parts.
type Breakdown struct {
	Figures
	Models map[string]Figures `json:"models"`
	// Targets and Profiles are left out when there is only one.
	Targets  map[string]Figures `json:"targets,omitempty"`
	Profiles map[string]Figures `json:"profiles,omitempty"`
}

// Figures describes a set of requests, in the shape of inference-perf's summary.
type Figures struct {
	// Seconds runs from the first send to the last end, less the share of warm-up and cool-down.
	// Every throughput divides by it.
	Seconds     float64     `json:"benchmark_time_seconds"`
	LoadSummary LoadSummary `json:"load_summary"`
	Successes   Successes   `json:"successes"`
	Failures    Failures    `json:"failures"`
	Incomplete  Unfinished  `json:"incomplete"`
	Concurrency Concurrency `json:"concurrency"`
	Cost        *Cost       `json:"cost,omitempty"`
}

// LoadSummary is what llmload sent.
type LoadSummary struct {
	Count         int                 `json:"count"`
	ScheduleDelay *stats.Distribution `json:"schedule_delay"`
	SendDuration  float64             `json:"send_duration"`
	RequestedRate float64             `json:"requested_rate,omitempty"`
	AchievedRate  float64             `json:"achieved_rate"`
	Concurrency   int                 `json:"concurrency,omitempty"`
	Skipped       map[string]int      `json:"skipped"`
	// Excluded counts the requests of warm-up and cool-down, which are in no other figure.
	Excluded       int `json:"excluded"`
	ExcludedErrors int `json:"excluded_errors"`
}

// Successes describes the requests that succeeded.
type Successes struct {
	Count        int                 `json:"count"`
	Latency      Latency             `json:"latency"`
	Throughput   Throughput          `json:"throughput"`
	PromptLen    *stats.Distribution `json:"prompt_len"`
	OutputLen    *stats.Distribution `json:"output_len"`
	PromptTokens Tokens              `json:"prompt_tokens"`
	OutputTokens Tokens              `json:"output_tokens"`
	Goodput      *Goodput            `json:"goodput_metrics,omitempty"`
}

// Latency holds the times of successful requests.
type Latency struct {
	Request        *stats.Distribution `json:"request_latency"`
	NormalizedTPOT *stats.Distribution `json:"normalized_time_per_output_token"`
	TPOT           *stats.Distribution `json:"time_per_output_token"`
	TTFT           *stats.Distribution `json:"time_to_first_token"`
	FirstAnswer    *stats.Distribution `json:"time_to_first_answer_token"`
	ITL            *stats.Distribution `json:"inter_token_latency"`
}

// Throughput is what successful requests moved in a second.
type Throughput struct {
	InputTokens  float64 `json:"input_tokens_per_sec"`
	OutputTokens float64 `json:"output_tokens_per_sec"`
	TotalTokens  float64 `json:"total_tokens_per_sec"`
	Requests     float64 `json:"requests_per_sec"`
}

// Tokens is a count of tokens, and its spread over the requests.
type Tokens struct {
	Total float64 `json:"total"`
	// Estimated counts the requests for which the server gave no count.
	Estimated int `json:"estimated_requests"`
	// Cached and Uncached are set for prompts, once the server reports a cached token.
	Cached   *float64 `json:"cached,omitempty"`
	Uncached *float64 `json:"uncached,omitempty"`
	*stats.Distribution
}

// Goodput describes the successful requests that met every SLO.
type Goodput struct {
	Percentage float64 `json:"goodput_percentage"`
	Requests   float64 `json:"request_goodput"`
	Tokens     float64 `json:"token_goodput"`
	Good       int     `json:"good_requests"`
	Total      int     `json:"total_requests"`
}

// Unfinished describes requests that did not succeed, as far as they got.
type Unfinished struct {
	Count     int                 `json:"count"`
	Request   *stats.Distribution `json:"request_latency"`
	TTFT      *stats.Distribution `json:"time_to_first_token"`
	PromptLen *stats.Distribution `json:"prompt_len"`
	OutputLen *stats.Distribution `json:"output_len"`
	// Example is the cause of the first.
	Example string `json:"example,omitempty"`
}

// Failures describes the requests that ended in an error.
type Failures struct {
	Unfinished
	ByClass map[string]ErrorCount `json:"by_class"`
}

// ErrorCount is the errors of one class, with the cause of the first.
type ErrorCount struct {
	Count   int    `json:"count"`
	Example string `json:"example"`
}

// Concurrency is the number of requests in flight. Only a total has a Max.
type Concurrency struct {
	Mean float64 `json:"mean"`
	Max  int     `json:"max,omitempty"`
}

// Cost is money, in the currency of the prices.
type Cost struct {
	// Spend is at the targets' prices for tokens. The rest come from the hourly price, and each
	// charges all of it to its own kind of token.
	Spend            float64 `json:"spend,omitempty"`
	HourlyPrice      float64 `json:"hourly_price,omitempty"`
	PerMillionInput  float64 `json:"per_million_input_tokens,omitempty"`
	PerMillionOutput float64 `json:"per_million_output_tokens,omitempty"`
	PerMillionTotal  float64 `json:"per_million_total_tokens,omitempty"`
}

// Accuracy is what one check made of one profile's answers from one target.
type Accuracy struct {
	Target       string `json:"target"`
	Profile      string `json:"profile"`
	Check        string `json:"check"`
	Pass         int    `json:"pass"`
	Fail         int    `json:"fail"`
	Inconclusive int    `json:"inconclusive"`
	// Unanswered counts the requests that did not succeed.
	Unanswered int `json:"unanswered"`
	// Ratio is Pass over Answered, or nil with no answer.
	Ratio *float64 `json:"accuracy"`
	// Min is the floor that the run was given.
	Min float64 `json:"min,omitempty"`
}

// BelowFloor counts a request that got no answer as a wrong one.
func (a Accuracy) BelowFloor() bool {
	return float64(a.Pass) < a.Min*float64(a.Answered()+a.Unanswered)-1e-9
}

// Answered is the number of answers that the check saw.
func (a Accuracy) Answered() int { return a.Pass + a.Fail + a.Inconclusive }

// Server is what one replica said of itself, for all its clients, by llmload_server_ name less that prefix.
type Server struct {
	Target  string  `json:"target"`
	Replica string  `json:"replica,omitempty"`
	Seconds float64 `json:"seconds"`
	Scrapes int     `json:"scrapes"`
	// Counters holds increases.
	Counters   map[string]float64         `json:"counters"`
	Gauges     map[string]ServerGauge     `json:"gauges"`
	Histograms map[string]ServerHistogram `json:"histograms"`
}

// ServerGauge is a gauge over the scrapes.
type ServerGauge struct {
	Mean float64 `json:"mean"`
	Max  float64 `json:"max"`
}

// ServerHistogram is what a histogram gained.
type ServerHistogram struct {
	Count float64 `json:"count"`
	Mean  float64 `json:"mean"`
}
