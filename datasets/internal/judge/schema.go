package judge

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/llmload/llmload/internal/text"
)

const (
	schemaURL = "llmload:///schema.json"
	// validationTime bounds a schema whose alternatives recurse, as its cost is exponential in an answer's depth.
	validationTime = 250 * time.Millisecond
	maxFaultBytes  = 1000
)

var errOutOfTime = errors.New("validation ran out of time")

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	// Source is what it was compiled from.
	Source string
	// mu gives answers their turns, so that a costly schema takes one core at most.
	mu        sync.Mutex
	validator *validator
}

// NewSchema compiles source. It follows no reference out of it, to a file or to the network.
func NewSchema(source []byte) (*Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil && strings.Contains(err.Error(), "exceeded max depth") {
		return nil, errTooDeep // The parser's own limit is far above ours.
	}
	if err != nil {
		return nil, fmt.Errorf("it isn't valid JSON: %w", err)
	}
	if err := checkSize(document); err != nil {
		return nil, err
	}
	compiled, err := compile(document)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %q, and nothing outside the schema is loaded: copy that under $defs",
			strings.TrimPrefix(outside.URL, "llmload:///"))
	}
	if err != nil {
		fault := text.OneLine(strings.ReplaceAll(firstFault(err).Error(), schemaURL, ""), maxFaultBytes)
		return nil, fmt.Errorf("it isn't a valid JSON Schema: %s", fault)
	}
	return &Schema{Source: string(source), validator: compiled}, nil
}

// firstFault picks one from the compiler's tree of them, which may take seconds to print.
func firstFault(err error) error {
	invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err)
	if !ok {
		return err
	}
	return firstCause(invalid.Err)
}

func firstCause(err error) error {
	fault, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	for len(fault.Causes) > 0 {
		fault = fault.Causes[0]
	}
	return fault
}

func (s *Schema) judge(value any) Finding {
	switch err := s.validate(value); {
	case err == nil:
		return Right
	case errors.Is(err, errOutOfTime):
		return Unknown
	}
	return Wrong
}

func (s *Schema) validate(value any) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if recover() != nil {
			err = errOutOfTime
		}
	}()
	v := s.validator
	v.deadline = time.Now().Add(validationTime)
	return v.schema.Validate(value)
}

// validator has a deadline, which the library lacks. It is an extension that every subschema calls,
// and that panics when time is up.
type validator struct {
	schema   *jsonschema.Schema
	deadline time.Time
}

func (v *validator) Validate(*jsonschema.ValidatorContext, any) {
	if time.Now().After(v.deadline) {
		panic(errOutOfTime)
	}
}

func compile(document any) (*validator, error) {
	v := new(validator)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL:     "llmload:///deadline",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) { return v, nil },
	})
	err := compiler.AddResource(schemaURL, document)
	if err == nil {
		v.schema, err = compiler.Compile(schemaURL)
	}
	return v, err
}
