package fingerprint

import (
	"hash/crc32"
	"maps"
	"slices"
)

// Marks put a reply and the reference into a few numbers, which a time series database can keep and compare.
type Marks struct {
	// Latest is the mark of the reply, which was to the prompt at that place in Prompts.
	Prompt int
	Latest float64
	// Reference has the reference's mark for each prompt.
	Reference [len(Prompts)]float64
	// Limit is how far apart two marks of one model may be.
	Limit float64
}

// Marks is nil while the reference is being learnt, and for a reply that lacks the token to compare.
func (j *Judge) Marks(prompt int, positions []map[string]float64) *Marks {
	reference := j.Reference()
	if reference == nil || reference.Prompts[prompt].Position >= len(positions) {
		return nil
	}
	marks := &Marks{
		Prompt: prompt,
		Latest: Sample(positions[reference.Prompts[prompt].Position]).mark(),
		Limit:  reference.limit(),
	}
	for i, entry := range reference.Prompts {
		marks.Reference[i] = entry.Logprobs.mark()
	}
	return marks
}

// mark is a random projection of the top tokens, scaled so that two marks differ by about their samples' distance.
// Each token counts by its lead over the last, so noise that swaps the last for another moves nothing.
// Prometheus holds marks from earlier versions, so the formula must not change.
func (s Sample) mark() float64 {
	sorted := slices.Sorted(maps.Values(s))
	if len(sorted) == 0 {
		return 0
	}
	last := max(sorted[max(0, len(sorted)-compared)], floor)
	mark := max(sorted[len(sorted)-1], floor) / 2
	for _, token := range slices.Sorted(maps.Keys(s)) {
		weight := float64(crc32.ChecksumIEEE([]byte(token)))/(1<<32) - 0.5
		mark += weight * max(s[token]-last, 0)
	}
	return mark
}
