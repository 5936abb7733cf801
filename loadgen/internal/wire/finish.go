package wire

import (
	"slices"
	"strings"
)

// A Finish is what a finish reason means, whichever maker's word it is.
type Finish uint8

// The meanings. NoFinish is that of a reply which gave no reason.
const (
	NoFinish Finish = iota
	Stopped
	Capped
	Filtered
	GaveUp
	UnknownFinish
)

// finishes has the makers' reasons, in lower case and with _ between words.
var finishes = map[Finish][]string{
	Stopped: {
		"stop", "tool_calls", "function_call", "completed", // OpenAI
		"end_turn", "stop_sequence", "tool_use", "pause_turn", // Anthropic
		"eos", "eos_token", // Together, TGI, watsonx
		"complete", "tool_call", // Cohere
		"finish", "stop_criteria_met", // Bedrock
	},
	Capped: {
		"length", "max_output_tokens", "max_tokens", // OpenAI, Anthropic, Gemini
		"model_length", "model_context_window_exceeded", "token_limit", // Mistral, Anthropic, watsonx
	},
	Filtered: {
		"content_filter", "refusal", "sensitive", "error_toxic", // OpenAI, Anthropic, Z.ai, Cohere
		"content_filtered", "guardrail_intervened", // Bedrock
		"safety", "recitation", "language", "blocklist", "prohibited_content", "spii", "image_safety", // Gemini
	},
	GaveUp: {
		"repetition", "not_finished", "time_limit", // vLLM, TensorRT-LLM, watsonx
		"unexpected_tool_call", "too_many_tool_calls", // Gemini
	},
}

// givingUp marks the many spellings of a failure: abort, network_error, insufficient_system_resource.
var givingUp = []string{
	"abort", "cancel", "error", "fail", "insufficient",
	"interrupt", "malformed", "overload", "timeout", "timed_out",
}

func meaningOf(reason string) Finish {
	reason = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(reason), "-", "_"), " ", "_")
	for meaning, reasons := range finishes {
		if slices.Contains(reasons, reason) {
			return meaning
		}
	}
	if slices.ContainsFunc(givingUp, func(stem string) bool { return strings.Contains(reason, stem) }) {
		return GaveUp
	}
	return UnknownFinish
}

// finish takes a finish reason. Once a server has given up, no later reason undoes that.
func (p *parser) finish(reason []byte) {
	reason = reason[:min(len(reason), maxReasonBytes)]
	if len(reason) == 0 || string(reason) == "null" {
		return
	}
	p.finishes = true
	if string(reason) != p.finishReason && p.meaning != GaveUp {
		p.finishReason = string(reason)
		p.meaning = meaningOf(p.finishReason)
	}
}

// finishUpstream takes the reason that a gateway's provider gave, which the gateway may call "stop".
func (p *parser) finishUpstream(reason []byte) {
	if len(reason) > 0 && meaningOf(string(reason)) == GaveUp {
		p.finish(reason)
	}
}
