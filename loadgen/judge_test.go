package loadgen

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/llmload/llmload/loadgen/config"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// hearing is all that judge is given. It starts as a plain success.
type hearing struct {
	question
	exchange
	circumstances
}

func newHearing() *hearing {
	return &hearing{
		question: question{
			expected:        wire.Asked{Stream: true},
			estimatedTokens: 7,
			tariff:          tariff{prices: config.Price{Prompt: 1e6, Output: 2e6}, generates: true},
			keyHint:         "; a hint",
		},
		exchange: exchange{
			sent:      new(http.Request),
			response:  &http.Response{StatusCode: http.StatusOK, Header: http.Header{}},
			connected: true,
			reply:     wire.Reply{Streamed: true, Outputs: 4, PromptTokens: 10, OutputTokens: 5, Finish: wire.Capped},
			timing:    timing{tpot: 20 * ms},
		},
	}
}

func (h *hearing) refuse(status int, body string) {
	h.response.StatusCode, h.response.Status = status, http.StatusText(status)
	h.refusal, h.reply = []byte(body), wire.Reply{}
}

func (h *hearing) breakOff(kind transport.Kind, connected bool) {
	h.response, h.reply, h.connected = nil, wire.Reply{}, connected
	h.broken = &transport.Failure{Kind: kind, Message: "it broke"}
}

func TestJudge(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*hearing)
		outcome Outcome
		class   Class
		says    string
		remarks []Remark
		untimed bool
		cost    float64
	}{
		"a success":    {change: func(*hearing) {}, outcome: Success, cost: 20},
		"in a warm-up": {change: func(h *hearing) { h.warmingUp = true }, outcome: Success, untimed: true, cost: 20},
		"in a freeze":  {change: func(h *hearing) { h.frozen = true }, outcome: Success, untimed: true, cost: 20},
		"in a pause":   {change: func(h *hearing) { h.paused = true }, outcome: Success, cost: 20},
		"with no counts": {
			change:  func(h *hearing) { h.reply.PromptTokens, h.reply.OutputTokens = -1, -1 },
			outcome: Success, cost: 15,
		},
		"held back": {
			change:  func(h *hearing) { h.heldBack = true },
			outcome: Success, remarks: []Remark{RemarkBuffered}, cost: 20,
		},
		"held back while llmload was behind": {
			change:  func(h *hearing) { h.heldBack, h.lost = true, ms },
			outcome: Success, cost: 20,
		},
		"short of a binding cap, and of log-probabilities": {
			change:  func(h *hearing) { h.bindingCap, h.wantsLogprobs = 50, true },
			outcome: Success, remarks: []Remark{RemarkStoppedEarly, RemarkNoLogprobs}, cost: 20,
		},
		"the second filtered in a row": {
			change:  func(h *hearing) { h.reply.Finish, h.filteredInARow = wire.Filtered, 1 },
			outcome: Success, remarks: []Remark{RemarkFiltered}, cost: 20,
		},
		"the third": {
			change:  func(h *hearing) { h.reply.Finish, h.filteredInARow = wire.Filtered, 2 },
			outcome: Failure, class: ClassFiltered, says: "content filter", cost: 20,
		},
		"a cache hit": {
			change:  func(h *hearing) { h.response.Header.Set("X-Cache", "HIT") },
			outcome: Incomplete, says: "gateway's cache", untimed: true, cost: 20,
		},
		"an old stamp": {
			change:  func(h *hearing) { h.stampSeen = true },
			outcome: Incomplete, says: "gateway's cache", untimed: true, cost: 20,
		},
		"a cut stream with an old stamp": {
			change:  func(h *hearing) { h.reply.Fault, h.stampSeen = wire.Truncated, true },
			outcome: Failure, class: ClassTruncated, cost: 20,
		},
		"a stall, whatever the reply then lacks": {
			change: func(h *hearing) {
				h.reply.Fault, h.broken = wire.Truncated, &transport.Failure{Kind: transport.Stall}
			},
			outcome: Failure, class: ClassStall, cost: 20,
		},
		"a cap spent on hidden reasoning": {
			change:  func(h *hearing) { h.reply.Fault = wire.Starved },
			outcome: Incomplete, cost: 20,
		},
		"a 503": {
			change:  func(h *hearing) { h.refuse(503, `{"error":{"message":"busy"}}`) },
			outcome: Failure, class: ClassServerError, says: "Service Unavailable: busy",
		},
		"a 503 in a pause": {
			change:  func(h *hearing) { h.refuse(503, ""); h.paused = true },
			outcome: Incomplete, says: "paused meanwhile: Service Unavailable",
		},
		"a 503 from an engine that fell asleep": {
			change:  func(h *hearing) { h.refuse(503, ""); h.asleep = true },
			outcome: Incomplete, says: "put to sleep",
		},
		"a 401": {change: func(h *hearing) { h.refuse(401, "") }, outcome: Failure, class: ClassAuth, says: "; a hint"},
		"a 408": {change: func(h *hearing) { h.refuse(408, "") }, outcome: Failure, class: ClassClientError},
		"a 408 in a freeze": {
			change:  func(h *hearing) { h.refuse(408, ""); h.frozen = true },
			outcome: Incomplete, says: "frozen", untimed: true,
		},
		"no connection": {
			change:  func(h *hearing) { h.breakOff(transport.Connect, false) },
			outcome: Failure, class: ClassConnect, says: "it broke",
		},
		"no headers, though the prompt may have been read": {
			change:  func(h *hearing) { h.breakOff(transport.FirstTokenTimeout, true) },
			outcome: Failure, class: ClassFirstTokenTimeout, cost: 7,
		},
		"llmload's own trouble": {change: func(h *hearing) { h.breakOff(transport.Own, false) }, outcome: Incomplete},
		"a listing that timed out": {
			change:  func(h *hearing) { h.breakOff(transport.Timeout, true); h.listing = true },
			outcome: Failure, class: ClassTimeout, says: "listing the models: it broke",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, opened := newHearing(), false
			c.change(h)
			got := judge(&h.question, &h.exchange, h.circumstances, func() *door {
				opened = true
				return new(door)
			})
			if got.Outcome != c.outcome || got.Class != c.class || !strings.Contains(got.Message, c.says) ||
				!slices.Equal(got.Remarks, c.remarks) || got.Untimed != c.untimed || got.Cost != c.cost {
				t.Errorf("got %+v", got)
			}
			if succeeded := got.Outcome == Success; succeeded != (got.TPOT > 0) || succeeded && opened {
				t.Errorf("a TPOT of %v, and the door was opened: %t", got.TPOT, opened)
			}
		})
	}
}

func TestARefusalIsTheServersUnlessItsCauseIsLlmloadsOrUnknown(t *testing.T) {
	refusal := Result{Outcome: Failure, Class: ClassClientError}
	for _, c := range []struct {
		cause     learn.Extras
		abandoned bool
		outcome   Outcome
		refused   string
	}{
		{outcome: Failure},
		{abandoned: true, outcome: Incomplete},
		{cause: learn.Seed, outcome: Incomplete, refused: "a seed"},
	} {
		if got := judgeRefusal(refusal, c.cause, c.abandoned); got.Outcome != c.outcome || got.Refused != c.refused {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
