package secret

import (
	"context"
	"log/slog"
)

// Handler scrubs all that is logged through it.
type Handler struct{ slog.Handler }

// Handle scrubs a record's message and values.
func (h Handler) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, Scrub(record.Message), record.PC)
	for attr := range record.Attrs {
		clean.AddAttrs(scrubbed(attr))
	}
	return h.Handler.Handle(ctx, clean)
}

// WithAttrs scrubs attrs.
func (h Handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	clean := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		clean[i] = scrubbed(attr)
	}
	return Handler{h.Handler.WithAttrs(clean)}
}

// WithGroup keeps the scrubbing.
func (h Handler) WithGroup(name string) slog.Handler { return Handler{h.Handler.WithGroup(name)} }

func scrubbed(attr slog.Attr) slog.Attr {
	text := attr.Value.Resolve().String()
	if clean := Scrub(text); clean != text {
		return slog.String(attr.Key, clean)
	}
	return attr
}
