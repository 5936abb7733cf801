package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// maxLateShare is the share of sends that may be later than lateSend.
const maxLateShare = 0.05

var skipAdvice = map[loadgen.SkipReason]string{
	loadgen.SkipMaxInFlight: "max_in_flight was reached; raise it or remove it",
	loadgen.SkipLate:        "llmload fell more than a second behind; give it more CPU or lower the rate",
	loadgen.SkipPaused:      "sending was paused",
	loadgen.SkipAsleep:      "the server's metrics said that it was asleep",
	loadgen.SkipBlind:       "the server refuses what they would have asked for",
	loadgen.SkipUnready:     "the model's name or an OAuth2 token was slow to come",
	loadgen.SkipBudget:      "the target's budget ran out; raise it or lower the load",
	loadgen.SkipBackoff: "the server asked llmload to back off, or was over the target's backoff limits; " +
		"lower the load, or pause longer between stages",
}

func (t *tally) skips() (count int) {
	for _, skipped := range t.skipped {
		count += skipped
	}
	return count
}

func (t *tally) sentLate() bool { return divide(t.late, t.count()) > maxLateShare }

// closed says that the load has no timetable: a request is sent when there is room for it.
func (l Load) closed() bool { return l.Type == loadconfig.LoadConcurrency || l.Type == AllAtOnce }

// heldBack counts the sends that were skipped after the server's own refusals.
func (t *tally) heldBack() int {
	if t.errors[string(loadgen.ClassRateLimited)].Count+t.errors[string(loadgen.ClassServerError)].Count == 0 {
		return 0
	}
	return t.skipped[string(loadgen.SkipBackoff)]
}

// problems lists what keeps the meter's figures from being those of the load that was asked for.
// Where overload is expected, what an overloaded server does is a result and not a problem.
func (m *Meter) problems(overloadExpected bool) []string {
	total := m.flows.total()
	problems := []string{}
	add := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	for _, reason := range loadgen.SkipReasons() {
		refusedByServer := reason == loadgen.SkipBackoff && overloadExpected && total.heldBack() > 0
		if count := total.skipped[string(reason)]; count > 0 && !refusedByServer {
			add("the load was not offered: %s skipped, because %s",
				counted(count, "send was", "sends were"), skipAdvice[reason])
		}
	}
	if !m.load.closed() && total.sentLate() {
		add("the load was not offered on time: %d of %d sends were more than %s late; "+
			"give llmload more CPU or lower the rate",
			total.late, total.count(), lateSend)
	}
	if total.incomplete.count > 0 {
		add("%s incomplete, by llmload's own doing: %s",
			counted(total.incomplete.count, "request was", "requests were"), total.incomplete.example)
	}
	if total.frozen > 0 {
		add("%s not be timed, because llmload was frozen meanwhile",
			counted(total.frozen, "request could", "requests could"))
	}
	if refused := total.errors[string(loadgen.ClassAuth)]; refused.Count > 0 {
		add("the server refused the credentials or the account of %s: %s",
			counted(refused.Count, "request", "requests"), refused.Example)
	}
	for _, key := range slices.SortedFunc(maps.Keys(m.slos), sloKey.compare) {
		if tally := m.slos[key]; tally.undecided > tally.judged {
			add("SLO %q could not judge %d of %d requests: "+
				"they were filtered, or show no TPOT, which takes a stream of several outputs that nothing buffers",
				key.name, tally.undecided, tally.undecided+tally.judged)
		} else if tally.hangsOnExcuses() && !overloadExpected {
			add("SLO %q cannot be judged: %d requests passed its limits while llmload itself was kept waiting; "+
				"give llmload more CPU", key.name, tally.excused)
		}
	}
	if !overloadExpected {
		problems = append(problems, m.flows.barren()...)
	}
	return problems
}

// barren names the flows in which nothing succeeded.
func (all tallies) barren() []string {
	if total := all.total(); total.successes.count == 0 {
		if total.count() == 0 {
			return []string{"no request was measured; run for longer or raise the rate"}
		}
		return []string{"no request succeeded" + total.commonestError()}
	}
	var problems []string
	for key, flow := range all {
		if key.model != "" && flow.successes.count == 0 && flow.failures.count > 0 {
			problems = append(problems, fmt.Sprintf("no request of profile %q to model %q of target %q succeeded%s",
				key.profile, key.model, key.target, flow.commonestError()))
		}
	}
	nameOf := func(key flowKey) string { return fmt.Sprintf("profile %q to target %q", key.profile, key.target) }
	for name, group := range all.by(nameOf) {
		if group.successes.count == 0 && len(problems) == 0 {
			problems = append(problems, "no request of "+name+" succeeded"+group.commonestError())
		}
	}
	slices.Sort(problems)
	return problems
}

func (t *tally) commonestError() string {
	var text string
	most := 0
	for _, class := range slices.Sorted(maps.Keys(t.errors)) {
		if errors := t.errors[class]; errors.Count > most {
			most, text = errors.Count, fmt.Sprintf("; %d ended in %s: %s", errors.Count, class, errors.Example)
		}
	}
	return text
}

// notes lists what a reader should know of a run, though it fails nothing.
func (t *tally) notes() []string {
	var notes []string
	if t.failures.count > 0 && t.successes.count > 0 {
		note := fmt.Sprintf("%d of %d requests failed%s", t.failures.count, t.count(), t.commonestError())
		notes = append(notes, note)
	}
	if t.excludedErrors > 0 {
		notes = append(notes, counted(t.excludedErrors, "request", "requests")+" failed during warm-up or cool-down")
	}
	if t.estimatedPrompts > 0 {
		requests := counted(t.estimatedPrompts, "request", "requests")
		notes = append(notes, "the server did not count the prompt tokens of "+requests+"; they are estimated")
	}
	if t.estimatedOutputs > 0 {
		requests := counted(t.estimatedOutputs, "request", "requests")
		notes = append(notes, "the server did not count the output tokens of "+requests+"; each output counts as one")
	}
	for _, remark := range loadgen.Remarks() {
		if count := t.remarks[remark]; count > 0 {
			notes = append(notes, fmt.Sprintf("in %d of %d successes, %s", count, t.successes.count, remark.Explain()))
		}
	}
	return notes
}
