package daemon

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen"
)

func TestAFailingTargetIsLoggedOnceAndThenSparingly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		failures := newFailureLog(slog.New(slog.NewTextHandler(&out, nil)))
		r := failures.Open(loadgen.Flow{Target: "t"})
		each := func(seconds int, results ...loadgen.Result) {
			for i := range seconds {
				r.Done(&results[i%len(results)], nil)
				time.Sleep(time.Second)
			}
		}
		failure := loadgen.Result{Outcome: loadgen.Failure, Class: loadgen.ClassServerError, URL: "http://server/v1", Message: "engine died"}
		success := loadgen.Result{Outcome: loadgen.Success}
		each(601, failure, success)
		each(600, success)
		for text, want := range map[string]int{`url=http://server/v1 err="engine died"`: 3, "since_last_line=150": 2, "succeed again": 1, "\n": 4} {
			if got := strings.Count(out.String(), text); got != want {
				t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, &out)
			}
		}
		if r.Close(); len(failures.targets) != 0 {
			t.Error("a removed target is remembered")
		}
	})
}

func TestASpareIsNoRecovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		failures := newFailureLog(slog.New(slog.NewTextHandler(&out, nil)))
		gateway := failures.Open(loadgen.Flow{Target: "t"})
		backend := failures.Open(loadgen.Flow{Target: "t", Replica: "b", Backend: true})
		gateway.Done(&loadgen.Result{Outcome: loadgen.Failure, Class: loadgen.ClassConnect}, nil)
		spare := []loadgen.Remark{loadgen.RemarkFallback}
		for _, remarks := range [][]loadgen.Remark{spare, spare, nil, spare} {
			time.Sleep(time.Minute)
			backend.Done(&loadgen.Result{Outcome: loadgen.Success, Backend: "b", Remarks: remarks}, nil)
		}
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		wanted := []string{"request failed", "a spare is answering", "succeed again", "replica=b"}
		for i, want := range wanted {
			if len(lines) != len(wanted) || !strings.Contains(lines[i], want) {
				t.Fatalf("want %q in line %d of:\n%s", want, i, &out)
			}
		}
	})
}
