package wire

import "time"

const (
	// burst is how close to a first output others must come to have arrived with it.
	burst = time.Millisecond
	// A stream was held back if it came faster than a token each burst, after a wait this many times as long.
	waitToSpan = 20
	// heldOutputs is more outputs than an engine makes in one burst, after a wait of heldWait.
	heldOutputs, heldWait = 8, 20 * time.Millisecond
	// Fewer than tellingTokens say too little of a pace to call their stream held back.
	tellingTokens = 3
)

// A Timeline notes when the outputs of a stream arrived, as times since the send. From that it finds
// the time per output token: a span of time, over the tokens that were made in it.
type Timeline struct {
	all, answer stretch
	finished    time.Duration
}

// A stretch is a run of outputs. Its lead came in its first burst, and so was made before its span.
type stretch struct {
	first, leadEnd, last time.Duration
	outputs, leadOutputs int
	bytes, leadBytes     int
	// leadCount is the server's running count of tokens at the lead's end, if it gives one.
	leadCount int
}

// Add notes an output.
func (t *Timeline) Add(output Output, at time.Duration) {
	t.all.add(output, at)
	if output.Answer {
		t.answer.add(output, at)
	}
}

// Finish notes that the finish reason has come.
func (t *Timeline) Finish(at time.Duration) {
	if t.finished == 0 {
		t.finished = at
	}
}

func (s *stretch) add(output Output, at time.Duration) {
	if s.outputs == 0 {
		s.first = at
	}
	s.last, s.outputs, s.bytes = at, s.outputs+1, s.bytes+output.Bytes
	if at-s.first < burst {
		s.leadEnd, s.leadOutputs, s.leadBytes, s.leadCount = at, s.outputs, s.bytes, output.counted
	}
}

// HeldBack reports whether something between the engine and here gathered the stream before it passed it on.
func (t *Timeline) HeldBack(reply *Reply) bool {
	tokens := max(reply.Outputs, reply.believed-reply.reasoningTokens)
	allAtOnce := t.all.cameAtOnce(tokens) && tokens >= tellingTokens
	lateBurst := t.all.leadOutputs >= heldOutputs && t.all.first >= heldWait
	return allAtOnce || lateBurst
}

func (s *stretch) cameAtOnce(tokens int) bool {
	span := s.last - s.first
	return span < burst*time.Duration(tokens-1) && s.first > waitToSpan*span
}

// TPOT is zero if the stream does not show it.
func (t *Timeline) TPOT(reply *Reply) time.Duration {
	switch tokens := reply.believed; {
	case reply.reasoningTokens >= max(1, t.all.outputs-t.answer.outputs) && t.answer.outputs >= 2:
		// Reasoning may be hidden or summarised, while the answer is all there.
		return t.answer.pace(tokens-reply.reasoningTokens, tokens, t.finished)
	case reply.summarised, reply.reasoningTokens > 0 && t.all.outputs == t.answer.outputs:
		return 0
	default:
		return t.all.pace(tokens, tokens, t.finished)
	}
}

// pace is given the stretch's tokens, the whole reply's, and the time of the finish reason.
func (s *stretch) pace(tokens, whole int, finished time.Duration) time.Duration {
	later := s.outputs - s.leadOutputs
	if tokens = max(tokens, s.outputs); later == 0 || s.cameAtOnce(tokens) {
		return 0
	}
	span, spare := s.last-s.leadEnd, tokens-s.outputs
	// Tokens with no output of their own may have been made between the last output and the finish.
	gap := span / time.Duration(later)
	tail := min(max(0, finished-s.last), gap*time.Duration(spare))

	lead := s.leadOutputs
	switch written := tokens - int(tail/max(1, gap)); {
	case s.leadCount > 0 && s.leadCount < whole:
		lead = s.leadCount - (whole - tokens)
	case s.bytes >= written:
		lead = written * s.leadBytes / s.bytes
	}
	lead = min(max(lead, s.leadOutputs), s.leadOutputs+spare)
	return max(1, (span+tail)/time.Duration(tokens-lead))
}
