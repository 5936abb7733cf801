package collector

import (
	"log/slog"
	"time"
)

const failureReminder = 10 * time.Minute

// failureLog logs a recurring failure once, and then once each failureReminder, even if it flaps.
type failureLog struct {
	loggedAt time.Time
	count    int  // failures since the last line
	open     bool // whether the last line was of a failure
}

func (f *failureLog) failed(log *slog.Logger, message string, err error) {
	f.count++
	if f.loggedAt.IsZero() || time.Since(f.loggedAt) >= failureReminder {
		log.Warn(message, "err", err, "failures", f.count)
		*f = failureLog{loggedAt: time.Now(), open: true}
	}
}

func (f *failureLog) recovered(log *slog.Logger, message string) {
	if f.open {
		log.Info(message)
		f.open = false
	}
}
