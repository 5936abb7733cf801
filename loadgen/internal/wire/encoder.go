package wire

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/learn"
)

// object is a JSON object whose shape is the user's to choose.
type object = map[string]any

// Options shape every request of a profile to a target.
type Options struct {
	Stream, IgnoreEOS bool
	// Greedy asks for the likeliest token, at which no server scales its log-probabilities.
	Greedy bool
	// Probe says that a temperature of 0 only steadies the answers, so that the request can do without it.
	Probe bool
	// MaxTokensField names the cap in the chat and completions dialects. If it is empty, either name will do.
	MaxTokensField string
	// ExtraBody is merged into the body. A null removes a key that the dialect would have sent.
	ExtraBody map[string]any
}

// An Encoder writes request bodies. It is safe for concurrent use.
type Encoder struct {
	dialect *Dialect
	capKey  string
	// fixed and parameters are members of the body and of its parameter object, without braces.
	fixed, parameters []byte
	// optional are the extras that every request has, and that fixed and parameters leave out.
	optional learn.Extras
	// seeded says that the user has chosen a seed.
	seeded bool
	// mayAskWorkers is false for an API that has no nvext, or if the user has set that.
	mayAskWorkers bool
}

// NewEncoder encodes, once, all that doesn't change between requests.
func (d *Dialect) NewEncoder(options Options) (*Encoder, error) {
	if err := d.checkExtraBody(options.ExtraBody); err != nil {
		return nil, err
	}
	e := &Encoder{dialect: d, capKey: d.capKey}
	if d == &chat || d == &completions {
		e.capKey = cmp.Or(options.MaxTokensField, d.capKey)
		_, ownNvext := options.ExtraBody["nvext"]
		e.mayAskWorkers = !ownNvext
		if options.MaxTokensField == "" {
			e.optional |= learn.OldCapField
		}
	}
	body := d.fixed(options.Stream)
	if options.IgnoreEOS && d.Generates() {
		if !d.canIgnoreEOS {
			return nil, fmt.Errorf("the %s API has no ignore_eos: turn it off for this target", d.name)
		}
		merge(body, d.asParameters(object{"ignore_eos": true}))
	}
	if options.Greedy && d.asks.logprobs != nil {
		merge(body, d.asParameters(object{"temperature": 0}))
	}
	merge(body, options.ExtraBody)

	parameters := body
	if d.parametersKey != "" {
		nested, _ := body[d.parametersKey].(object)
		parameters = maps.Clone(nested) // which may be the user's
		delete(body, d.parametersKey)
	}
	e.takeOutExtras(body, parameters, options)

	var err error
	if d.parametersKey != "" && len(parameters) > 0 {
		e.parameters, err = encodeMembers(parameters)
	}
	if err == nil {
		e.fixed, err = encodeMembers(body)
	}
	if err != nil {
		return nil, fmt.Errorf("extra_body can't be written as JSON: %w", err)
	}
	return e, nil
}

// ForDynamo returns an encoder whose requests also ask for the workers' ids and timings.
func (e *Encoder) ForDynamo() *Encoder {
	asking := *e
	if e.mayAskWorkers {
		asking.optional |= learn.WorkerReport
	}
	return &asking
}

// takeOutExtras leaves only what the user asked for by name, and what no request can do without.
func (e *Encoder) takeOutExtras(body, parameters object, options Options) {
	if _, named := options.ExtraBody["stream_options"]; !named && body["stream_options"] != nil {
		delete(body, "stream_options")
		e.optional |= learn.StreamUsage
	}
	if options.Probe && fmt.Sprint(parameters["temperature"]) == "0" {
		delete(parameters, "temperature")
		e.optional |= learn.Temperature
	}
	_, e.seeded = parameters["seed"]
}

func (d *Dialect) asParameters(members object) object {
	if d.parametersKey == "" {
		return members
	}
	return object{d.parametersKey: members}
}

func (d *Dialect) checkExtraBody(extra object) error {
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		if advice := d.whyReserved(key, extra[key]); advice != "" {
			return fmt.Errorf("extra_body can't set %q: %s", key, advice)
		}
	}
	if value, ok := extra[d.parametersKey]; ok && d.parametersKey != "" {
		parameters, ok := value.(object)
		if !ok {
			return fmt.Errorf("extra_body can't set %q to anything but a mapping", d.parametersKey)
		}
		for _, key := range []string{d.capKey, "n"} {
			if value, ok := parameters[key]; ok && d.whyReserved(key, value) != "" {
				return fmt.Errorf("extra_body can't set %q: %s", d.parametersKey+"."+key, d.whyReserved(key, value))
			}
		}
	}
	return nil
}

// whyReserved is empty unless the key would make the measurements or the budget wrong.
func (d *Dialect) whyReserved(key string, value any) string {
	switch key {
	case "":
	case "stream":
		return "use request.stream"
	case "model":
		return "use the target's model"
	case "messages", d.promptKey, d.systemKey:
		return "the prompt comes from the dataset"
	case "max_tokens", "max_completion_tokens", d.capKey:
		return "use dataset.output_tokens, and the target's max_tokens_field"
	case "n":
		if fmt.Sprint(value) != "1" {
			return "the timings of several choices in one reply can't be told apart"
		}
	case "echo", "background":
		if value == true {
			return "the reply would not be the model's output alone"
		}
	}
	return ""
}

// merge changes only maps that the dialect made, never those in extra.
func merge(body, extra object) {
	for key, value := range extra {
		ours, sent := body[key]
		ourObject, oursNests := ours.(object)
		theirObject, theirsNests := value.(object)
		switch {
		case oursNests && theirsNests:
			merge(ourObject, theirObject)
		case sent && value == nil:
			delete(body, key)
		default:
			body[key] = value
		}
	}
}

