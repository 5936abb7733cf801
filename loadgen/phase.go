package loadgen

import "time"

// Phase is a part of a request's TTFT. Its name is queue, prefill or kv_transfer, by the server's own timings,
// or path for all the rest.
type Phase struct {
	Name string
	Time time.Duration
}

// clockSlack allows for servers that round their timings.
const clockSlack = time.Millisecond

// phasesOf splits a success's TTFT. If the server's figures can't all be true, it believes none.
func phasesOf(got *exchange) []Phase {
	var phases []Phase
	rest := got.ttft
	for _, phase := range got.reply.Phases {
		if phase.Time < 0 {
			return nil
		}
		phases = append(phases, Phase(phase))
		rest -= phase.Time
	}
	switch overhead := got.origin.Overhead; {
	case got.ttft == 0 || rest < -clockSlack:
		return nil
	case phases != nil:
		return append(phases, Phase{Name: "path", Time: max(0, rest)})
	case overhead > 0 && overhead <= got.ttft:
		// Of the rest, nothing tells the engine's part from the way to it.
		return []Phase{{Name: "path", Time: overhead}}
	}
	return nil
}
