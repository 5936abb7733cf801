package daemon

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/llmload/llmload/internal/throttle"
	"github.com/llmload/llmload/loadgen"
)

const (
	// reminderInterval is the least time between two lines about one class of failure at one target.
	reminderInterval = 5 * time.Minute
	// recoveryTime is how long a target must go without a failure before it is said to have recovered.
	recoveryTime = 30 * time.Second
)

// failureLog logs why a target fails, at once and then sparingly, and once what is odd about its replies.
type failureLog struct {
	log *slog.Logger

	mu      sync.Mutex
	targets map[string]*targetLog
}

type targetLog struct {
	flows             int
	failures, remarks *throttle.Throttle
}

func newFailureLog(log *slog.Logger) *failureLog {
	return &failureLog{log: log, targets: make(map[string]*targetLog)}
}

func (f *failureLog) Open(flow loadgen.Flow) loadgen.Recorder {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.targets[flow.Target] == nil {
		f.targets[flow.Target] = &targetLog{failures: throttle.Every(reminderInterval), remarks: throttle.Every(throttle.Once)}
	}
	f.targets[flow.Target].flows++
	return &failureRecorder{failureLog: f, targetLog: f.targets[flow.Target], target: flow.Target, profile: flow.Profile, replica: flow.Replica}
}

type failureRecorder struct {
	loadgen.NopRecorder
	*failureLog
	*targetLog
	target, profile, replica string
}

func (r *failureRecorder) about(result *loadgen.Result) *slog.Logger {
	log := r.log.With("target", r.target, "profile", r.profile)
	if r.replica != "" {
		log = log.With("replica", r.replica)
	}
	if result.Backend != "" && result.Backend != r.replica {
		log = log.With("backend", result.Backend)
	}
	return log.With("request_id", result.RequestID, "see", "/status/request#"+result.RequestID, "url", result.URL)
}

func (r *failureRecorder) Done(result *loadgen.Result, _ func() loadgen.Evidence) {
	for _, remark := range result.Remarks {
		if remark == loadgen.RemarkFallback {
			continue
		}
		subject := string(remark)
		if remark == loadgen.RemarkUnknownFinish {
			subject += result.FinishReason
		}
		if _, due := r.remarks.Due(subject); due {
			r.about(result).Warn(remark.Explain(), "remark", string(remark), "finish_reason", result.FinishReason, "tokens", result.OutputTokens)
		}
	}
	if result.Refused != "" {
		if _, due := r.remarks.Due(result.Refused); due {
			r.about(result).Info("adapting to the server", "err", result.Message)
		}
	} else if slices.Contains(result.Remarks, loadgen.RemarkFallback) {
		r.noteSpare(result)
	} else if result.Outcome == loadgen.Success {
		if r.failures.Recovered(recoveryTime) {
			r.log.Info("requests succeed again", "target", r.target)
		}
	} else if times, due := r.failures.Due(string(result.Class)); due && result.Outcome == loadgen.Incomplete {
		r.about(result).Warn("llmload could not finish a request", "err", result.Message, "since_last_line", times)
	} else if due {
		r.about(result).Warn("request failed", "err", result.Message, "since_last_line", times, "class", string(result.Class))
	}
}

// noteSpare logs a fallback as it would a failure: the model is still out, and each such spell is news.
func (r *failureRecorder) noteSpare(result *loadgen.Result) {
	const remark = string(loadgen.RemarkFallback)
	if times, due := r.failures.Due(remark); due {
		r.about(result).Warn("a spare is answering in the model's place",
			"remark", remark, "served_model", result.ServedModel, "since_last_line", times)
	}
}

func (r *failureRecorder) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.flows--; r.flows == 0 {
		delete(r.targets, r.target)
	}
}
