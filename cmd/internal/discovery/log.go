package discovery

import (
	"context"
	"log/slog"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	reminderInterval = 10 * time.Minute
	maxMessages      = 256
	maxValueBytes    = 500
)

// startsWithMark matches what encoding/json makes of the first byte of a byte-order mark.
var startsWithMark = regexp.MustCompile(`^invalid character '(ï|ÿ|þ)' looking for beginning of value$`)

// sparingHandler lets each message through once in reminderInterval, without secrets. Prometheus's
// mechanisms log an outage at every refresh, with the whole URL. They tell of it in no other way,
// so this is also where errors are counted.
type sparingHandler struct {
	slog.Handler
	secrets *strings.Replacer
	errors  *atomic.Int64
	history *logHistory
}

type logHistory struct {
	mu       sync.Mutex
	loggedAt map[string]time.Time
}

func newSparingHandler(next slog.Handler, services []*httpConfig, errors *atomic.Int64) sparingHandler {
	var pairs []string
	for _, service := range services {
		address, err := url.Parse(service.URL)
		if err != nil {
			continue
		}
		if address.RawQuery != "" {
			pairs = append(pairs, "?"+address.RawQuery, "")
		}
		if user := address.User; user != nil {
			pairs = append(pairs, user.String()+"@", "", user.Username()+":***@", "")
		}
	}
	return sparingHandler{next, strings.NewReplacer(pairs...), errors, &logHistory{loggedAt: make(map[string]time.Time)}}
}

func (h sparingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelError || h.Handler.Enabled(ctx, level)
}

func (h sparingHandler) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError {
		h.errors.Add(1)
	}
	clean := slog.NewRecord(record.Time, record.Level, record.Message, record.PC)
	subject := record.Message
	record.Attrs(func(attr slog.Attr) bool {
		value := h.secrets.Replace(attr.Value.Resolve().String())
		if attr.Key == "err" && startsWithMark.MatchString(value) {
			value += "; save the file as UTF-8 without a byte-order mark"
		}
		value = strings.ToValidUTF8(value[:min(len(value), maxValueBytes)], "")
		clean.AddAttrs(slog.String(attr.Key, value))
		// A cause can hold a port that is new at each attempt.
		if attr.Key != "err" {
			subject += " " + value
		}
		return true
	})
	if !h.history.due(subject) {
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

func (h *logHistory) due(subject string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for old, at := range h.loggedAt {
		if time.Since(at) >= reminderInterval {
			delete(h.loggedAt, old)
		}
	}
	if _, recent := h.loggedAt[subject]; recent || len(h.loggedAt) >= maxMessages {
		return false
	}
	h.loggedAt[subject] = time.Now()
	return true
}
