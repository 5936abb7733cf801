package secret

import (
	"context"
	"log/slog"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// minKnownBytes spares keys such as "none" and "EMPTY", which would take words out of every line.
	minKnownBytes = 8
	maxKnown      = 4096
)

// known has the secrets of this process, in two generations, so that rotated ones pass out of it.
var known struct {
	sync.Mutex
	latest, earlier map[string]bool
}

// Remember tells Scrub of secrets.
func Remember(secrets ...string) {
	known.Lock()
	defer known.Unlock()
	for _, secret := range secrets {
		if known.latest == nil || len(known.latest) == maxKnown {
			known.earlier, known.latest = known.latest, make(map[string]bool)
		}
		if len(secret) >= minKnownBytes {
			known.latest[secret] = true
		}
	}
}

var (
	anyURL = regexp.MustCompile(`\b[a-zA-Z][a-zA-Z0-9+]*://[^\s"<>]*[^\s"<>.,;:')]`)
	// announced finds a secret that nobody has told of, by the word before it.
	announced = regexp.MustCompile(`(?i)((?:key|token|secret|password)"?[:=]+"?|bearer )[^\s"',;&)}\]]{12,}`)
)

// Scrub is for text on its way out, to a log, a terminal or a page. It removes the given secrets, the
// remembered ones, those in any URL, and whatever is announced as one.
func Scrub(text string, secrets ...string) string {
	known.Lock()
	for _, generation := range []map[string]bool{known.latest, known.earlier} {
		for secret := range generation {
			// Only one with odd characters can be in the text in another spelling.
			if head := secret[:min(len(secret), tellingBytes)]; strings.Contains(text, head) || url.QueryEscape(head) != head {
				secrets = append(slices.Clip(secrets), secret)
			}
		}
	}
	known.Unlock()
	return announced.ReplaceAllString(Redact(anyURL.ReplaceAllStringFunc(text, SafeURL), secrets), "${1}"+Hidden)
}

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
