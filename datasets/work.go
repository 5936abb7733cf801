package datasets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets/internal/corpus"
)

// Work lists what the dataset asks of a server, in the same words however the config spells it. A file counts by its
// rows, and not by its path. Baselines are named by this text, so a new key must add nothing at its default.
func (d *Dataset) Work() []string {
	c := d.config
	work := []string{
		"type " + c.Type,
		"prompt_tokens " + c.PromptTokens.work(),
		"output_tokens " + c.OutputTokens.work(),
		fmt.Sprint("unique_prefix ", c.UniquePrefix),
	}
	if d.digest != "" {
		work = append(work, "file "+d.digest)
	}
	if d.capGiven && slices.ContainsFunc(d.rows, func(row corpus.Row) bool { return row.Cap > 0 }) {
		work = append(work, "output_tokens bounds the rows")
	}
	if prefix := c.SharedPrefix; prefix != nil {
		work = append(work, fmt.Sprintf("shared_prefix %d %d", prefix.Groups, prefix.Tokens))
	}
	if c.Turns > 1 {
		work = append(work, fmt.Sprint("turns ", c.Turns))
	}
	if images := c.Images; images != nil {
		work = append(work, fmt.Sprintf("images %d %d %d", images.Count, images.Width, images.Height))
	}
	if len(c.Questions) > 0 {
		work = append(work, "questions "+strings.Join(slices.Sorted(slices.Values(c.Questions)), " "))
	}
	return work
}

func (l Length) work() string {
	if l.distribution() == fixed {
		return fmt.Sprint(l.Mean)
	}
	return fmt.Sprintf("%s %v %v %d %d", l.distribution(), l.Mean, l.StdDev, max(l.Min, 1), l.Max)
}
