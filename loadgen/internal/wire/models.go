package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// A Listing is the reply from Endpoints.Models or Endpoints.Loaded.
type Listing struct {
	// Names are in the server's order, and as it wrote them. Models has the rest of what it says of each.
	Names  []string
	Models []Model
	// Ollama says that the listing is surely Ollama's, and Tagged that it may be: each name has a tag.
	Ollama, Tagged bool
	// Router says that it is llama.cpp's router, which tells of each model's state. Loaded are then those in memory.
	Router bool
	Loaded []string
	// Dynamo says that it looks like the list of Dynamo's frontend.
	Dynamo bool
}

// A Model is one entry of a Listing. What the server does not say is zero.
type Model struct {
	Name string
	// Parent is set for a LoRA adapter.
	Parent string
	Kind   Kind
	// Context is the most tokens that it takes.
	Context int
	// Crashed says that a router had loaded it, or tried to, and that its process has failed.
	Crashed bool
}

// listEntry keeps raw the values whose type differs between servers.
type listEntry struct {
	ID                         string
	Owner                      string `json:"owned_by"`
	Status, Parent, Mode, Type json.RawMessage
	Window                     json.RawMessage `json:"context_window"`
	MaxLength                  json.RawMessage `json:"max_model_len"`
	MaxInput                   json.RawMessage `json:"max_input_tokens"`
}

func (e listEntry) model() Model {
	model := Model{
		Name:    e.ID,
		Kind:    cmp.Or(kindsByWord[orZero[string](e.Mode)], kindsByWord[orZero[string](e.Type)], kindByName(e.ID)),
		Context: cmp.Or(orZero[int](e.MaxLength), orZero[int](e.MaxInput), orZero[int](e.Window)),
		Crashed: orZero[bool](member(e.Status, "failed")),
	}
	if parent := orZero[string](e.Parent); parent != "" && parent != e.ID {
		model.Parent, model.Kind = parent, 0 // its name is anyone's choice, and says nothing
	}
	return model
}

// orZero gives the zero value for JSON that is absent, or of another type.
func orZero[T string | int | bool](raw []byte) (value T) {
	_ = json.Unmarshal(raw, &value)
	return value
}

// ReadListing reads a list of models, which may be empty.
func ReadListing(body []byte) (Listing, error) {
	var found struct {
		Data    []listEntry
		Models  []struct{ Name string } // Ollama
		ModelID string                  `json:"model_id"` // TGI
	}
	body = bytes.TrimPrefix(body, []byte(byteOrderMark))
	var into any = &found
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) { // Together lists without an envelope
		into = &found.Data
	}
	if json.Unmarshal(body, into) != nil {
		return Listing{}, fmt.Errorf("the reply is not a list of models: %s", ErrorMessage(body))
	}
	listing := Listing{Tagged: true}
	add := func(entry listEntry) {
		listing.Names = append(listing.Names, entry.ID)
		listing.Models = append(listing.Models, entry.model())
		listing.Tagged = listing.Tagged && strings.Contains(entry.ID, ":")
	}
	switch {
	case len(found.Data) > 0: // llama.cpp gives both lists
		for _, model := range found.Data {
			add(model)
			listing.Ollama = listing.Ollama || model.Owner == "library"
			listing.Dynamo = listing.Dynamo || model.Owner == "nvidia" && model.Window != nil
			state := string(member(model.Status, "value"))
			listing.Router = listing.Router || state != ""
			if state == `"loaded"` {
				listing.Loaded = append(listing.Loaded, model.ID)
			}
		}
	case found.Models != nil:
		listing.Ollama = true
		for _, model := range found.Models {
			add(listEntry{ID: model.Name})
		}
	case found.ModelID != "":
		add(listEntry{ID: found.ModelID})
	}
	return listing, nil
}
