package alerts

import (
	"bytes"
	_ "embed"
	"text/template"
)

//go:embed notification.tmpl
var notificationSource string

// NotificationTemplate returns the file that defines llmload.title and llmload.text, for Alertmanager 0.25 and later.
func NotificationTemplate() ([]byte, error) {
	source, err := template.New("notification").Delims("<<", ">>").Parse(notificationSource)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = source.Execute(&out, lookAt)
	return out.Bytes(), err
}

// lookAt has the first step of each alert's section in the runbook, by its name without LLMLoad.
var lookAt = map[string]string{
	"TargetDown":        "the latest failed request on the target's page.",
	"NoReplicas":        "the deployment's pods, then the target's page for an error from discovery.",
	"SLOFastBurn":       `"Now" on the SLO dashboard, then the failed and slow requests on the target's page.`,
	"SLOSlowBurn":       `"Burn rate" on the SLO dashboard, over three days.`,
	"LatencyRegression": `"Slower, or busier?" on the latency dashboard, from the time that the alert gives.`,
	"Busier":            "requests running and waiting on the fleet dashboard.",
	"LatencyCreep":      `a week of "Slower, or busier?" on the latency dashboard.`,
	"RequestsFailing":   "the failed requests on the target's page.",
	"StreamsStalling": "the timeline of a stall on the target's page, then preemptions on the " +
		"fleet dashboard.",
	"StreamsStuttering": "the gaps between outputs on the latency dashboard, then preemptions on the " +
		"fleet dashboard.",
	"ChecksFailing": "the wrong replies on the target's page.",
	"ChecksRegressed": `the wrong requests on the target's page, then "Are the answers right?" on ` +
		"the latency dashboard.",
	"ModelChanged": `"Who answered" on the latency dashboard, and at what was last deployed to ` +
		"that replica.",
	"ChecksInconclusive":    "a sample reply on the target's page.",
	"ReplicaDown":           "that replica's failed requests on the target's page.",
	"ReplicaFailing":        "that replica's failed requests on the target's page.",
	"ReplicaSlow":           "that replica beside the others on the fleet dashboard.",
	"QueueFull":             "the servers' queues on the fleet dashboard.",
	"KVCacheFull":           "KV cache use and preemptions on the fleet dashboard.",
	"PrefixCacheFlattering": "the profile's dataset in the config.",
	"ServerMetricsDown":     "llmload's log.",
	"ServerMetricsMixed":    "the target's url and server_metrics.url in the config.",
	"Absent":                "Prometheus's page of targets.",
	"ProcessDown":           "the process's log if it pushes, or else Prometheus's page of targets.",
	"ReplicasUnprobed":      "each process's --shard.index and --shard.count.",
	"DiscoveryFailing":      "the target's page, which has the error.",
	"WentBlind": "the target's page, which says what would mend it, and at what last changed " +
		"on the server or its gateway.",
	"SendingNothing":     `"Skipped by reason" on the fleet dashboard.`,
	"Late":               "the canary's row on the fleet dashboard.",
	"Skipping":           `"Skipped by reason" on the fleet dashboard.`,
	"BackedOff":          "the servers' queues on the fleet dashboard.",
	"Paused":             "llmload's log, for when it was paused.",
	"KeyRefused":         "the latest failed request on the target's page, which has the provider's words.",
	"RequestsIncomplete": "the target's page, which names the cause.",
	"ReloadFailed":       "the top of the status page, which has the error and its line.",
	"HistogramsMissing": `{__name__=~"llmload_request_duration_seconds.*"} in Prometheus, to see ` +
		"which form it stores.",
}
