package learn

import (
	"math/bits"
	"math/rand/v2"
	"testing"
	"time"
)

const (
	timed       = OldCapField | StreamUsage
	fingerprint = timed | Temperature | SmallCap | Seed | Logprobs | ManyAlternatives
)

// trials has a Learner send to a server each ten seconds, and counts what becomes of the sends.
type trials struct {
	*Learner
	now                          time.Time
	doubts                       []<-chan Extras
	served, skipped, own, theirs int
}

func (s *trials) send(count int, wanted Extras, refuses func(carried Extras) bool) {
	for range count {
		s.now = s.now.Add(10 * time.Second)
		switch trial := s.Plan(wanted, s.now); {
		case trial.Pointless:
			s.skipped++
		case refuses(wanted &^ trial.Without):
			s.doubts = append(s.doubts, s.Refused(trial, s.now))
		default:
			s.served++
			s.Served(trial, Reply{}, s.now)
		}
		s.countCauses()
	}
}

func (s *trials) countCauses() {
	var open []<-chan Extras
	for _, doubt := range s.doubts {
		select {
		case cause := <-doubt:
			if cause == 0 {
				s.theirs++
			} else {
				s.own++
			}
		default:
			open = append(open, doubt)
		}
	}
	s.doubts = open
}

func refusing(disliked Extras) func(Extras) bool {
	return func(carried Extras) bool { return carried.Has(disliked) }
}

func everything(Extras) bool { return true }

func TestEverySetOfRefusedExtrasIsFoundWithinTheBound(t *testing.T) {
	for disliked := range fingerprint + 1 {
		s := &trials{Learner: New()}
		s.send(20, fingerprint, refusing(disliked))
		want := disliked
		if want.Has(Logprobs) {
			want &^= ManyAlternatives
		}
		if s.Missing() != want || s.theirs+len(s.doubts) > 0 || s.Searching() && !s.Missing().Has(disliked) {
			t.Errorf("%09b: found %09b, in %+v", disliked, s.Missing(), s)
		}
		// Each is asked for again once in so many sends.
		if most := 3 + 2*bits.OnesCount16(uint16(want)); s.own > most {
			t.Errorf("%09b: %d refusals, want at most %d", disliked, s.own, most)
		}
	}
}

func TestADayCostsOneRefusalAnHour(t *testing.T) {
	s := &trials{Learner: New()}
	s.send(24*360, timed|Temperature, refusing(Temperature))
	if s.own < 24 || s.own > 24+5 || s.theirs+s.skipped > 0 {
		t.Errorf("got %+v", s)
	}
}

func TestAServerThatRefusesEverythingIsBlamedForAll(t *testing.T) {
	for _, c := range []struct {
		wanted           Extras
		goodSends, until int
	}{{timed, 0, 3}, {timed, 5, 1}, {fingerprint, 0, 3}, {fingerprint, 5, 2}} {
		s := &trials{Learner: New()}
		s.send(c.goodSends, c.wanted, refusing(0))
		if s.send(c.until, c.wanted, everything); s.theirs != c.until {
			t.Errorf("%+v: %d were blamed on it", c, s.theirs)
		}
		s.send(100, c.wanted, everything)
		s.send(10, c.wanted, refusing(0))
		if s.theirs != c.until+100 || s.served != c.goodSends+10 || s.Missing() != 0 {
			t.Errorf("%+v: got %+v, missing %b", c, s, s.Missing())
		}
	}
}

func TestAServerThatStopsTakingWhatAllClientsSendIsFailing(t *testing.T) {
	s := &trials{Learner: New()}
	s.send(5, timed, refusing(0))
	if s.send(1, timed, refusing(StreamUsage)); s.theirs != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestAProbeThatCannotAskIsSkippedAndComesBack(t *testing.T) {
	s := &trials{Learner: New()}
	if s.send(1000, fingerprint, refusing(Logprobs)); s.skipped < 900 {
		t.Errorf("got %+v", s)
	}
	s.send(int(longestWait(Logprobs)/(10*time.Second))+2, fingerprint, refusing(0))
	if s.Missing() != 0 {
		t.Errorf("%b is still left out", s.Missing())
	}
}

func TestRefusalsAtRandomAreMostlyTheServers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, wanted := range []Extras{timed, fingerprint} {
		s := &trials{Learner: New()}
		s.send(20, wanted, refusing(0))
		s.send(2000, wanted, func(Extras) bool { return random.Float64() < 0.3 })
		if s.own*2 > s.theirs || wanted == timed && s.own*10 > s.theirs {
			t.Errorf("%b: %d of the refusals were excused, and %d were not", wanted, s.own, s.theirs)
		}
	}
}

func TestAnotherFailureOrAPauseEndsTheDoubt(t *testing.T) {
	l, now := New(), time.Now()
	doubt := l.Refused(l.Plan(fingerprint, now), now)
	l.Failed()
	if cause, known := <-doubt; cause != 0 || !known {
		t.Errorf("after a failure: %v, %t", cause, known)
	}
	doubt = l.Refused(l.Plan(fingerprint, now), now)
	l.Abandon()
	if _, known := <-doubt; known {
		t.Error("a pause decided it")
	}
}

func TestTheOtherCapFieldIsNotKeptThroughAFailure(t *testing.T) {
	s := &trials{Learner: New()}
	if s.send(2, timed, everything); !s.Plan(timed, s.now).Without.Has(OldCapField) {
		t.Fatal("the other field is not tried")
	}
	if s.Failed(); s.Plan(timed, s.now).Without.Has(OldCapField) {
		t.Error("it is tried again")
	}
}
