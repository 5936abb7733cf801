package loadgen

import (
	"context"
	"time"

	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// question is what reading and judging a reply need to know of its request.
type question struct {
	sequence int
	delay    time.Duration
	model    string
	// expected says how the reply is to be read.
	expected        wire.Asked
	estimatedTokens int
	// bindingCap is the number of tokens that the reply has to reach, or 0 if it is free to stop.
	bindingCap int
	// wantsLogprobs is false if they had to be left out, and without names what the server has refused before.
	wantsLogprobs bool
	without       []string
	warmingUp     bool
	tariff        tariff
	// keyHint is added to the message of a 401.
	keyHint string
}

// send returns when the reply's headers have come, or the request has failed.
func send(ctx context.Context, via route, request transport.Request, watchdog *transport.Watchdog) *transport.Call {
	request.Reuse, request.Watchdog = &via.replica.reuse, watchdog
	return via.recipe.target.client.Send(ctx, request)
}
