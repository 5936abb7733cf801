// Package catalog declares each metric that llmload exports, once. The collector builds its series
// from these declarations, and the docs, rules and dashboards are checked against them.
package catalog

import "slices"

// Type is a Prometheus metric type.
type Type string

// The types in use.
const (
	Counter   Type = "counter"
	Gauge     Type = "gauge"
	Histogram Type = "histogram"
	Summary   Type = "summary"
)

// Metric is one family. Beside Labels, every series with a target label has that target's own labels.
// The replica label is there only under discovery or a gateway, and a server's model and engine only if it has them.
type Metric struct {
	Name   string
	Type   Type
	Help   string
	Labels []string
}

var all []*Metric

// All returns every metric, in the order of declaration.
func All() []*Metric { return slices.Clone(all) }

func declare(kind Type, name, help string, scope []string, more ...string) *Metric {
	metric := &Metric{Name: "llmload_" + name, Type: kind, Help: help, Labels: slices.Concat(scope, more)}
	all = append(all, metric)
	return metric
}

var (
	perProfile = []string{"target", "model", "profile"}
	perReplica = []string{"target", "model", "profile", "replica"}
	perTarget  = []string{"target"}
	perServer  = []string{"target", "replica"}
	perEngine  = []string{"target", "replica", "model", "engine"}
)

// The canary's histograms.
var (
	TTFT = declare(Histogram, "time_to_first_token_seconds",
		"Time from the send to the first output, connecting included.",
		perReplica)
	FirstAnswer = declare(Histogram, "time_to_first_answer_token_seconds",
		"Time from the send to the first output that is not reasoning.",
		perProfile)
	ITL = declare(Histogram, "inter_token_latency_seconds",
		"Gap between consecutive outputs.",
		perProfile)
	TPOT = declare(Histogram, "time_per_output_token_seconds",
		"Time from the first output to the last, for each output token after the first.",
		perReplica)
	RequestDuration = declare(Histogram, "request_duration_seconds",
		"Time from the send to the end of a successful reply.",
		perProfile)
	NormalizedTPOT = declare(Histogram, "normalized_time_per_output_token_seconds",
		"Duration of a successful request for each output token.",
		perProfile)
	Phase = declare(Histogram, "phase_seconds",
		"A part of the time to the first output, by the server's own timings of the request.",
		perProfile, "phase")
	ErrorDuration = declare(Histogram, "error_duration_seconds",
		"Time from the send to the failure.",
		perProfile, "class")
	ScheduleDelay = declare(Histogram, "schedule_delay_seconds",
		"Time from the planned send to the real one: llmload's own lateness.",
		perProfile)
	ConnectDuration = declare(Histogram, "connect_duration_seconds",
		"Time to open a new TCP connection, the DNS look-up included.",
		perProfile)
	TLSDuration = declare(Histogram, "tls_handshake_duration_seconds",
		"Time for the TLS handshake of a new connection.",
		perProfile)
	PromptLength = declare(Histogram, "prompt_length_tokens",
		"Prompt length of a successful request, by the server's count.",
		perProfile)
	OutputLength = declare(Histogram, "output_length_tokens",
		"Output length of a successful request.",
		perProfile)
)

// What a discovered replica has in place of buckets of its own.
var (
	ReplicaTTFT = declare(Summary, "replica_time_to_first_token_seconds",
		"A discovered replica's time to the first output, with the median of its latest minute.",
		perReplica)
	ReplicaTPOT = declare(Summary, "replica_time_per_output_token_seconds",
		"A discovered replica's time for each output token, with the median of its latest minute.",
		perReplica)
)

