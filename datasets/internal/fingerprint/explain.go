package fingerprint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Explain says why a reply was Changed, and gives the reference's tokens and the reply's. why has none of them.
func (j *Judge) Explain(prompt int, positions []map[string]float64) (why, expected, found string) {
	reference := j.Reference()
	if reference == nil || len(positions) == 0 {
		return "A model of another name answered, and gave no log-probabilities.", "", ""
	}
	known := reference.Prompts[prompt]
	if known.Position >= len(positions) {
		why = fmt.Sprintf("The reply ended before token %d, which is the one that is compared.", known.Position+1)
		return why, known.Logprobs.listed(), ""
	}
	sample := Sample(positions[known.Position])
	why = fmt.Sprintf("The log-probabilities of token %d are %.3g from the reference's, and the limit is %.3g.",
		known.Position+1, distance(known.Logprobs, sample), reference.limit())
	return why, known.Logprobs.listed(), sample.listed()
}

// listed gives the tokens that are compared.
func (s Sample) listed() string {
	var parts []string
	for _, token := range s.top() {
		parts = append(parts, fmt.Sprintf("%q %.3f", token, s[token]))
	}
	return strings.Join(parts, ", ")
}

// top is the likeliest tokens, in order.
func (s Sample) top() []string {
	tokens := slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return cmp.Or(cmp.Compare(s[b], s[a]), cmp.Compare(a, b))
	})
	return tokens[:min(len(tokens), compared)]
}
