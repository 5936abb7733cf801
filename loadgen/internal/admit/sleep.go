package admit

import (
	"cmp"
	"sync"
	"time"
)

const (
	// idleTime without a request is the least after which an autoscaler removes the last replica.
	idleTime = time.Minute
	// StartTime is how long a start from zero may take before its failures count.
	StartTime = 10 * time.Minute
	// leavingTime is how long discovery may take to tell that a replica has gone. DNS is asked every 30 s.
	leavingTime = 35 * time.Second
	// After so many failures in a row, a lull is not taken for a sleep that mended them.
	brokenStreak     = 3
	maxCountedModels = 4096
)

// State says whether a send could wake a fleet, or keep it awake.
type State int

// The states. Unknown is that of a gateway whose count of requests can't be read.
const (
	Awake State = iota
	Asleep
	Unknown
)

// Sleep follows one server of a fleet that scales to zero: an engine, or a gateway whose models each sleep on their
// own. It is safe for concurrent use. The nil Sleep is always awake.
type Sleep struct {
	mu sync.Mutex
	// gateway says that an autoscaler counts the requests, and counted that the latest reading had that count.
	gateway, counted, hasBaseline bool
	// whole is an engine's, and that of any model on a gateway.
	whole  sleeper
	models map[string]*sleeper
}

type sleeper struct {
	company
	// starting holds from a sleep until a request succeeds. Failures are excused until startBy.
	starting, trying   bool
	startBy, warmUntil time.Time
	failures           int
	failingSince       time.Time
}

// NewSleep returns the state of a server that is awake, or of a gateway of which nothing is known yet.
func NewSleep(gateway bool) *Sleep {
	return &Sleep{gateway: gateway, models: make(map[string]*sleeper)}
}

// of gives a model that the gateway has never counted a state that is not kept, and is asleep.
func (s *Sleep) of(model string) *sleeper {
	if !s.gateway || model == "" {
		return &s.whole
	}
	return cmp.Or(s.models[model], new(sleeper))
}

// Count takes a gateway's count of the requests for each model, or nil if its page gave none.
// share is this process's part of the load. It reports whether sends depend on such counts.
func (s *Sleep) Count(requests map[string]float64, share float64, now time.Time) (needed bool) {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counted = requests != nil; !s.counted {
		// What came meanwhile may be long past.
		s.hasBaseline = false
		return s.gateway
	}
	for model := range requests {
		if s.models[model] == nil && len(s.models) < maxCountedModels {
			s.models[model] = new(sleeper)
		}
	}
	for model, one := range s.models {
		count, listed := requests[model]
		before := one.lastSeen
		switch {
		case !listed && now.Sub(one.peakSeen) > restartTime:
			delete(s.models, model)
		case !s.hasBaseline:
			one.peak, one.peakSeen, one.uncounted = count, now, 0
		case one.read(count, share, now):
			one.rouse(before, now)
			s.whole.rouse(s.whole.lastSeen, now)
			s.whole.lastSeen = now
		}
	}
	s.gateway, s.hasBaseline = true, true
	return true
}

// rouse takes note of others' requests, which were last seen at before.
func (one *sleeper) rouse(before, now time.Time) {
	switch lull := now.Sub(before); {
	case lull < idleTime:
	case one.failures < brokenStreak:
		one.starting, one.startBy = true, now.Add(StartTime)
	default: // only the time in which it is wanted counts
		one.startBy = one.startBy.Add(lull - idleTime)
	}
}

// Start says that an engine has just come to a fleet that had none.
func (s *Sleep) Start(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.whole.starting, s.whole.startBy, s.whole.failures = true, now.Add(StartTime), 0
}

// State is that of a model, or of any for the empty name.
func (s *Sleep) State(model string, now time.Time) State {
	if s == nil {
		return Awake
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.gateway && !s.counted:
		return Unknown
	case s.gateway && !s.of(model).isPresent(now):
		return Asleep
	}
	return Awake
}

// A Visit is a request that may go. End it with Leave.
type Visit struct {
	// Cold says that its timings are those of a start, or of the warm-up after one.
	Cold   bool
	trying *sleeper
}

// Enter admits a request. While a start is under way, it admits one at a time.
func (s *Sleep) Enter(model string, now time.Time) (_ Visit, admitted bool) {
	if s == nil {
		return Visit{}, true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	one := s.of(model)
	if one.isStarting(now) && one.trying || s.gateway && !one.join(now) {
		return Visit{}, false
	}
	visit := Visit{Cold: one.starting || now.Before(one.warmUntil)}
	if one.isStarting(now) {
		one.trying, visit.trying = true, one
	}
	return visit, true
}

// Leave ends what Enter began.
func (s *Sleep) Leave(visit Visit) {
	if visit.trying != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		visit.trying.trying = false
	}
}

func (one *sleeper) isStarting(now time.Time) bool { return one.starting && now.Before(one.startBy) }

// Served ends a start, and begins its warm-up.
func (s *Sleep) Served(model string, warmup time.Duration, now time.Time) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range []*sleeper{s.of(model), &s.whole} {
		if one.starting {
			one.warmUntil = now.Add(warmup)
		}
		one.starting, one.failures = false, 0
	}
}

// Excuse is what may explain a failure.
type Excuse struct {
	Gateway, Starting bool
	// LeavingBy is when discovery will have told, if an engine's failures began with its removal.
	LeavingBy time.Time
}

// Failed takes note of a failure.
func (s *Sleep) Failed(model string, now time.Time) Excuse {
	if s == nil {
		return Excuse{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	one := s.of(model)
	if one.failures++; one.failures == 1 {
		one.failingSince = now
	}
	excuse := Excuse{Gateway: s.gateway, Starting: one.isStarting(now)}
	if !s.gateway {
		excuse.LeavingBy = one.failingSince.Add(leavingTime)
	}
	return excuse
}
