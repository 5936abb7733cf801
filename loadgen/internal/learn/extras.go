package learn

// Extras is a set of things that llmload puts in a request unasked, and that a healthy server may refuse.
type Extras uint16

// The extras, in the order in which they are put back. Temperature comes before Logprobs, since some servers
// scale those by it.
const (
	// OldCapField is max_tokens. Without it, the cap goes in max_completion_tokens.
	OldCapField Extras = 1 << iota
	StreamUsage
	Temperature
	SmallCap
	Seed
	Logprobs
	// ManyAlternatives is more than five log-probabilities for each token.
	ManyAlternatives
	Tools
	Schema
	// WorkerReport is nvext.extra_fields, which goes only to a server that looks like Dynamo.
	WorkerReport
	// CacheControl asks Anthropic's API to cache a session's turn.
	CacheControl

	// everyday extras are in most clients' requests. A server that stops taking one has broken those clients too.
	everyday = OldCapField | StreamUsage
	// A probe that lacks one of its essential extras has nothing to ask.
	essential = Logprobs | Tools | Schema
)

var names = map[Extras]string{
	OldCapField:      "the field max_tokens",
	StreamUsage:      "usage in a stream",
	Temperature:      "a temperature",
	SmallCap:         "a small cap",
	Seed:             "a seed",
	Logprobs:         "log-probabilities",
	ManyAlternatives: "over five log-probabilities a token",
	Tools:            "tools",
	Schema:           "a JSON schema",
	WorkerReport:     "nvext.extra_fields",
	CacheControl:     "cache_control",
}

// Has reports whether the set has any of some.
func (e Extras) Has(some Extras) bool { return e&some != 0 }

// String names the first extra of the set, and is empty for none.
func (e Extras) String() string { return names[e.first()] }

// Names names each extra of the set.
func (e Extras) Names() (all []string) {
	for ; e != 0; e &^= e.first() {
		all = append(all, e.String())
	}
	return all
}

func (e Extras) first() Extras { return e & -e }
