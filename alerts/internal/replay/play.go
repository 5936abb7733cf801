package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen"
)

// line is a reply that ended at At, if it has a TTFT, or a scrape, if it has Running, or a restart of llmload.
type line struct {
	At      float64 `json:"at"`
	Replica string  `json:"replica"`
	Restart bool    `json:"restart"`

	PromptTokens int       `json:"prompt_tokens"`
	OutputTokens int       `json:"output_tokens"`
	TTFT         *float64  `json:"ttft"`
	Gaps         []float64 `json:"gaps"`

	Running           *float64 `json:"running"`
	Waiting           float64  `json:"waiting"`
	KVCacheUsage      *float64 `json:"kv_cache_usage"`
	Speculative       bool     `json:"speculative"`
	PromptTokensTotal float64  `json:"prompt_tokens_total"`
	OutputTokensTotal float64  `json:"output_tokens_total"`
}

// event is something that the daemon would learn of at a time.
type event struct {
	at     time.Duration
	happen func()
}

// A reply is written when it has ended, so events wait this long to be put in order.
const longestReply = 5 * time.Minute

func seconds(value float64) time.Duration { return time.Duration(value * float64(time.Second)) }

func play(lines io.Reader, d *daemon) error {
	var pending []event
	flush := func(until time.Duration) {
		slices.SortStableFunc(pending, func(a, b event) int { return cmp.Compare(a.at, b.at) })
		for ; len(pending) > 0 && pending[0].at <= until; pending = pending[1:] {
			d.advance(pending[0].at)
			pending[0].happen()
		}
	}
	scanner, number, latest := bufio.NewScanner(lines), 0, time.Duration(0)
	scanner.Buffer(nil, 1<<20)
	for flushed := latest; scanner.Scan(); {
		var l line
		number++
		err := json.Unmarshal(scanner.Bytes(), &l)
		switch latest = max(latest, seconds(l.At)); {
		case err != nil:
			return fmt.Errorf("line %d: %w", number, err)
		case l.TTFT != nil:
			pending = append(pending, eventsOf(&l, d)...)
		case l.Running != nil:
			pending = append(pending, event{seconds(l.At), func() { d.offerScrape(&l) }})
		case l.Restart:
			pending = append(pending, event{seconds(l.At), d.restart})
		default:
			return fmt.Errorf("line %d has neither ttft nor running", number)
		}
		if latest > flushed+4*longestReply {
			flushed = latest - longestReply
			flush(flushed)
		}
	}
	if flush(latest); number == 0 {
		return cmp.Or(scanner.Err(), errors.New("there are no lines on standard input"))
	}
	return scanner.Err()
}

// eventsOf tells a recorder of a reply as the engine would.
func eventsOf(l *line, d *daemon) []event {
	var decoding time.Duration
	for _, gap := range l.Gaps {
		decoding += seconds(gap)
	}
	ended, outputs := seconds(l.At), len(l.Gaps)+1
	tokens := max(l.OutputTokens, outputs)
	result := &loadgen.Result{
		Outcome:               loadgen.Success,
		TTFT:                  seconds(*l.TTFT),
		TPOT:                  decoding / time.Duration(max(1, tokens-1)),
		CachedTokens:          -1,
		Outputs:               outputs,
		OutputTokens:          tokens,
		CountedByServer:       true,
		PromptTokens:          l.PromptTokens,
		EstimatedPromptTokens: l.PromptTokens,
	}
	result.LastOutput, result.Duration = result.TTFT+decoding, result.TTFT+decoding
	result.Start = clock(ended - result.Duration)
	send := &loadgen.Send{Start: result.Start, EstimatedPromptTokens: l.PromptTokens}
	sequence := d.sent
	d.sent++
	result.Sequence = sequence
	var recorder loadgen.Recorder
	events := []event{{ended - decoding, func() {
		recorder = d.replica(l.Replica).recorder
		recorder.Sent(0)
		recorder.Output(loadgen.Output{Of: send, Sequence: sequence, At: result.TTFT, First: true})
	}}}
	// Gaps are told a few at a time, so that a month has few events.
	const run = 4
	at := ended - decoding
	for gaps := range slices.Chunk(l.Gaps, run) {
		events = append(events, event{at, func() {
			for _, gap := range gaps {
				recorder.Output(loadgen.Output{Of: send, Sequence: sequence, Gap: seconds(gap)})
			}
		}})
		for _, gap := range gaps {
			at += seconds(gap)
		}
	}
	return append(events, event{ended, func() {
		recorder.Done(result, nil)
		recorder.Ended()
	}})
}
