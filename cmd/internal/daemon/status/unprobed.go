package status

import (
	"strings"

	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/loadgen"
)

// judgeUnprobed tells of the models that get no requests, the worst reason first.
func judgeUnprobed(models []loadgen.Unprobed, probed verdict) (findings []finding) {
	const shownBytes = 200
	// A remark must not turn green a target that has shown nothing.
	remark := max(remarked, probed.health())
	names := make(map[loadgen.Blindness][]string)
	for _, model := range models {
		names[model.Reason] = append(names[model.Reason], model.Model)
	}
	note := func(reason loadgen.Blindness, h health, words string) {
		if len(names[reason]) > 0 {
			findings = append(findings, said(h, words+text.OneLine(strings.Join(names[reason], ", "), shownBytes)))
		}
	}
	note(loadgen.BlindGone, wentBlind, "The server no longer lists ")
	note(loadgen.BlindTooMany, wentBlind, "There are too many models to probe them all; narrow them with model_regex")
	note(loadgen.BlindNotLoaded, remark, "Not probed while they are not loaded: ")
	note(loadgen.BlindOtherKind, remark, "Not probed, since they answer none of the profiles: ")
	return findings
}
