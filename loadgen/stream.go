package loadgen

import (
	"errors"
	"io"
	"sync"
	"time"

	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// stream times a reply's outputs as they come. It holds all that a chunk needs, since each pointer
// followed costs a miss in the CPU's caches.
type stream struct {
	recorder Recorder
	result   *Result
	call     *transport.Call
	watchdog *transport.Watchdog
	// asked is false for a stream that was not asked for, which is read but not timed.
	asked, untimed, answered bool
	lastRead, lastOutput     time.Duration
	timeline                 wire.Timeline
	reader                   wire.Reader
}

var streams = sync.Pool{New: func() any { return new(stream) }}

// readAll returns the error that ended the body, if that came before the reply's end.
func (s *stream) readAll() error {
	err := s.call.Read(s)
	if err != nil {
		s.reader.End(errors.Is(err, io.EOF))
		s.Feed(nil, s.lastRead)
	}
	s.result.Duration, s.result.LastOutput = s.lastRead, s.lastOutput
	return err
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

func (s *stream) take(output wire.Output, now time.Duration) {
	result, gap := s.result, now-s.lastOutput
	s.call.SawOutput()
	s.timeline.Add(output, now)
	// Only a long silence can hide a freeze, so only that pays for a look.
	if gap > transport.MinFreeze && s.watchdog.FrozeBetween(result.Start, result.Start.Add(now)) {
		s.untimed, result.Untimed = true, true
	}
	if s.lastOutput == 0 {
		if result.TTFT, result.LostByTTFT = now, s.call.Lost(result.Start.Add(now)); !s.untimed {
			s.recorder.FirstOutput(result)
		}
	} else if !s.untimed {
		s.recorder.Gap(result, gap)
	}
	if s.lastOutput = now; output.Answer && !s.answered {
		if s.answered, result.FirstAnswer = true, now; !s.untimed {
			s.recorder.FirstAnswer(result)
		}
	}
}
