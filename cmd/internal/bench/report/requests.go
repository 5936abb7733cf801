package report

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/loadgen"
)

// request is a line of requests.jsonl. What was not measured is left out.
type request struct {
	FormatVersion int               `json:"format_version"`
	Stage         int               `json:"stage"`
	Measured      bool              `json:"measured"`
	Target        string            `json:"target"`
	Replica       string            `json:"replica,omitempty"`
	Profile       string            `json:"profile"`
	Model         string            `json:"model"`
	RequestID     string            `json:"request_id"`
	TraceID       string            `json:"trace_id"`
	Start         time.Time         `json:"start"`
	Outcome       loadgen.Outcome   `json:"outcome"`
	Class         loadgen.Class     `json:"class,omitempty"`
	Status        int               `json:"status,omitempty"`
	Message       string            `json:"message,omitempty"`
	ScheduleDelay float64           `json:"schedule_delay"`
	Latency       float64           `json:"request_latency,omitempty"`
	TTFT          float64           `json:"time_to_first_token,omitempty"`
	FirstAnswer   float64           `json:"time_to_first_answer_token,omitempty"`
	TPOT          float64           `json:"time_per_output_token,omitempty"`
	PromptLen     int               `json:"prompt_len"`
	OutputLen     int               `json:"output_len"`
	CachedTokens  int               `json:"cached_tokens,omitempty"`
	FinishReason  string            `json:"finish_reason,omitempty"`
	Checks        map[string]string `json:"checks,omitempty"`
}

// requestQueue bounds the requests that wait for the disk, which must never hold up a measurement.
const requestQueue = 1 << 15

// RequestLog writes requests as they end. Its files appear when it is closed.
type RequestLog struct {
	sample      float64
	lines, rows *pendingFile
	queue       chan *request
	dropped     atomic.Int64
	written     chan error
}

// OpenRequestLog starts requests.jsonl, requests.csv or both in dir. It keeps the share sample of the
// successes, and every other request.
func OpenRequestLog(dir *Dir, lines, rows bool, sample float64) (log *RequestLog, err error) {
	log = &RequestLog{sample: sample, queue: make(chan *request, requestQueue), written: make(chan error)}
	if lines {
		if log.lines, err = dir.create(requestLinesFile); err != nil {
			return nil, err
		}
	}
	if rows {
		if log.rows, err = dir.create(requestRowsFile); err != nil {
			return nil, errors.Join(err, log.lines.finish(err))
		}
	}
	go func() { log.written <- log.write() }()
	return log, nil
}

func (l *RequestLog) add(stage int, flow loadgen.Flow, r *loadgen.Result, measured bool) {
	if l == nil || r.Outcome == loadgen.Success && rand.Float64() >= l.sample {
		return
	}
	line := &request{
		FormatVersion: formatVersion, Stage: stage, Measured: measured && !r.Untimed && stage != accuracyStage,
		Target: flow.Target, Replica: flow.Replica, Profile: flow.Profile, Model: flow.Model,
		RequestID: r.RequestID, TraceID: r.TraceID, Start: r.Start.UTC(),
		Outcome: r.Outcome, Class: r.Class, Status: r.Status, Message: r.Message, FinishReason: r.FinishReason,
		ScheduleDelay: r.ScheduleDelay.Seconds(), Latency: r.Duration.Seconds(), TTFT: r.TTFT.Seconds(),
		FirstAnswer: r.FirstAnswer.Seconds(), TPOT: r.TPOT.Seconds(),
		PromptLen: promptTokens(r), OutputLen: r.OutputTokens, CachedTokens: max(r.CachedTokens, 0),
	}
	line.Checks = checksOf(flow, r)
	select {
	case l.queue <- line:
	default:
		l.dropped.Add(1)
	}
}

// write drains the queue whatever happens. A file's buffer remembers the first error for finish.
func (l *RequestLog) write() error {
	lines, rows := json.NewEncoder(l.lines), csv.NewWriter(l.rows)
	if l.rows != nil {
		_ = rows.Write(header(new(request).cells()))
	}
	for line := range l.queue {
		if l.lines != nil {
			_ = lines.Encode(line)
		}
		if l.rows != nil {
			_ = rows.Write(values(line.cells()))
		}
	}
	rows.Flush()
	return errors.Join(l.lines.finish(nil), l.rows.finish(nil))
}

// Close finishes the files. It returns the number of requests that came faster than the disk took them.
func (l *RequestLog) Close() (dropped int, err error) {
	if l == nil {
		return 0, nil
	}
	close(l.queue)
	err = <-l.written
	return int(l.dropped.Load()), err
}
