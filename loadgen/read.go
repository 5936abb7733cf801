package loadgen

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// attributor says who answered. Its Source is empty for a refusal.
type attributor func(wire.Source) attribution

// read takes a reply to its end, and tells the recorder that attribute picks of each output as it comes.
func read(
	call *transport.Call, dialect *wire.Dialect, asked *question, attribute attributor, watchdog *transport.Watchdog,
) (got *exchange, to attribution) {
	got = readHead(call)
	if got.accepted() {
		s, _ := streams.Get().(*stream)
		defer streams.Put(s)
		s.stopwatch = stopwatch{
			attribute: attribute,
			call:      call,
			watchdog:  watchdog,
			asked:     asked.expected.Stream,
			untimed:   asked.warmingUp || got.saysCached(),
			sequence:  asked.sequence,
			send: Send{
				RequestID:             got.requestID,
				TraceID:               got.traceID,
				Start:                 got.start,
				EstimatedPromptTokens: asked.estimatedTokens,
			},
		}
		s.reader.Begin(dialect, got.response.Header.Get("Content-Type"), asked.expected)
		got.broken = s.readAll(&got.reply)
		got.timing, got.frozen = s.timingOf(&got.reply), s.frozen
		s.findOrigin()
		to = s.to
	} else {
		to = attribute(wire.Source{})
	}
	got.origin = to.origin
	got.stopClock(call, watchdog)
	return got, to
}

// stream times a reply's outputs as they come. It holds all that a chunk needs in one piece,
// which the transport prefetches.
type stream struct {
	stopwatch
	// reader keeps its buffers from one reply to the next.
	reader wire.Reader
}

// stopwatch starts afresh with each reply.
type stopwatch struct {
	// recorder is nil until the first output.
	recorder Recorder
	call     *transport.Call
	watchdog *transport.Watchdog
	// asked is false for a stream that was not asked for, which is read but not timed.
	asked, untimed, frozen bool
	sequence               int

	lastRead, lastOutput, firstAnswer time.Duration
	timeline                          wire.Timeline

	ttft, lostByTTFT time.Duration
	send             Send
	attribute        attributor
	to               attribution
}

var streams = sync.Pool{New: func() any { return new(stream) }}

// readAll returns what ended the reply from this side, if anything did.
func (s *stream) readAll(into *wire.Reply) *transport.Failure {
	err := s.call.Read(s)
	clean := errors.Is(err, io.EOF)
	if err != nil {
		s.reader.End(clean)
		s.Feed(nil, s.lastRead)
	}
	*into = s.reader.Reply()
	if err == nil || clean && into.Fault != wire.Truncated {
		return nil
	}
	return s.call.Interruption()
}

// findOrigin does nothing once it has.
func (s *stream) findOrigin() {
	if s.recorder == nil {
		s.to = s.attribute(s.reader.Source())
		s.recorder, s.untimed = s.to.recorder, s.untimed || s.to.spare
	}
}

func (s *stream) timingOf(reply *wire.Reply) timing {
	return timing{
		ttft:        s.ttft,
		firstAnswer: s.firstAnswer,
		lastOutput:  s.lastOutput,
		duration:    s.lastRead,
		lostByTTFT:  s.lostByTTFT,
		tpot:        s.timeline.TPOT(reply),
		heldBack:    s.timeline.HeldBack(reply),
	}
}

func (s *stream) Feed(chunk []byte, now time.Duration) (done bool) {
	if s.reader.Done() {
		return true
	}
	s.lastRead = now
	s.reader.Feed(chunk)
	for output, ok := s.reader.Next(); ok; output, ok = s.reader.Next() {
		if s.asked {
			s.take(output, now)
		}
	}
	if s.reader.Finished() {
		s.timeline.Finish(now)
	}
	return s.reader.Done()
}

func (s *stream) take(piece wire.Output, now time.Duration) {
	s.call.SawOutput()
	s.timeline.Add(piece, now)
	output := Output{
		Of:          &s.send,
		Sequence:    s.sequence,
		At:          now,
		Gap:         now - s.lastOutput,
		First:       s.lastOutput == 0,
		FirstAnswer: piece.Answer && s.firstAnswer == 0,
	}
	s.lastOutput = now
	// Only a long silence can hide a freeze, so only that pays for a look.
	if output.Gap > transport.MinFreeze && s.watchdog.FrozeBetween(s.send.Start, s.send.Start.Add(now)) {
		s.untimed, s.frozen = true, true
	}
	if output.First {
		s.findOrigin()
		s.ttft, s.lostByTTFT = now, s.call.Lost(s.send.Start.Add(now))
	}
	if output.FirstAnswer {
		s.firstAnswer = now
	}
	if !s.untimed {
		s.recorder.Output(output)
	}
}
