package collector

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/loadgen"
)

type steadyLoad Load

func (steadyLoad) AskLoad(_, _ string) {}

func (l steadyLoad) LoadNear(_, _ string, at time.Time) *Load {
	l.At = at
	return new(Load(l))
}

func TestWorkIsTheStepWithoutOthersPrefillsOrAProxysMerging(t *testing.T) {
	traffic, flow := New(
		bothForms,
	), loadgen.Flow{
		Target:   "t",
		Hash:     "h",
		Streamed: true,
		Labels:   map[string]string{"measure": "own"},
	}
	traffic.MeasureWork(steadyLoad{Running: 5, KVCacheUsage: -1})
	r := traffic.Open(flow)
	for range 4 {
		result := &loadgen.Result{
			Outcome: loadgen.Success,
			TTFT:    time.Second,
			Headers: 250 * time.Millisecond,
			Start:   time.Now(),
		}
		r.Output(loadgen.Output{Of: &loadgen.Send{Start: result.Start}, At: result.TTFT, First: true})
		for range 8 {
			for _, gap := range []int{125, 125, 250, 0, 900} {
				r.Output(loadgen.Output{Of: new(loadgen.Send), Gap: time.Duration(gap) * time.Millisecond})
			}
		}
		end(r, result)
	}
	// The first two replies only show what is usual.
	const series = `llmload_work_total{batch_up_to="%s",hash="h",measure="%s",` +
		`model="",moment="%s",profile="",target="t"} %v`
	fixture.WantLines(
		t,
		fixture.ExposedText(t, traffic),
		fmt.Sprintf(series, "8", "decode_tpot", "n", 2),
		fmt.Sprintf(series, "8", "decode_tpot", "y", 0.25),
		fmt.Sprintf(series, "8", "decode_tpot", "x", 10),
		fmt.Sprintf(series, "all", "network_ttft", "y", 0.25),
	)
}

func TestAServerHasFewIdentitiesAndOldOnesGo(t *testing.T) {
	traffic, began := New(bothForms), time.Now()
	r := traffic.Open(loadgen.Flow{Target: "t"})
	for i := range 50 {
		end(r, &loadgen.Result{
			Outcome:     loadgen.Incomplete,
			Start:       began,
			ServedModel: fmt.Sprint(i, strings.Repeat("é", 300)),
		})
	}
	if page := fixture.ExposedText(t, traffic); strings.Count(page, "\nllmload_served_info") != maxIdentities+1 ||
		strings.Contains(page, strings.Repeat("é", 200)) {
		t.Errorf("got %s", page)
	}
	end(r, &loadgen.Result{Outcome: loadgen.Incomplete, Start: began.Add(time.Hour), ServedModel: "new"})
	if page := fixture.ExposedText(t, traffic); strings.Count(page, "\nllmload_served_info") != 1 ||
		!strings.Contains(page, `served_model="new"`) {
		t.Errorf("got %s", page)
	}
}
