package loadgen

import (
	"net/http"

	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// ownTrouble is the class of what is llmload's own doing, and so Incomplete.
const ownTrouble = Class(transport.Own)

var classOfFault = map[wire.Fault]Class{
	wire.StreamError: ClassStreamError,
	wire.Truncated:   ClassTruncated,
	wire.Empty:       ClassEmpty,
	wire.Malformed:   ClassMalformed,
	wire.TooLarge:    ClassTooLarge,
	wire.Account:     ClassAuth,
	wire.Starved:     ownTrouble,
}

func classOfStatus(status int, body []byte) Class {
	switch {
	case status >= http.StatusInternalServerError:
		return ClassServerError
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && wire.CouldNotCheckKey(body):
		return ClassServerError
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden:
		return ClassAuth
	case wire.BlamesAccount(body):
		return ClassAuth
	case status == http.StatusTooManyRequests:
		return ClassRateLimited
	}
	return ClassClientError
}
