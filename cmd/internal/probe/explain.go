package probe

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/loadgen"
)

type lines struct {
	strings.Builder
}

// add writes a labelled line, unless it would be empty.
func (l *lines) add(label, text string) {
	if text != "" {
		fmt.Fprintf(l, "%-23s%s\n", label, text)
	}
}

func (f *Finding) String() string {
	var out lines
	out.add("URL", f.URL)
	if out.add("Model", f.flow.Model); f.flow.Model == "" {
		out.add("Model", "unknown")
	}
	f.explainModels(&out)
	out.add("Request ID", f.RequestID)
	if f.evidence.ServerRequestID != f.RequestID {
		out.add("Server's request ID", f.evidence.ServerRequestID)
	}
	f.explainBackend(&out)
	out.add("Result", f.verdict())
	out.add("Cause", f.Message)
	out.add("Refused, so left out", strings.Join(f.refused, ", "))
	for _, remark := range f.Remarks {
		out.add("Remark", remark.Explain())
	}
	for i, verdict := range f.Checks {
		out.add("Check "+f.flow.Checks[i]+" ", string(verdict))
	}

	const shownBytes = 1000
	out.add("Expected", text.OneLine(f.evidence.Expected, shownBytes))
	if f.Status/100 == 2 && f.evidence.Withheld {
		out.add("Reply", "withheld, since the prompt is your own; --web.show-bodies shows it")
	} else if f.Status/100 == 2 {
		out.add("Reply", text.OneLine(f.evidence.Reply, shownBytes))
	}

	out.WriteString("\n")
	out.add("DNS look-up", shown(f.DNS))
	out.add("Connecting", shown(f.Connect))
	out.add("TLS handshake", shown(f.TLS))
	out.add("Headers after", shown(f.Headers))
	out.add("First token (TTFT)", shown(f.TTFT))
	for _, phase := range f.Phases {
		out.add("  of which "+phase.Name, milliseconds(phase.Time))
	}
	if f.FirstAnswer != f.TTFT {
		out.add("First answer token", shown(f.FirstAnswer))
	}
	out.add("Each token (TPOT)", shown(f.TPOT))
	out.add("Total", shown(f.Duration))

	if f.Status != 0 {
		out.WriteString("\n")
		f.explainTokens(&out)
		out.add("Server metrics", f.serverMetrics())
	}
	if advice := f.advice(); advice != "" {
		out.WriteString("\n" + advice + "\n")
	}
	if len(f.survey) > 0 {
		out.WriteString("\nWhat a canary can watch here:\n")
	}
	for _, one := range f.survey {
		out.add(string(one.what), one.verdict)
	}
	return out.String()
}

func (f *Finding) verdict() string {
	switch f.Outcome {
	case loadgen.Success:
		return "success, finish reason " + cmp.Or(f.FinishReason, "not given")
	case loadgen.Failure:
		return "error of class " + string(f.Class)
	default:
		return "incomplete, through no fault of the server's"
	}
}

func (f *Finding) explainBackend(out *lines) {
	out.add("Backend", f.Backend)
	out.add("Prefill worker", f.PrefillWorker)
	if f.Backend != "" && f.target.Discovery == nil {
		out.add("Gateway", "its replies name their backend, so a canary shows each one as a replica")
	}
}

func (f *Finding) explainTokens(out *lines) {
	if f.Outcome != loadgen.Success && f.Outputs == 0 {
		return
	}
	switch {
	case f.PromptTokens < 0:
		out.add("Prompt tokens", fmt.Sprintf("about %d; the server gave no count", f.EstimatedPromptTokens))
	case f.CachedTokens >= 0:
		out.add("Prompt tokens", fmt.Sprintf("%d, of which %d cached", f.PromptTokens, f.CachedTokens))
	default:
		out.add("Prompt tokens", fmt.Sprint(f.PromptTokens))
	}
	if f.CountedByServer {
		out.add("Output tokens", fmt.Sprintf("%d by the server's count, in %d outputs", f.OutputTokens, f.Outputs))
	} else if f.Outputs > 0 {
		out.add("Output tokens", fmt.Sprintf("%d outputs; the server gave no count", f.Outputs))
	}
}

func (f *Finding) serverMetrics() string {
	if f.serverErr != nil {
		return "not found: " + secret.Scrub(f.serverErr.Error())
	}
	text := fmt.Sprintf("found at %s: %s", f.server.URL, f.server.Engine)
	if f.server.State.Mixed {
		return text + ", but a different replica's each time, so of no use"
	}
	if running, known := f.server.Values[catalog.ServerRunning.Name]; known {
		text += fmt.Sprintf(", %g running, %g waiting", running, f.server.Values[catalog.ServerWaiting.Name])
	}
	return text
}

func shown(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return milliseconds(d)
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%9.2f ms", d.Seconds()*1e3) }
