package observe

import (
	"testing"

	"github.com/llmload/llmload/loadgen"
)

type outputCounter struct {
	loadgen.NopRecorder
	outputs int
}

func (c *outputCounter) Open(loadgen.Flow) loadgen.Recorder { return c }
func (c *outputCounter) Output(loadgen.Output)              { c.outputs++ }

func TestEachObserverHearsTheOutputsThatItAskedFor(t *testing.T) {
	var all, firsts, ends outputCounter
	recorder := All{&all, Firsts{&firsts}, Ends{&ends}}.Open(loadgen.Flow{})
	for i := range 3 {
		recorder.Output(loadgen.Output{First: i == 0})
	}
	if all.outputs != 3 || firsts.outputs != 1 || ends.outputs != 0 {
		t.Errorf("they heard %d, %d and %d", all.outputs, firsts.outputs, ends.outputs)
	}
}