func encodeMembers(o object) ([]byte, error) {
	encoded, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	return encoded[1 : len(encoded)-1], nil
}

// Append adds one request's body to dst. A prompt with no cap leaves that to the server.
func (e *Encoder) Append(dst []byte, model string, prompt *datasets.Prompt, without learn.Extras) []byte {
	d, w, messages := e.dialect, &jx.Writer{Buf: dst}, prompt.Messages
	extras := e.Extras(prompt) &^ without
	w.ObjStart()
	if d.sendsModel {
		writeKey(w, "model")
		writeString(w, model)
	}
	if d.systemKey != "" && slices.ContainsFunc(messages, isSystem) {
		writeKey(w, d.systemKey)
		writeJoined(w, slices.DeleteFunc(slices.Clone(messages), func(m datasets.Message) bool { return !isSystem(m) }))
		messages = slices.DeleteFunc(slices.Clone(messages), isSystem)
	}
	writeKey(w, d.promptKey)
	if extras.Has(learn.CacheControl) {
		writeCachedTurns(w, messages)
	} else {
		d.writePrompt(w, messages)
	}
	writeMembers(w, e.fixed)
	if extras.Has(learn.StreamUsage) {
		writeMembers(w, []byte(`"stream_options":{"include_usage":true}`))
	}
	if extras.Has(learn.WorkerReport) {
		writeMembers(w, []byte(askWorkers))
	}
	if d.parametersKey != "" {
		writeKey(w, d.parametersKey)
		w.ObjStart()
		writeMembers(w, e.parameters)
	}
	e.writeParameters(w, prompt, extras, without)
	if d.parametersKey != "" {
		w.ObjEnd()
	}
	d.asks.write(w, prompt, without)
	w.ObjEnd()
	return w.Buf
}

func (e *Encoder) writeParameters(w *jx.Writer, prompt *datasets.Prompt, extras, without learn.Extras) {
	if extras.Has(learn.Temperature) {
		writeMembers(w, []byte(`"temperature":0`))
	}
	if extras.Has(learn.Seed) {
		writeKey(w, "seed")
		w.Int(prompt.Seed)
	}
	capKey := e.capKey
	if without.Has(learn.OldCapField) {
		capKey = "max_completion_tokens"
	}
	if e.dialect.Generates() && prompt.MaxTokens > 0 {
		writeKey(w, capKey)
		w.Int(prompt.MaxTokens)
	}
}

// Extras are those that a request with this prompt would have. The caller leaves out a SmallCap, by raising the cap.
func (e *Encoder) Extras(prompt *datasets.Prompt) learn.Extras {
	extras := e.optional
	add := func(extra learn.Extras, applies bool) {
		if applies {
			extras |= extra
		}
	}
	add(learn.SmallCap, prompt.LargerCap > 0 && e.dialect.Generates())
	add(learn.Seed, prompt.Seed != 0 && e.dialect.asks.seed && !e.seeded)
	add(learn.Logprobs, prompt.Logprobs)
	add(learn.ManyAlternatives, prompt.Logprobs && e.dialect.asks.alternatives > fewAlternatives)
	add(learn.Tools, prompt.Topic == datasets.TopicToolCall)
	add(learn.Schema, prompt.Topic == datasets.TopicJSONSchema)
	add(learn.CacheControl, prompt.Session != "" && e.dialect == &anthropic)
	return extras
}

func isSystem(m datasets.Message) bool { return m.Role == "system" || m.Role == "developer" }

// separate writes a comma, unless an object or array has just begun.
func separate(w *jx.Writer) {
	if last := w.Buf[len(w.Buf)-1]; last != '{' && last != '[' {
		w.Comma()
	}
}

func writeKey(w *jx.Writer, key string) {
	separate(w)
	w.FieldStart(key)
}

func writeMembers(w *jx.Writer, members []byte) {
	if len(members) > 0 {
		separate(w)
		w.Raw(members)
	}
}

// writeString mends invalid UTF-8, for which a server would refuse the request and be blamed.
func writeString(w *jx.Writer, text string) { w.Str(strings.ToValidUTF8(text, "\uFFFD")) }

// writeJoined writes the messages as one string, for an API that has no roles.
func writeJoined(w *jx.Writer, messages []datasets.Message) {
	if len(messages) == 1 {
		writeString(w, messages[0].Text)
		return
	}
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i] = m.Text
	}
	writeString(w, strings.Join(texts, "\n\n"))
}

// writeTurns writes an array of roles and contents. writeParts writes the content of a message with images.
func writeTurns(w *jx.Writer, messages []datasets.Message, writeParts func(*jx.Writer, datasets.Message)) {
	w.ArrStart()
	for _, m := range messages {
		separate(w)
		w.RawStr(`{"role":`)
		writeString(w, m.Role)
		writeKey(w, "content")
		if len(m.Images) == 0 {
			writeString(w, m.Text)
		} else {
			writeParts(w, m)
		}
		w.ObjEnd()
	}
	w.ArrEnd()
}

// writeTextPart opens an array of parts. The text goes first so that its nonce defeats prefix caches.
func writeTextPart(w *jx.Writer, partType, text string) {
	w.RawStr(`[{"type":"` + partType + `","text":`)
	writeString(w, text)
	w.ObjEnd()
}

func writeDataURL(w *jx.Writer, image datasets.Image) {
	writeString(w, "data:"+image.MediaType+";base64,")
	w.Buf = base64.StdEncoding.AppendEncode(w.Buf[:len(w.Buf)-1], image.Data) // over the closing quote
	w.RawStr(`"`)
}
