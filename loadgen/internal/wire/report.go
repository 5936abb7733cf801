package wire

import (
	"bytes"
	"strconv"
	"time"
)

// This file reads what a server reports of a request beside its text. No shape of that fails a reply.

// askWorkers has Dynamo name its workers and give their timings.
const askWorkers = `"nvext":{"extra_fields":["worker_id","timing"]}`

// Source is who a reply says it is from, in the server's words.
type Source struct {
	Model string
	// Worker is the one of Dynamo's that decodes, and PrefillWorker is empty unless another one prefills.
	Worker, PrefillWorker string
}

// Source may be called at any time. Servers say it by their first output.
func (r *Reader) Source() Source {
	p := &r.parser
	return Source{Model: p.model, Worker: p.worker, PrefillWorker: p.prefillWorker}
}

// A Phase is a part of the time to the first token, by the server's clock. Time is negative if it can't be true.
type Phase struct {
	Name string
	Time time.Duration
}

// phaseKey is the member that has a phase's milliseconds.
type phaseKey struct{ phase, key string }

var (
	// vLLM counts its time to the first token from when the request is scheduled.
	vllmPhases     = []phaseKey{{"queue", "queue_time_ms"}, {"prefill", "time_to_first_token_ms"}}
	llamaCppPhases = []phaseKey{{"prefill", "prompt_ms"}}
	dynamoPhases   = []phaseKey{
		{"queue", "prefill_wait_time_ms"},
		{"prefill", "prefill_time_ms"},
		{"kv_transfer", "kv_transfer_estimated_latency_ms"},
	}
)

// readPhases keeps the latest report that has any.
func (p *parser) readPhases(report []byte, keys []phaseKey) {
	const mostMilliseconds = 1e8
	var phases []Phase
	for _, k := range keys {
		value := string(member(report, k.key))
		if value == "" || value == "null" {
			continue
		}
		phase := Phase{Name: k.phase, Time: -1}
		if ms, err := strconv.ParseFloat(value, 64); err == nil && ms >= 0 && ms < mostMilliseconds {
			phase.Time = time.Duration(ms * float64(time.Millisecond))
		}
		phases = append(phases, phase)
	}
	if phases != nil {
		p.phases = phases
	}
}

func (p *parser) readNvext(nvext []byte) {
	p.readPhases(member(nvext, "timing"), dynamoPhases)
	if p.worker != "" {
		return
	}
	ids := member(nvext, "worker_id")
	p.worker = workerID(member(ids, "decode_worker_id"))
	if prefill := workerID(member(ids, "prefill_worker_id")); prefill != p.worker {
		p.prefillWorker = prefill
	}
}

// workerID keeps the digits, since a float has too few.
func workerID(value []byte) string {
	digits := string(bytes.Trim(value, `"`))
	if _, err := strconv.ParseUint(digits, 10, 64); err != nil {
		return ""
	}
	return digits
}
