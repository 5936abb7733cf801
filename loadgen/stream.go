package loadgen

import (
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/llmload/llmload/loadgen/internal/wire"
)

type readBuffer [4 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// stream holds all that a chunk needs. Between two chunks, other streams push this one out of the
// CPU's caches, and each pointer followed then costs more than the parsing.
type stream struct {
	exchange *exchange
	reader   *wire.Reader
	recorder Recorder
	start    time.Time
	// asked is false for a stream that was not asked for, which is read but not timed.
	asked, untimed, answered bool
	lastRead, lastOutput     time.Duration
}

func (x *exchange) read(reader *wire.Reader) error {
	s := &stream{exchange: x, reader: reader, recorder: x.flow.recorder, start: x.Start, asked: x.limits.Stream, untimed: x.Untimed}
	if direct := shortcutOf(x.dialing.connection().Conn); direct != nil && slices.Contains(x.response.TransferEncoding, "chunked") {
		direct.to.Store(s)
		defer direct.to.CompareAndSwap(s, nil)
	}
	err := s.drain(x.response.Body)
	x.Duration, x.LastOutput = s.lastRead, s.lastOutput
	return err
}

// drain is the hot path. It takes the time once a read, before any parsing, and allocates nothing.
// It returns the error that ended the body, if that came before the reply's end.
func (s *stream) drain(body io.Reader) error {
	buffer, _ := readBuffers.Get().(*readBuffer)
	defer readBuffers.Put(buffer)
	for {
		n, err := body.Read(buffer[:])
		if s.feed(buffer[:n], s.now()); s.reader.Done() {
			return nil
		}
		if err != nil {
			s.reader.End(errors.Is(err, io.EOF))
			s.feed(nil, s.lastRead)
			return err
		}
	}
}

func (s *stream) now() time.Duration { return max(1, time.Since(s.start)) }

func (s *stream) feed(chunk []byte, now time.Duration) {
	if s.reader.Done() {
		return
	}
	s.lastRead = now
	s.reader.Feed(chunk)
	for output, ok := s.reader.Next(); ok; output, ok = s.reader.Next() {
		if s.asked {
			s.take(output, now)
		}
	}
}

func (s *stream) take(output wire.Output, now time.Duration) {
	x, gap := s.exchange, now-s.lastOutput
	x.deadlines.sawOutput(now)
	// Only a long silence can hide a freeze, so only that pays for a look.
	if gap > minFreeze && x.lane.engine.watchdog.frozeBetween(x.Start, x.Start.Add(now)) {
		s.untimed, x.Untimed = true, true
	}
	if s.lastOutput == 0 {
		if x.TTFT = now; !s.untimed {
			s.recorder.FirstOutput(&x.Result)
		}
	} else if !s.untimed {
		s.recorder.Gap(&x.Result, gap)
	}
	if s.lastOutput = now; output.Answer && !s.answered {
		if s.answered, x.FirstAnswer = true, now; !s.untimed {
			s.recorder.FirstAnswer(&x.Result)
		}
	}
}
