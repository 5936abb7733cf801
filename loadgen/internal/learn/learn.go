// Package learn finds out which of llmload's own additions to a request a server takes. It goes by experiment,
// never by an error's words, and sends nothing itself: each step is a request that was planned anyway.
//
// After a refusal, all the extras are left out, and then the cap's field is changed too. If that is still refused,
// the server is failing. If it is served, the extras go back one at a time, and one that is refused stays out.
//
// The cost is bounded. Finding the extras takes at most three refusals, and then one for each that is refused. Each
// of those is asked for again after 8 planned sends, then after eight times as many each time, and at least as often
// as longestWait says. Past maxExcuses findings in a burst, or one each excuseTime, refusals count as the server's.
package learn

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	maxExcuses = 12
	excuseTime = 10 * time.Minute
	maxDoubts  = 1024
)

// Learner knows what one server takes from one profile. It is told the time, and is safe for concurrent use.
type Learner struct {
	mu sync.Mutex
	// taken have been served. suspected are left out until their turn to go back, and refused until their retry.
	taken, suspected, refused Extras
	retries                   map[Extras]*retry
	// serving says that the latest request was served. An extra goes back only then, or an outage would convict it.
	serving bool
	// failing says that a refusal was the server's, and that nothing has been served since.
	failing bool
	// alarmed says that the latest reply was wrong even without its extras, so that more are worth sending.
	alarmed bool
	doubts  []doubt
	excuses *rate.Limiter
}

// doubt is a refusal whose cause is not yet known.
type doubt struct {
	carried Extras
	cause   chan<- Extras
}

// New returns a Learner that expects the server to take everything.
func New() *Learner {
	return &Learner{retries: make(map[Extras]*retry), excuses: rate.NewLimiter(rate.Every(excuseTime), maxExcuses)}
}

// A Trial is the form of one request.
type Trial struct {
	Without Extras
	// Pointless says that the request need not be sent: the server serves, but not what it is meant to ask.
	Pointless bool
	// Novel says that it has an extra that few clients send, and that the server has never taken.
	Novel bool

	// testing is the one of carried that has just been put back, if any.
	carried, testing Extras
}

// Plan gives the form of a request that would have the wanted extras.
func (l *Learner) Plan(wanted Extras, now time.Time) Trial {
	l.mu.Lock()
	defer l.mu.Unlock()
	var testing Extras
	if l.serving {
		testing = (wanted & l.untested()).first()
	}
	if l.serving && testing == 0 {
		testing = l.dueRetry(wanted&l.refused, now)
	}
	without := wanted & (l.suspected | l.refused) &^ testing
	if without.Has(Logprobs) {
		without |= wanted & ManyAlternatives
	}
	carried := wanted &^ without
	return Trial{
		Without:   without,
		Pointless: l.serving && !l.alarmed && testing == 0 && without.Has(l.refused&essential),
		Novel:     carried&^everyday&^l.taken != 0,
		carried:   carried,
		testing:   testing,
	}
}

func (l *Learner) untested() Extras {
	if l.refused.Has(Logprobs) {
		return l.suspected &^ ManyAlternatives
	}
	return l.suspected
}

// Reply is what came of a request that was served.
type Reply struct {
	// Useless are extras that the server takes, but from which nothing comes. They are left out as refused ones are.
	Useless Extras
	// Alarming says that it showed a fault.
	Alarming bool
}

// Served takes note of a request that the server accepted.
func (l *Learner) Served(trial Trial, reply Reply, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serving, l.failing, l.alarmed = true, false, reply.Alarming
	l.taken |= trial.carried
	l.suspected &^= trial.carried
	l.refused &^= trial.carried &^ reply.Useless
	if useless := trial.carried & reply.Useless &^ l.refused; useless != 0 {
		l.leaveOut(useless, now)
	}
	l.settle(0, func(d doubt) bool { return !d.carried.Has(l.suspected) })
}

// Refused takes note of a refusal. Its cause comes now or with a later request: an extra, or none if the server
// is to blame. The channel is closed with no cause if the experiment is abandoned.
func (l *Learner) Refused(trial Trial, now time.Time) <-chan Extras {
	l.mu.Lock()
	defer l.mu.Unlock()
	cause := make(chan Extras, 1)
	l.serving = false
	switch {
	case trial.carried.Has(l.refused):
		cause <- (trial.carried & l.refused).first()
		return cause
	case trial.testing.Has(l.suspected):
		cause <- l.convict(trial.testing, now)
		return cause
	case !trial.carried.Has(l.suspected): // or else it was planned before the last step, and adds nothing
		l.suspect(trial.carried)
	}
	if l.failing || len(l.doubts) == maxDoubts {
		cause <- 0
	} else {
		l.doubts = append(l.doubts, doubt{carried: trial.carried, cause: cause})
	}
	return cause
}

// suspect takes the next step towards the plainest request.
func (l *Learner) suspect(carried Extras) {
	suspects := carried
	if !l.failing {
		suspects &^= l.taken & everyday
	}
	// The other field is the last resort, since a server may ignore it and so have no cap.
	if suspects != OldCapField {
		suspects &^= OldCapField
	}
	if suspects != 0 {
		l.suspected |= suspects
		return
	}
	if l.failing {
		// Start again, since the server that comes back may take other things.
		l.suspected = 0
		l.refused &^= OldCapField
	}
	l.failing = true
	l.settle(0, everyDoubt)
}

// convict returns the cause to give for the refusals that extra explains.
func (l *Learner) convict(extra Extras, now time.Time) (cause Extras) {
	l.leaveOut(extra, now)
	if l.excuses.AllowN(now, 1) {
		cause = extra
	}
	l.settle(cause, everyDoubt)
	return cause
}

func (l *Learner) leaveOut(extra Extras, now time.Time) {
	l.suspected &^= extra
	l.refused |= extra
	l.retries[extra] = &retry{after: leastSends, since: now}
}

// Failed takes note of any other failure of the server's. The refusals before it were then its own too.
func (l *Learner) Failed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serving = false
	// The other field may be the cause: a server that ignores it has no cap, and so times out.
	l.suspected &^= OldCapField
	l.settle(0, everyDoubt)
}

// Abandon ends the wait of the refusals in doubt. The experiment goes on with the next request.
func (l *Learner) Abandon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, d := range l.doubts {
		close(d.cause)
	}
	l.doubts = nil
}

func everyDoubt(doubt) bool { return true }

func (l *Learner) settle(cause Extras, which func(doubt) bool) {
	l.doubts = slices.DeleteFunc(l.doubts, func(d doubt) bool {
		if !which(d) {
			return false
		}
		d.cause <- cause
		return true
	})
}

// Missing are the extras that are left out until their next retry.
func (l *Learner) Missing() Extras {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refused
}

// Searching reports whether the next request is a step of the experiment.
func (l *Learner) Searching() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.failing && (!l.serving || l.untested() != 0)
}