// The canary's counters and gauges.
var (
	Requests = declare(Counter, "requests_total",
		"Requests that have ended, by outcome.",
		perReplica, "outcome")
	InFlight = declare(Gauge, "requests_in_flight",
		"Requests sent and not yet ended.",
		perReplica)
	Skipped = declare(Counter, "requests_skipped_total",
		"Planned sends that were not made, by reason.",
		perReplica, "reason")
	Errors = declare(Counter, "errors_total",
		"Failed requests, by class.",
		perReplica, "class")
	PromptTokens = declare(Counter, "prompt_tokens_total",
		"Prompt tokens, by the server's count.",
		perReplica)
	OutputTokens = declare(Counter, "output_tokens_total",
		"Output tokens, by the server's count or else the number of outputs.",
		perReplica)
	CachedTokens = declare(Counter, "cached_prompt_tokens_total",
		"Prompt tokens that the server took from its prefix cache.",
		perProfile)
	TokenCounts = declare(Counter, "token_counts_total",
		"Successful requests, by the source of their output token count.",
		perProfile, "source")
	Remarks = declare(Counter, "remarks_total",
		"Successful replies with something odd about them, by reason.",
		perReplica, "reason")
	Finishes = declare(Counter, "finishes_total",
		"Replies that gave a finish reason, by what it means.",
		perProfile, "reason")
	ServedInfo = declare(Gauge, "served_info",
		"Always 1, for each model and system fingerprint that the replies have lately named.",
		perServer, "served_model", "system_fingerprint")
	Spend = declare(Counter, "spend_total",
		"Cost of the requests, in the currency of the target's prices.",
		perProfile)
	SLORequests = declare(Counter, "slo_requests_total",
		"Requests judged against an SLO, by result.",
		perReplica, "slo", "result")
	SLOObjective = declare(Gauge, "slo_objective_ratio",
		"Share of requests that must meet an SLO.",
		perProfile, "slo")
	SLOThreshold = declare(Gauge, "slo_threshold_seconds",
		"An SLO's limit on ttft, tpot or e2e.",
		perProfile, "slo", "metric")
	Checks = declare(Counter, "checks_total",
		"Answers judged by a check, by result.",
		perReplica, "check", "result")
	Blind = declare(Gauge, "blind",
		"Always 1, for each thing that the config asks for and that can't be watched.",
		perProfile, "what", "reason")
	Watched = declare(Gauge, "watched",
		"Always 1, for each such thing that has been seen to work.",
		perProfile, "what")
	ProfileInfo = declare(Gauge, "profile_info",
		"Always 1. The hash changes with the work that is asked for, and with the target's baseline.",
		perProfile, "hash")
	FingerprintReference = declare(Gauge, "fingerprint_reference",
		"The reference's log-probabilities for one prompt, as one number.",
		perProfile, "hash", "prompt_index")
	FingerprintLatest = declare(Gauge, "fingerprint_latest",
		"The latest reply's log-probabilities for one prompt, as one number.",
		perReplica, "hash", "prompt_index")
	FingerprintLimit = declare(Gauge, "fingerprint_limit",
		"How far apart two such numbers of one model may be.",
		perProfile, "hash")
	ConfiguredRate = declare(Gauge, "configured_requests_per_second",
		"Rate that this process plans now. Absent for a load with no rate.",
		perProfile)
	Work = declare(Counter, "work_total",
		"Sums from which the rules tell how long the same work takes at each load.",
		perReplica, "hash", "measure", "batch_up_to", "moment")
	LastSuccess = declare(Gauge, "last_success_timestamp_seconds",
		"Unix time of the latest success, or 0 before the first.",
		perReplica)
)

// The state of the process.
var (
	TargetReplicas = declare(Gauge, "target_replicas",
		"Replicas that a target has over all shards; 1 without discovery.",
		perTarget)
	ReplicaInfo = declare(Gauge, "replica_info",
		"Always 1, with the labels that discovery and relabelling left on a replica.",
		perServer)
	BackendsInfo = declare(Gauge, "backends_info",
		"Always 1, for a gateway's target, with the target that probes its servers directly.",
		perTarget, "backends")
	TargetPaused = declare(Gauge, "target_paused",
		"1 while the target is paused for planned work.",
		perTarget)
	TargetScalesToZero = declare(Gauge, "target_scales_to_zero",
		"Always 1, for a target on which having no replica is normal.",
		perTarget)
	DiscoveryErrors = declare(Counter, "discovery_errors_total",
		"Times that discovery failed, and left the last list of replicas or of models in place.",
		perTarget)
	Paused = declare(Gauge, "paused",
		"1 while sending is paused.",
		nil)
	FrozenSeconds = declare(Counter, "frozen_seconds_total",
		"Time in which llmload was stopped or behind with its work, in stretches of half a second or more.",
		nil)
	Clock = declare(Gauge, "clock_timestamp_seconds",
		"Unix time of this reading. It stands still where a gateway keeps serving an old one.",
		nil)
	ReloadSuccessful = declare(Gauge, "config_last_reload_successful",
		"1 if the latest attempt to load the config succeeded.",
		nil)
	ReloadTimestamp = declare(Gauge, "config_last_reload_success_timestamp_seconds",
		"Unix time of the latest successful load of the config.",
		nil)
	BuildInfo = declare(Gauge, "build_info",
		"Always 1, with the build in its labels.",
		nil, "version", "revision", "branch", "goversion", "goos", "goarch", "tags")
)

