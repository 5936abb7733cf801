package report

import (
	"encoding/json"
	"sync"

	"github.com/llmload/llmload/loadgen"
)

// response is a line of responses.jsonl.
type response struct {
	FormatVersion int               `json:"format_version"`
	Target        string            `json:"target"`
	Profile       string            `json:"profile"`
	RequestID     string            `json:"request_id"`
	Outcome       loadgen.Outcome   `json:"outcome"`
	Prompt        string            `json:"prompt"`
	Expected      string            `json:"expected,omitempty"`
	Response      string            `json:"response"`
	BodiesHidden  bool              `json:"bodies_hidden,omitempty"`
	FinishReason  string            `json:"finish_reason,omitempty"`
	Checks        map[string]string `json:"checks,omitempty"`
}

// ResponseLog keeps every reply of the accuracy passes. It waits for the disk, since those are not timed.
type ResponseLog struct {
	mu   sync.Mutex
	file *pendingFile
}

// During writes to dir the replies that come while send runs. It calls send even if it cannot write.
func (l *ResponseLog) During(dir *Dir, send func()) error {
	file, err := dir.create(responsesFile)
	writeTo := func(file *pendingFile) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.file = file
	}
	writeTo(file)
	send()
	if writeTo(nil); err != nil {
		return err
	}
	return file.finish(nil)
}

// Add writes a reply, if it comes during During.
func (l *ResponseLog) Add(flow loadgen.Flow, r *loadgen.Result, evidence func() loadgen.Evidence) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		e := evidence()
		// The file's buffer remembers an error for finish.
		_ = json.NewEncoder(l.file).Encode(response{
			FormatVersion: formatVersion,
			Target:        flow.Target,
			Profile:       flow.Profile,
			RequestID:     r.RequestID,
			Outcome:       r.Outcome,
			Prompt:        e.Prompt,
			Expected:      e.Expected,
			Response:      e.Reply,
			BodiesHidden:  e.Withheld,
			FinishReason:  r.FinishReason,
			Checks:        checksOf(flow, r),
		})
	}
}

func checksOf(flow loadgen.Flow, r *loadgen.Result) map[string]string {
	if len(r.Checks) == 0 {
		return nil
	}
	checks := make(map[string]string, len(r.Checks))
	for i, verdict := range r.Checks {
		checks[flow.Checks[i]] = string(verdict)
	}
	return checks
}
