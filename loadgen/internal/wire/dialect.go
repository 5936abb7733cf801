// Package wire speaks the APIs of inference servers: it writes a request's body, and judges the
// bytes of a reply. It does no I/O and reads no clock.
package wire

import (
	"net/http"

	"github.com/go-faster/jx"

	"github.com/llmload/llmload/datasets"
)

// A Dialect is one API. Each is declared in a file of its own, and listed in dialects.
type Dialect struct {
	name string

	// path follows the version (/v1) if versioned, else the server's base.
	// unaryPath is set if a request that isn't streamed goes elsewhere.
	path, unaryPath string
	versioned       bool
	// modelsPath is like path, for the listing of models.
	modelsPath string
	// locate stands for all of those in an API that lists no models.
	// It is given the typed path, and the target's model.
	locate    func(typed, model string) (base, streamed, unary, name string)
	keyHeader string
	headers   map[string]string

	// promptKey names the value that writePrompt writes. systemKey is set if system messages go apart.
	promptKey, systemKey string
	writePrompt          func(w *jx.Writer, messages []datasets.Message)
	// capKey holds the cap on output tokens, inside the object parametersKey if that is set.
	capKey, parametersKey string
	// fixed gives the part of the body that is the same in every request.
	fixed                            func(stream bool) object
	sendsModel, images, canIgnoreEOS bool
	asks                             asks

	framing framing
	// unseparated objects have no line breaks between them. endsWithBody says that a clean end is the only end mark.
	unseparated, endsWithBody bool
	// parse reads one event of a stream, or a whole reply.
	parse func(p *parser)
}

func dialects() []*Dialect {
	return []*Dialect{
		&chat, &completions, &responses, &embeddings, &anthropic, &sglang, &tgi, &ollama, &triton, &jetstream,
	}
}

// Lookup finds the dialect that a target's api names.
func Lookup(api string) (*Dialect, bool) {
	for _, d := range dialects() {
		if d.name == api {
			return d, true
		}
	}
	return nil, false
}

// Names lists what Lookup knows.
func Names() []string {
	var names []string
	for _, d := range dialects() {
		names = append(names, d.name)
	}
	return names
}

// CanStream reports whether a reply can come piece by piece.
func (d *Dialect) CanStream() bool { return d.framing != wholeBody }

// CanSendImages reports whether a message's images reach the server.
func (d *Dialect) CanSendImages() bool { return d.images }

// CanPinRank reports whether a data-parallel server heeds the header that names a rank.
func (d *Dialect) CanPinRank() bool { return d == &chat || d == &completions }

// Generates reports whether a reply holds text.
func (d *Dialect) Generates() bool { return d.capKey != "" }

// Headers returns a new copy of the headers that every request needs.
func (d *Dialect) Headers(stream bool) http.Header {
	accept := "application/json"
	switch {
	case stream && d.framing == serverSentEvents:
		accept = "text/event-stream"
	case stream && d.framing == jsonLines:
		accept = "application/x-ndjson"
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {accept}}
	for name, value := range d.headers {
		header.Set(name, value)
	}
	return header
}
