package judge

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

const (
	// maxPatternSteps bounds the work of compiling. A step is a byte, or an instruction once repeats are written out.
	maxPatternSteps = 200_000
	// To ignore case in a range, the parser looks at each of its characters: up to all that have a case.
	foldedRangeSteps = 4000
	// A class such as \pL is hundreds of ranges, which the parser sorts, and each repeat may copy.
	unicodeClassSteps, rangesInAStep = 100, 32
)

var (
	ignoresCase = regexp.MustCompile(`\(\?[msU]*i`)
	wideRange   = regexp.MustCompile(`-(?:\\x\{|[^[:ascii:]])`)

	errCostlyPatterns = fmt.Errorf("compiling would take more than the limit of %d steps: "+
		"use fewer patterns, smaller counts in {n,m}, or fewer classes beyond ASCII", maxPatternSteps)
)

// NewPattern compiles an RE2 expression, unless that would take long.
func NewPattern(pattern string) (*regexp.Regexp, error) {
	if err := new(patternBudget).spend(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(pattern)
}

// patternBudget counts the steps of patterns that are compiled together.
type patternBudget struct{ steps int }

// spend leaves a fault in the syntax to the compiler.
func (b *patternBudget) spend(pattern string) error {
	b.steps += len(pattern) + unicodeClassSteps*strings.Count(strings.ToLower(pattern), `\p`)
	if ignoresCase.MatchString(pattern) {
		b.steps += foldedRangeSteps * len(wideRange.FindAllStringIndex(pattern, -1))
	}
	if b.steps > maxPatternSteps {
		return errCostlyPatterns
	}
	if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
		b.steps += instructions(parsed)
	}
	if b.steps > maxPatternSteps {
		return errCostlyPatterns
	}
	return nil
}

func instructions(expression *syntax.Regexp) int {
	count := 1 + len(expression.Rune)/2/rangesInAStep
	if expression.Op == syntax.OpLiteral {
		count = len(expression.Rune)
	}
	for _, part := range expression.Sub {
		count += instructions(part) * max(1, expression.Min, expression.Max)
	}
	return count
}
