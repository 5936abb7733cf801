package secret

import (
	"hash/maphash"
	"regexp"
	"sync"
)

// maxPieces bounds a generation at about 2 MiB: some thousands of keys, or a hundred OAuth2 tokens.
const maxPieces = 100_000

// memory holds secrets in two generations, so that those no longer in use pass out of it.
type memory struct{ latest, earlier Set }

// known has the secrets of this process. Those that rotate are kept apart, or they would push out the rest.
var known struct {
	sync.RWMutex
	configured, rotating memory
}

// Remember tells Scrub of secrets in the settings.
func Remember(secrets ...string) { known.configured.add(secrets) }

// RememberRotating tells Scrub of a key or a token that is about to be sent. It is cheap for one that it knows.
func RememberRotating(secrets ...string) { known.rotating.add(secrets) }

func (m *memory) add(secrets []string) {
	for _, secret := range secrets {
		whole := maphash.String(seed, secret)
		known.RLock()
		_, isKnown := m.latest.pieces[whole]
		known.RUnlock()
		if isKnown || len(secret) < distinctBytes {
			continue
		}
		// A short one would take words out of every line. The request that carries it hides it.
		if folded := unescaped(secret).folded().text; len(folded) >= distinctBytes {
			known.Lock()
			if len(m.latest.pieces) >= maxPieces {
				m.earlier, m.latest = m.latest, Set{}
			}
			m.latest.addPieces(folded[:min(len(folded), maxPieces)])
			m.latest.pieces[whole] = struct{}{}
			known.Unlock()
		}
	}
}

var (
	anyURL = regexp.MustCompile(`\b[a-zA-Z][a-zA-Z0-9+]*://[^\s"<>]*[^\s"<>.,;:')\\]`)
	// badURL is net/url's error. A password with a / or a # in it ends the URL early, and is quoted as its port.
	badURL = regexp.MustCompile(`\bparse "\w+://(?:[^"\\]|\\.)*": [\w/: ]*(?:"(?:[^"\\]|\\.)*")?`)
	// badReply is net/http's error for what isn't HTTP. It quotes whatever the server sent.
	badReply = regexp.MustCompile(`\bmalformed (?:HTTP|MIME)[\w: ]*"(?:[^"\\]|\\.)*"?`)
	// announced finds a secret that nobody has told of, by the word before it, and keyLike by its shape.
	announced = regexp.MustCompile(
		`(?i)((?:key|token|secret|password)(?:\\*["'])?[:=]+(?: ?\\*["'])?|bearer )[^\s"',;&)}\]\\]{12,}`)
	keyLike = regexp.MustCompile(`\b(?:sk-[\w-]{20,}|hf_[[:alnum:]]{30,}|eyJ[\w-]{10,}\.[\w.-]{20,})`)
)

// Scrub is for text on its way out, to a log, a terminal or a page. It removes the given secrets, the
// remembered ones, those in any URL, and whatever is announced as one or looks like one. Not knowing what a
// server was sent, it also withholds a reply that net/http quotes.
func Scrub(text string, secrets ...string) string {
	var given Set
	given.Add(secrets...)
	return given.Scrub(badReply.ReplaceAllStringFunc(text, WithoutQuotes))
}

// Scrub is the function of that name for a caller whose set has all that the server was sent.
func (s *Set) Scrub(text string) string {
	text = badURL.ReplaceAllStringFunc(text, func(fault string) string {
		return quoted.ReplaceAllString(fault, Hidden)
	})
	text = anyURL.ReplaceAllStringFunc(text, SafeURL)
	known.RLock()
	text = redact(text, s,
		&known.configured.latest, &known.configured.earlier, &known.rotating.latest, &known.rotating.earlier)
	known.RUnlock()
	return keyLike.ReplaceAllString(announced.ReplaceAllString(text, "${1}"+Hidden), Hidden)
}
