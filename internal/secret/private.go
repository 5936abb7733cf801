package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// These are how many letters and digits in a row a text must share with private data to be taken for a quote.
// A model's or a host's name has words that any prompt may have, and must not come and go with the prompt.
const (
	codeQuoteBytes = 6
	nameQuoteBytes = 12
	// minQuoteBytes is the same for a text that is nothing but a part of the data.
	minQuoteBytes = 3
)

var (
	codeShape  = regexp.MustCompile(`^\w[\w.-]{0,63}$`)
	nameShape  = regexp.MustCompile(`^[!-~]{1,256}$`)
	valueShape = regexp.MustCompile(`^[ -~]{1,128}$`)
	httpStatus = regexp.MustCompile(`^[1-5]\d\d$`)
	// oneWord also splits camel case.
	oneWord = regexp.MustCompile(`\p{Lu}*[\p{Ll}\p{Lo}]+|\p{Lu}+|\pN+`)
	quoted  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`)
)

// commonWords make up the codes of errors and the usual headers. They say nothing of a prompt that has them too.
var commonWords = strings.Fields(`
	api application argument auth authentication available bad billing blocked budget cache call calls charset
	completion connection content context control denied encoding error event exceed exceeded exhausted failed
	filter filtered forbidden found gateway guardrail html input insufficient internal invalid json key length limit
	max messages missing model not output overloaded parameter permission plain policy prompt quota rate refusal
	remaining request requests resource response safety server service size stop stream text timeout token tokens
	too tool transfer type unauthorized unavailable unknown unsupported validation value violation window`)

// Private is the user's own data in one request. It tells whether a short text from the server is free of it.
type Private struct{ letters string }

// NewPrivate takes all that was sent and received.
func NewPrivate(texts ...string) Private {
	var all strings.Builder
	for _, text := range texts {
		all.WriteString(lettersOf(text))
	}
	return Private{all.String()}
}

func lettersOf(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsNumber(char) {
			return unicode.ToLower(char)
		}
		return -1
	}, text)
}

// AllowsCode reports whether text is fit to show as the code of an error, or the name of a header.
func (p Private) AllowsCode(text string) bool {
	return httpStatus.MatchString(text) || codeShape.MatchString(text) && !p.isQuotedIn(text, codeQuoteBytes)
}

// AllowsValue reports whether text is fit to show as the value of a header whose meaning is known.
func (p Private) AllowsValue(text string) bool {
	return valueShape.MatchString(text) && !p.isQuotedIn(text, codeQuoteBytes)
}

// AllowsName reports whether text is fit to show as the name of a model, a build or a host.
func (p Private) AllowsName(text string) bool {
	return nameShape.MatchString(text) && !p.isQuotedIn(text, nameQuoteBytes)
}

// Has reports whether the data holds phrase, whatever its case and punctuation.
func (p Private) Has(phrase string) bool { return strings.Contains(p.letters, lettersOf(phrase)) }

func (p Private) isQuotedIn(text string, run int) bool {
	plain := unescaped(text)
	for _, decoded := range plain.decodings() {
		if p.sharesRun(lettersOf(decoded), codeQuoteBytes) {
			return true
		}
	}
	words := oneWord.FindAllString(string(plain.text), -1)
	rare := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return slices.Contains(commonWords, strings.ToLower(word))
	})
	rest := lettersOf(strings.Join(rare, ""))
	if len(rest) >= minQuoteBytes && p.sharesRun(rest, min(run, len(rest))) {
		return true
	}
	// Common words may be a part of a quote too.
	return rest != "" && p.sharesRun(lettersOf(string(plain.text)), nameQuoteBytes)
}

func (p Private) sharesRun(letters string, run int) bool {
	for at := 0; at+run <= len(letters); at++ {
		if strings.Contains(p.letters, letters[at:at+run]) {
			return true
		}
	}
	return false
}

// WithoutQuotes withholds what stands in double quotes, as a server's bytes do in the messages of net/http.
func WithoutQuotes(message string) string { return quoted.ReplaceAllString(message, Withheld) }
