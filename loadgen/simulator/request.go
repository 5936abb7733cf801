package simulator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const (
	maxBodyBytes = 32 << 20
	imageTokens  = 256
)

// request holds the fields that the simulator heeds. Like vLLM, it ignores any others.
type request struct {
	Model    string `json:"model"`
	Prompt   string `json:"prompt"`
	Messages []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
	MaxTokens           *int `json:"max_tokens"`
	MaxCompletionTokens *int `json:"max_completion_tokens"`
	Stream              bool `json:"stream"`
	StreamOptions       *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools []struct {
		Function struct{ Name string } `json:"function"`
	} `json:"tools"`
	ResponseFormat struct{ Type string } `json:"response_format"`
	TopLogprobs    int                   `json:"top_logprobs"`
	IgnoreEOS      bool                  `json:"ignore_eos"`
	CacheSalt      string                `json:"cache_salt"`

	// rendered is the prompt after the chat template, and question its last message.
	rendered, question     string
	promptTokens, maxReply int
}

// content is a message's text, which comes as a string or as a list of parts.
type content struct {
	text   string
	images int
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Text)
		if part.Type == "image_url" {
			c.images++
		}
	}
	c.text = text.String()
	return nil
}

// refusal is an answer other than 200.
type refusal struct {
	status  int
	message string
}

func badRequest(format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func (r refusal) body() string {
	kind := strings.ReplaceAll(strings.TrimSuffix(http.StatusText(r.status), "Error"), " ", "") + "Error"
	return fmt.Sprintf(`{"error":{"message":%s,"type":"%s","param":null,"code":%d}}`,
		appendQuoted(nil, r.message), kind, r.status)
}

func (r refusal) write(w http.ResponseWriter) {
	writeJSON(w, r.status, json.RawMessage(r.body()))
}

func (s *Server) readRequest(w http.ResponseWriter, r *http.Request, api *api) (*request, *refusal) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		message := fmt.Sprintf("The body is over %d MiB.", maxBodyBytes>>20)
		return nil, &refusal{http.StatusRequestEntityTooLarge, message}
	}
	var req request
	if err == nil {
		err = json.Unmarshal(body, &req)
	}
	if err != nil {
		return nil, badRequest("The body is not a valid request: %v.", err)
	}
	req.Model = cmp.Or(req.Model, s.config.Models[0])
	if !slices.Contains(s.config.Models, req.Model) {
		return nil, &refusal{http.StatusNotFound, fmt.Sprintf("The model `%s` does not exist.", req.Model)}
	}
	if req.StreamOptions != nil && !req.Stream {
		return nil, badRequest("stream_options needs stream to be true.")
	}
	if refused := req.render(api); refused != nil {
		return nil, refused
	}
	return &req, req.fit(s.config.MaxContext, api)
}

func (r *request) render(api *api) *refusal {
	if !api.chat {
		if r.Prompt == "" {
			return badRequest("A prompt is required.")
		}
		r.rendered, r.question, r.promptTokens = r.Prompt, r.Prompt, countTokens(r.Prompt)
		return nil
	}
	if len(r.Messages) == 0 {
		return badRequest("At least one message is required.")
	}
	parts := make([]string, 0, 4*len(r.Messages)+1)
	for _, message := range r.Messages {
		parts = append(parts, message.Role, "\n", message.Content.text, "\n")
		r.question = message.Content.text
		r.promptTokens += imageTokens * message.Content.images
	}
	r.rendered = strings.Join(append(parts, "assistant\n"), "")
	r.promptTokens += countTokens(r.rendered)
	return nil
}

// fit settles the cap on the reply.
func (r *request) fit(maxContext int, api *api) *refusal {
	room := maxContext - r.promptTokens
	r.maxReply = min(api.defaultMaxTokens, max(room, 1))
	if asked := cmp.Or(r.MaxCompletionTokens, r.MaxTokens); asked != nil {
		r.maxReply = *asked
	}
	switch {
	case r.maxReply < 1:
		return badRequest("max_tokens must be at least 1, not %d.", r.maxReply)
	case r.maxReply > room:
		return badRequest("This model's maximum context length is %d tokens, "+
			"but the request has %d input tokens and asks for %d more.", maxContext, r.promptTokens, r.maxReply)
	}
	return nil
}
