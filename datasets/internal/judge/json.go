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
