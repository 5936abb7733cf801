package loadgen

import (
	"cmp"
	"math"
	"reflect"
	"sync"
	"time"
)

const (
	// maxLateness is how late a send may be. Later ones are skipped, so that no burst follows a stall.
	maxLateness = time.Second

	// By default a lane may have this long of its peak rate in flight, and at least minInFlight.
	inFlightWindow = 30 * time.Second
	minInFlight    = 8
)

// schedule is one load, running from its start until it ends or is halted.
type schedule struct {
	// pacer is nil for a fixed concurrency, of which this shard has streams.
	pacer   pacer
	streams int
	start   time.Time
	// length and sends bound a batch. No sends means any number.
	length time.Duration
	sends  int

	stop, done chan struct{}
	stopOnce   sync.Once
}

func newSchedule(load Load, part Shard, pacer pacer) *schedule {
	streams := min(load.Concurrency, cmp.Or(load.MaxInFlight, load.Concurrency))
	return &schedule{
		pacer: pacer, streams: part.partOf(streams), start: time.Now(), length: never,
		stop: make(chan struct{}), done: make(chan struct{}),
	}
}

// halt returns once no more sends will be planned.
func (s *schedule) halt() {
	s.stopOnce.Do(func() { close(s.stop) })
	<-s.done
}

func (s *schedule) wants(planned int) bool { return s.sends == 0 || planned < s.sends }

// sleep reports false if the schedule is halted before the time comes.
func (s *schedule) sleep(timer *time.Timer, until time.Time) bool {
	timer.Reset(time.Until(until))
	select {
	case <-timer.C:
		return true
	case <-s.stop:
		return false
	}
}

// drive plans a lane's sends until the schedule ends.
func (l *lane) drive(s *schedule) {
	defer close(s.done)
	timer := time.NewTimer(never)
	defer timer.Stop()
	if s.pacer != nil {
		l.driveOpenLoop(s, timer)
	} else if s.sleep(timer, s.start) {
		l.driveClosedLoop(s, timer)
	}
}

// driveOpenLoop sends at absolute times, whatever the server does.
func (l *lane) driveOpenLoop(s *schedule, timer *time.Timer) {
	for planned := 0; s.wants(planned); planned++ {
		at, shape := s.pacer.next()
		if at >= s.length {
			s.sleep(timer, s.start.Add(s.length))
			return
		}
		if !s.sleep(timer, s.start.Add(at)) {
			return
		}
		l.dispatch(s.start.Add(at), shape)
	}
}

// driveClosedLoop sends whenever fewer than its streams are in flight.
func (l *lane) driveClosedLoop(s *schedule, timer *time.Timer) {
	timer.Reset(s.length)
	for planned := 0; s.wants(planned); {
		if int(l.inFlight.Load()) < s.streams {
			select {
			case <-timer.C:
				return
			case <-s.stop:
				return
			default:
				l.dispatch(time.Now(), nil)
				planned++
				continue
			}
		}
		select {
		case <-l.freed:
		case <-timer.C:
			return
		case <-s.stop:
			return
		}
	}
}

// steer points a steady lane at a route. The pace carries on unless the load itself has changed.
func (l *lane) steer(route *route, replica *replica, part Shard, routes int) {
	old := l.job
	if old != nil && old.replica == replica && old.route.same(route) {
		return
	}
	next := &job{route: route, replica: replica, warmUntil: replica.born.Add(route.target.Warmup)}
	load := route.profile.Load
	keepPace := old != nil && samePace(old.route.profile, route.profile)
	if keepPace {
		next.schedule = old.schedule
	} else {
		if old != nil {
			old.schedule.halt()
		}
		stream := hashOf(route.target.Name, replica.Name, route.profile.Name)
		next.schedule = steadySchedule(route, part, stream, startSpread(replica, routes), old)
	}
	if pacer := next.schedule.pacer; load.MaxInFlight > 0 {
		next.maxInFlight = max(1, part.partOf(load.MaxInFlight))
	} else if pacer != nil {
		_, peak := pacer.rates()
		next.maxInFlight = max(minInFlight, int(math.Ceil(peak*inFlightWindow.Seconds())))
	}
	l.assign(next)
	if !keepPace {
		go l.drive(next.schedule)
	}
}

func samePace(a, b *profile) bool {
	load := a.Load
	if load.Kind() != LoadConcurrency {
		load.MaxInFlight = b.Load.MaxInFlight
	}
	return a == b || reflect.DeepEqual(load, b.Load) && a.traceDigest == b.traceDigest
}

// startSpread is the time over which first sends are spread. A few targets show life at once,
// while replicas, which come by the hundred, take a whole gap.
func startSpread(replica *replica, routes int) time.Duration {
	if replica.Name != "" {
		return never
	}
	return min(never, time.Second/2+time.Duration(routes)*10*time.Millisecond)
}

func steadySchedule(route *route, part Shard, stream uint64, spread time.Duration, old *job) *schedule {
	load, now := route.profile.Load, time.Now()
	offset := float64(stream>>11) / (1 << 53)
	var phase float64
	if kind := load.Kind(); kind != LoadConcurrency && kind != LoadTrace {
		rate, _ := newCurve(load, 1/float64(part.Count)).at(0)
		phase = offset * min(1, rate*spread.Seconds())
		if part.Count > 1 {
			// Shards share only the wall clock. On it each takes its turn, whenever it was started.
			turn := offset + float64(part.Index)/float64(part.Count) - rate*float64(now.UnixNano())/1e9
			phase = turn - math.Floor(turn)
		} else if old != nil {
			// Keeping the place in the gap means that frequent reloads neither add nor lose sends.
			if before, paced := old.schedule.pacer.(*ratePacer); paced {
				phase = before.phaseAt(now.Sub(old.schedule.start))
			}
		}
	}
	s := newSchedule(load, part, newPacer(load, route.profile.trace, part, phase, stream))
	if kind := load.Kind(); old == nil && spread == never && (kind == LoadConcurrency || kind == LoadTrace) {
		s.start = s.start.Add(fromSeconds(offset))
	}
	return s
}
