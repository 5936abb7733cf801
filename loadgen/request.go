package loadgen

import (
	"cmp"
	"errors"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file chains the steps of a request. Each has a file of its own, and knows only what it is given.

// plannedSend is a send whose time has come.
type plannedSend struct {
	at time.Time
	// leaveBy is zero for a load with no timetable.
	leaveBy time.Time
	// row sets the lengths, and given is the whole prompt. Both are usually nil.
	row   *datasets.TraceRow
	given *datasets.Prompt
	// confirmation is 0 for a send of the schedule's, and counts from 1 for those that follow its failure.
	confirmation int
}

// ending is how a request left the chain.
type ending struct {
	// flow is held for the request. It differs from the planned one if the server has listed another model.
	flow   *openFlow
	served bool
	// failed is set for a refusal in doubt too.
	failed bool
	// doubt is nil but for a refusal whose Result must wait until later requests show its cause.
	doubt *doubt
}

// request takes a planned send through its steps. The flow's recorder hears Skipped, or else Sent and Ended.
// Large values go by pointer here and in read: past 8 KiB, the stack of each open stream would double.
func (s *sender) request(flow *openFlow, planned plannedSend) ending {
	delay := max(0, time.Since(planned.at))
	if s.group.steady && flow.recipe.target.Scraped {
		flow.replica.server.awaitFirstReading()
	}

	to, err := resolve(s.group.ctx, flow.route, planned.leaveBy, s.group.watchdog)
	if err != nil {
		return s.endUnresolved(flow, planned, delay, err)
	}
	model := cmp.Or(to.model, flow.model)
	if model != flow.model {
		flow = s.mix.trade(flow, model)
	}
	resolvedAt := time.Now()
	if obstacle := flow.obstacle(flow.model, resolvedAt); obstacle != "" {
		flow.skip(obstacle)
		return ending{flow: flow}
	}

	sleep := flow.replica.sleep.Load()
	visit, admitted := sleep.Enter(model, resolvedAt)
	if !admitted {
		flow.skip(SkipAsleep)
		return ending{flow: flow}
	}
	defer sleep.Leave(visit)

	encoder := flow.encoder()
	drawn := draw(flow.source, planned, encoder, flow.findings.learner)
	ticket := admitDraft(&drawn, flow.recipe, model, s.gate)
	if ticket.obstacle != "" {
		flow.source.Return(drawn.prompt)
		flow.skip(ticket.obstacle)
		return ending{flow: flow}
	}

	body := encoder.Append(nil, model, &drawn.prompt, drawn.trial.Without)
	asked := flow.recipe.question(model, &drawn)
	asked.warmingUp = resolvedAt.Before(flow.warmUntil) || visit.Cold
	asked.delay = delay + time.Since(resolvedAt)
	asked.sequence = s.countSend(flow, asked.delay)
	answered := flow.watchWait(s.group.overdue)
	call := send(s.group.ctx, flow.route, flow.post(to.credentials, drawn.prompt.Session, body), s.group.watchdog)

	openDoor := func() *door { return newDoor(flow.route, &drawn.prompt, call.Sent, call.Response) }
	attribute := func(source wire.Source) attribution {
		answered()
		return flow.attribute(call.Response, source, openDoor)
	}
	got, answerer := read(call, flow.recipe.target.Dialect(), &asked, attribute, s.group.watchdog)

	result := judge(&asked, got, s.circumstancesOf(flow, got, openDoor), openDoor)
	if result.Outcome == Success {
		result.cache = judgeTurn(flow.source, &drawn, got, &result)
		result.Checks = check(flow.route, flow.source, &drawn, got, &result)
		result.Checks = checkAdapter(flow, &drawn, got, result.Checks)
		result.Marks = marksOf(flow.source, &drawn, got)
	}
	defer call.Close(result.wasServed())
	leavingBy := flow.allowForSleep(&result, time.Now())
	if result.Outcome == Failure && wasMisasked(s.group.ctx, flow.route, to.credentials, got, s.group.watchdog) {
		result.excuse("the model is not one for this API")
	}

	learnt := s.giveFeedback(flow, &drawn, ticket, got, &result)
	result.Unsettled, result.Confirming = learnt.unsettled, planned.confirmation > 0

	evidence := func() Evidence {
		door := openDoor()
		e := evidenceOf(flow.route, &drawn.prompt, body, got, door)
		e.Failed = explainChecks(flow, &drawn, got, &result, door)
		return e
	}
	if learnt.cause != nil || !leavingBy.IsZero() {
		flow.recorder.Ended()
		held := &doubt{cause: learnt.cause, leavingBy: leavingBy, to: answerer, result: result, evidence: evidence}
		return ending{flow: flow, failed: true, doubt: held}
	}
	answerer.deliver(&result, evidence)
	flow.recorder.Ended()
	return ending{flow: flow, served: result.Outcome == Success, failed: result.Outcome == Failure}
}

// countSend returns the number of sends before this one.
func (s *sender) countSend(flow *openFlow, delay time.Duration) int {
	flow.used.Store(true)
	flow.recorder.Sent(delay)
	return int(s.sent.Add(1) - 1)
}

// circumstancesOf gathers all that judge needs of the engine's state.
func (s *sender) circumstancesOf(flow *openFlow, got *exchange, openDoor func() *door) circumstances {
	clean := func(name string) string { return shownName(name, flow.model, openDoor) }
	return circumstances{
		paused:         s.group.pauses.of(flow.recipe.target.Name),
		asleep:         flow.asleep(),
		stampSeen:      flow.findings.stamps.seenBefore(got.reply.Stamp, got.start),
		filteredInARow: int(s.filteredInARow.Load()),
		servedBy:       flow.replica.cleanIdentity(identity{got.reply.Model, got.reply.SystemFingerprint}, clean),
	}
}

// endUnresolved ends a request that has no key, token or model. A listing that failed stands for it.
func (s *sender) endUnresolved(flow *openFlow, planned plannedSend, delay time.Duration, err error) ending {
	if errors.Is(err, transport.ErrPending) {
		flow.skip(SkipUnready)
		return ending{flow: flow}
	}
	asked := question{delay: delay, sequence: s.countSend(flow, delay), keyHint: flow.recipe.keyHint()}
	got := exchangeOf(err, flow.url())
	openDoor := func() *door { return newDoor(flow.route, new(datasets.Prompt), got.sent, got.response) }
	result := judge(&asked, &got, circumstances{}, openDoor)
	flow.allowForSleep(&result, time.Now())
	result.Confirming = planned.confirmation > 0
	flow.recorder.Done(&result, func() Evidence { return evidenceOfListing(flow.route, &got, openDoor()) })
	flow.recorder.Ended()
	return ending{flow: flow, failed: result.Outcome == Failure}
}

// doubt is a refusal whose cause is not yet known, or a failure that may be a replica's removal by leavingBy.
type doubt struct {
	cause     <-chan learn.Extras
	leavingBy time.Time
	to        attribution
	result    Result
	evidence  func() Evidence
}

// settle waits for later requests to show whose fault the refusal was, unless no more will come.
func (d *doubt) settle(flow *openFlow, stop <-chan struct{}, steady bool) {
	if !d.leavingBy.IsZero() {
		d.awaitRemoval(stop)
		return
	}
	var cause learn.Extras
	var known bool
	select {
	case cause, known = <-d.cause:
	case <-stop:
	case <-flow.retired:
	}
	if !known {
		select {
		case cause, known = <-d.cause: // it may have come at the same time
		default:
		}
	}
	result := judgeRefusal(d.result, cause, !known && steady)
	d.to.deliver(&result, d.evidence)
}
