package judge

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// JSON passes an answer that is one JSON value and nothing else, and that fits schema if there is one.
func JSON(schema *Schema) Method {
	return func(answer, _ string) Finding {
		decoder := json.NewDecoder(strings.NewReader(answer))
		var value any
		err := decoder.Decode(&value)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return Lacking
		case err != nil, strings.TrimSpace(answer[decoder.InputOffset():]) != "":
			return Wrong
		case schema == nil:
			return Right
		default:
			return schema.judge(value)
		}
	}
}

// JSONFault says the first thing that is wrong with an answer that JSON does not pass.
func JSONFault(answer string, schema *Schema) string {
	var value any
	err := json.Unmarshal([]byte(answer), &value)
	if err == nil && schema != nil {
		err = firstCause(schema.validate(value))
	}
	if err == nil {
		return ""
	}
	return err.Error()
}