// PushedAs is the label that names a pusher's site.
const PushedAs = "pushed_as"

// What only a push has.
var (
	Pushing = declare(Gauge, "pushing",
		"1 from a process that pushes, and 0 from the command that retires one.",
		nil, PushedAs)
	TargetPushed = declare(Gauge, "target_pushed",
		"Always 1, for each target of a process that pushes.",
		perTarget, PushedAs)
)

// What a server says of itself, under one name for all engines.
var (
	ServerUp = declare(Gauge, "server_up",
		"1 if the latest scrape of the server's metrics succeeded.",
		perServer)
	ServerMixedReplicas = declare(Gauge, "server_mixed_replicas",
		"1 while scrapes of the server's metrics land on different replicas.",
		perServer)
	ServerStartTime = declare(Gauge, "server_start_time_seconds",
		"Unix time at which the server's process started.",
		perServer, "engine_version")
	ServerRunning = declare(Gauge, "server_requests_running",
		"Requests in the server's batch.",
		perEngine)
	ServerWaiting = declare(Gauge, "server_requests_waiting",
		"Requests in the server's queue.",
		perEngine)
	ServerKVCacheUsage = declare(Gauge, "server_kv_cache_usage_ratio",
		"Share of the server's KV cache in use.",
		perEngine)
	ServerPromptTokens = declare(Counter, "server_prompt_tokens_total",
		"Prompt tokens that the server has read, from all clients.",
		perEngine)
	ServerOutputTokens = declare(Counter, "server_output_tokens_total",
		"Tokens that the server has generated, for all clients.",
		perEngine)
	ServerCacheQueries = declare(Counter, "server_prefix_cache_queries_total",
		"Tokens looked up in the server's prefix cache.",
		perEngine)
	ServerCacheHits = declare(Counter, "server_prefix_cache_hits_total",
		"Tokens found in the server's prefix cache.",
		perEngine)
	ServerPreemptions = declare(Counter, "server_preemptions_total",
		"Requests that the server took out of its batch.",
		perEngine)
	ServerDraftTokens = declare(Counter, "server_draft_tokens_total",
		"Tokens that the server drafted in speculative decoding.",
		perEngine)
	ServerAcceptedTokens = declare(Counter, "server_accepted_draft_tokens_total",
		"Drafted tokens that the server kept.",
		perEngine)
	ServerAcceptance = declare(Gauge, "server_draft_acceptance_ratio",
		"Share of drafted tokens kept, from a server that has no counters for it.",
		perEngine)
	ServerCorrupted = declare(Counter, "server_corrupted_requests_total",
		"Requests in which the server found logits that are not numbers.",
		perEngine)
	ServerTTFT = declare(Histogram, "server_time_to_first_token_seconds",
		"Time to the first token, as the server measures it.",
		perEngine)
	ServerITL = declare(Histogram, "server_inter_token_latency_seconds",
		"Gap between tokens, as the server measures it.",
		perEngine)
	ServerTPOT = declare(Histogram, "server_time_per_output_token_seconds",
		"A request's mean time for each output token, as the server measures it.",
		perEngine)
	ServerRequestDuration = declare(Histogram, "server_request_duration_seconds",
		"Duration of a request, as the server measures it.",
		perEngine)
	ServerQueueTime = declare(Histogram, "server_queue_time_seconds",
		"Time that a request waited in the server's queue.",
		perEngine)
	ServerPrefillTime = declare(Histogram, "server_prefill_time_seconds",
		"Time that the server spent on a request's prefill.",
		perEngine)
	ServerDecodeTime = declare(Histogram, "server_decode_time_seconds",
		"Time that the server spent on a request's decode.",
		perEngine)
)
