package probe

import (
	"fmt"
	"strings"

	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/loadgen"
)

// explainModels says what the daemon would make of the list, under models: all.
func (f *Finding) explainModels(out *lines) {
	const shownBytes = 1000
	out.add("Models", text.OneLine(strings.Join(f.models.Batch, ", "), shownBytes))
	out.add("Adapters, embedders", text.OneLine(strings.Join(f.models.Others, ", "), shownBytes))
	var unprobed []string
	for _, left := range f.models.Unprobed {
		name := left.Model
		if left.Reason == loadgen.BlindTooMany {
			name = "the rest"
		}
		unprobed = append(unprobed, fmt.Sprintf("%s (%s)", name, left.Reason))
	}
	out.add("Not probed", text.OneLine(strings.Join(unprobed, ", "), shownBytes))
}
