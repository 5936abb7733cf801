package daemon

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/llmload/llmload/loadgen"
)

func TestANewBaselineIsLoggedOnceForAllReplicas(t *testing.T) {
	var out strings.Builder
	baselines := newBaselineLog(slog.New(slog.NewTextHandler(&out, nil)))
	var open []loadgen.Recorder
	for _, hash := range []string{"h1", "h1", "h2"} {
		for _, replica := range []string{"r0", "r1"} {
			open = append(open, baselines.Open(loadgen.Flow{Target: "a", Replica: replica, Hash: hash}))
		}
	}
	for _, recorder := range open {
		recorder.Close()
	}
	if log := out.String(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "hash=h2 was=h1") {
		t.Errorf("the log is %q", log)
	}
	if len(baselines.known) > 0 {
		t.Errorf("closed flows are still known: %v", baselines.known)
	}
}
