package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// maxModelBytes bounds a name that a server chose, and that becomes a label.
const maxModelBytes = 512

// FirstModel reads the reply from Endpoints.Models.
func (d *Dialect) FirstModel(listing []byte) (string, error) {
	var found struct {
		Data    []struct{ ID string }
		Models  []struct{ Name string } // Ollama
		ModelID string                  `json:"model_id"` // TGI
	}
	listing = bytes.TrimPrefix(listing, []byte(byteOrderMark))
	var into any = &found
	if bytes.HasPrefix(bytes.TrimSpace(listing), []byte("[")) { // Together lists without an envelope
		into = &found.Data
	}
	if json.Unmarshal(listing, into) != nil {
		return "", fmt.Errorf("the reply is not a list of models: %s", ErrorMessage(listing))
	}
	name := found.ModelID
	if len(found.Data) > 0 {
		name = found.Data[0].ID
	} else if len(found.Models) > 0 {
		name = found.Models[0].Name
	}
	switch {
	case name == "":
		return "", fmt.Errorf("the server lists no model: %s", ErrorMessage(listing))
	case len(name) > maxModelBytes || strings.ContainsFunc(name, unicode.IsControl):
		return "", errors.New("the first model's name is too long, or holds control characters")
	}
	return name, nil
}
