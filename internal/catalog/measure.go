package catalog

// Measure is a piece of work, and a value of the measure label of Work. Its name starts with the phase and
// the metric that an alert would give.
type Measure string

// The measures, which docs/regressions.md defines.
const (
	MeasureStep            Measure = "decode_tpot"
	MeasureBlindStep       Measure = "unknown_tpot"
	MeasureFirstToken      Measure = "prefill_ttft"
	MeasureBlindFirstToken Measure = "unknown_ttft"
	MeasurePrefill         Measure = "prefill_ttft_overlap"
	MeasureNetwork         Measure = "network_ttft"
)

// Queued stands for the batch size in Work while requests wait, or prefills crowd the steps. Any sample may then
// hold a little of others' work, so none is learnt.
const Queued = "queued"
