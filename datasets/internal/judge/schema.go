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
	maxFaultBytes  = 2000
)

var errOutOfTime = errors.New("validation ran out of time")

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	document any
	limit    time.Duration
	idle     sync.Pool // of *validator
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
	if outside := new(jsonschema.LoadURLError); errors.As(err, &outside) {
		return nil, fmt.Errorf("it refers to %q, and nothing outside the schema is loaded: copy that under $defs", strings.TrimPrefix(outside.URL, "llmload:///"))
	}
	if err != nil {
		faults := text.OneLine(strings.ReplaceAll(err.Error(), schemaURL, ""), maxFaultBytes)
		return nil, fmt.Errorf("it isn't a valid JSON Schema: %s", faults)
	}
	s := &Schema{document: document, limit: validationTime}
	s.idle.Put(compiled)
	return s, nil
}

func (s *Schema) judge(value any) (finding Finding) {
	v, ok := s.idle.Get().(*validator)
	if !ok {
		var err error
		if v, err = compile(s.document); err != nil {
			return Unknown
		}
	}
	defer func() {
		if recover() != nil {
			finding = Unknown
		}
		s.idle.Put(v)
	}()
	v.deadline = time.Now().Add(s.limit)
	if v.schema.Validate(value) != nil {
		return Wrong
	}
	return Right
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
