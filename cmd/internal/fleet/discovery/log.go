package discovery

import (
	"context"
	"log/slog"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/internal/throttle"
)

const (
	reminderInterval = 10 * time.Minute
	maxValueBytes    = 500
)

// startsWithMark matches what encoding/json makes of the first byte of a byte-order mark.
var startsWithMark = regexp.MustCompile(`^invalid character '(ï|ÿ|þ)' looking for beginning of value$`)

// sparingHandler lets each message through once in reminderInterval, without secrets. Prometheus's
// mechanisms log an outage at every refresh, with the whole URL. They tell of it in no other way,
// so this is also where errors are counted.
type sparingHandler struct {
	slog.Handler
	errors  *atomic.Int64
	sparing *throttle.Throttle
	// last has the words of the latest error.
	last *atomic.Pointer[string]
}

func newSparingHandler(next slog.Handler, errors *atomic.Int64) sparingHandler {
	return sparingHandler{next, errors, throttle.Every(reminderInterval), new(atomic.Pointer[string])}
}

func (h sparingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelError || h.Handler.Enabled(ctx, level)
}

func (h sparingHandler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError {
		h.errors.Add(1)
	}
	clean := slog.NewRecord(record.Time, record.Level, record.Message, record.PC)
	subject, cause := record.Message, ""
	record.Attrs(func(attr slog.Attr) bool {
		value := secret.Scrub(attr.Value.Resolve().String())
		if attr.Key == "err" && startsWithMark.MatchString(value) {
			value += "; save the file as UTF-8 without a byte-order mark"
		}
		value = text.OneLine(value, maxValueBytes)
		clean.AddAttrs(slog.String(attr.Key, value))
		// A cause can hold a port that is new at each attempt.
		if attr.Key != "err" {
			subject += " " + value
		} else {
			cause = ": " + value
		}
		return true
	})
	if record.Level >= slog.LevelError {
		h.last.Store(new(subject + cause))
	}
	if _, due := h.sparing.Due(subject); !due {
		return nil
	}
	return h.Handler.Handle(ctx, clean)
}

func (h sparingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.Handler = h.Handler.WithAttrs(attrs)
	return h
}

func (h sparingHandler) WithGroup(name string) slog.Handler {
	h.Handler = h.Handler.WithGroup(name)
	return h
}
