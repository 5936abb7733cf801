package compare

import (
	"fmt"
	"strings"

	"github.com/llmload/llmload/cmd/internal/bench/report"
)

// Headline is the comparison in a few words.
func (c *Comparison) Headline() string {
	switch count := c.Regressions(); {
	case count == 1:
		return "1 regression"
	case count > 1:
		return fmt.Sprintf("%d regressions", count)
	case len(c.Problems) > 0:
		return "the runs cannot be compared"
	}
	return "no regression"
}

func (c *Comparison) columns() []string {
	return []string{"", "Baseline", "Candidate", "Change", report.Percent(c.confidence) + " interval", ""}
}

func (r tableRow) cells() []string {
	return []string{r.Name, r.Baseline, r.Candidate, r.Change, r.Interval, string(r.Finding)}
}

// Text is the comparison for a terminal.
func (c *Comparison) Text() string {
	var text strings.Builder
	for _, section := range c.sections {
		rows := [][]string{c.columns()}
		for _, row := range section.Rows {
			if row.Finding == regression {
				row.Finding = "REGRESSION"
			}
			rows = append(rows, row.cells())
		}
		text.WriteString(report.Printable(section.Title) + "\n" + report.Columns(rows, 1) + "\n")
	}
	for _, warning := range c.Warnings {
		text.WriteString("Warning: " + report.Printable(warning) + "\n")
	}
	for _, problem := range c.Problems {
		text.WriteString("Problem: " + report.Printable(problem) + "\n")
	}
	return text.String() + "Result: " + c.Headline() + "\n"
}

// Markdown is the comparison for a pull request.
func (c *Comparison) Markdown() string {
	var text strings.Builder
	text.WriteString("### llmload compare: " + c.Headline() + "\n")
	for _, warning := range c.Warnings {
		text.WriteString("\n> **Warning:** " + literal(warning) + "\n")
	}
	for _, problem := range c.Problems {
		text.WriteString("\n> **Problem:** " + literal(problem) + "\n")
	}
	for _, section := range c.sections {
		text.WriteString("\n**" + literal(section.Title) + "**\n\n")
		text.WriteString("| " + strings.Join(c.columns(), " | ") + " |\n|---|--:|--:|--:|--:|---|\n")
		for _, row := range section.Rows {
			row.Name = literal(row.Name)
			if row.Finding == regression {
				row.Finding = "**regression**"
			}
			text.WriteString("| " + strings.Join(row.cells(), " | ") + " |\n")
		}
	}
	return text.String()
}

// literal keeps a name or a server's message from becoming markup, a link or a mention. No escape stops
// the last two, so a zero-width space does.
func literal(text string) string {
	var safe strings.Builder
	for _, letter := range report.Printable(text) {
		if strings.ContainsRune("\\`*_[]<>|~&!$#", letter) {
			safe.WriteByte('\\')
		}
		safe.WriteRune(letter)
	}
	unlink := strings.NewReplacer("@", "@&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.", "#", "#&#8203;")
	return unlink.Replace(safe.String())
}
