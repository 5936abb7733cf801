package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// A Listing is the reply from Endpoints.Models or Endpoints.Loaded.
type Listing struct {
	// Names are in the server's order, and as it wrote them.
	Names []string
	// Ollama says that the listing is surely Ollama's, and Tagged that it may be: each name has a tag.
	Ollama, Tagged bool
	// Router says that it is llama.cpp's router, which tells of each model's state. Loaded are then those in memory.
	Router bool
	Loaded []string
	// Dynamo says that it looks like the list of Dynamo's frontend.
	Dynamo bool
}

// ReadListing reads a list of models, which may be empty.
func ReadListing(body []byte) (Listing, error) {
	var found struct {
		Data []struct {
			ID     string
			Owner  string `json:"owned_by"`
			Status json.RawMessage
			Window json.RawMessage `json:"context_window"`
		}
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
	add := func(name string) {
		listing.Names, listing.Tagged = append(listing.Names, name), listing.Tagged && strings.Contains(name, ":")
	}
	switch {
	case len(found.Data) > 0: // llama.cpp gives both lists
		for _, model := range found.Data {
			add(model.ID)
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
			add(model.Name)
		}
	case found.ModelID != "":
		add(found.ModelID)
	}
	return listing, nil
}
