package learn

import "time"

const (
	leastSends  = 8
	sendsGrowth = 8
	mostSends   = 1 << 24
)

// retry says when to ask again for an extra that was refused, since that may have been a gateway's spare.
type retry struct {
	// sends have done without it since the last try, and after is how many may.
	sends, after int
	since        time.Time
}

// longestWait is short where something goes unwatched meanwhile.
func longestWait(extra Extras) time.Duration {
	if extra.Has(essential) {
		return 5 * time.Minute
	}
	return time.Hour
}

// dueRetry counts a planned send against each of the missing extras, and returns one whose turn has come.
func (l *Learner) dueRetry(missing Extras, now time.Time) (due Extras) {
	if missing.Has(essential) {
		missing &= essential // the others don't matter until that one is back
	}
	for ; missing != 0; missing &^= missing.first() {
		extra := missing.first()
		r := l.retries[extra]
		overdue := r.sends >= leastSends && now.Sub(r.since) >= longestWait(extra)
		if due == 0 && (r.sends >= r.after || overdue) {
			due = extra
			*r = retry{after: min(r.after*sendsGrowth, mostSends), since: now}
		} else {
			r.sends++
		}
	}
	return due
}
