package fingerprint

import (
	"encoding/json"
	"errors"
	"fmt"
)

// latestVersion is that of the reference file. One with no position but the first is written as firstTokenVersion.
const latestVersion, firstTokenVersion = 2, 1

// Reference is what a model gave when it was approved.
type Reference struct {
	Version int `json:"version"`
	// Model is for people. API must be the target's, since a chat template is a part of the fingerprint.
	Model string `json:"model"`
	API   string `json:"api"`
	// Noise is the usual distance between two samples.
	Noise   float64 `json:"noise"`
	Prompts []Entry `json:"prompts"`
}

// Entry is one prompt's sample.
type Entry struct {
	Prompt string `json:"prompt"`
	// Position is that of the token in the reply, from 0.
	Position int    `json:"position,omitempty"`
	Logprobs Sample `json:"logprobs"`
}

// Parse reads a reference file.
func Parse(text []byte) (*Reference, error) {
	const remake = "make one with llmload fingerprint"
	var r Reference
	err := json.Unmarshal(text, &r)
	switch {
	case r.Version > latestVersion:
		return nil, fmt.Errorf("it has version %d, and this llmload reads up to %d: upgrade llmload",
			r.Version, latestVersion)
	case err != nil:
		return nil, fmt.Errorf("it isn't a fingerprint (%w): %s", err, remake)
	case r.Version < 1 || len(r.Prompts) != len(Prompts) || r.Noise < 0:
		return nil, errors.New("it lacks its version or some of its prompts, or its noise is negative: " + remake)
	}
	for i, entry := range r.Prompts {
		if entry.Prompt != Prompts[i] || len(entry.Logprobs) == 0 || entry.Position < 0 {
			return nil, fmt.Errorf("its prompt %d has been changed, or has no logprobs: %s", i+1, remake)
		}
	}
	return &r, nil
}

// limit is how far a sample of the same model may be from the reference.
func (r *Reference) limit() float64 {
	if r.Noise < repeating {
		return idleLimit
	}
	return max(leastLimit, noiseFactor*r.Noise)
}
