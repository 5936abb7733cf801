package catalog

// Measure is a piece of work, and a value of the measure label of Work. Its name starts with the phase and
// the metric that an alert would give.
type Measure string

// The measures, which docs/regressions.md defines.
const (
	MeasureStep            Measure = "decode_tpot"
	MeasureChunkedStep     Measure = "decode_tpot_chunked"
	MeasureAcceptance      Measure = "acceptance_tpot"
	MeasureBlindStep       Measure = "unknown_tpot"
	MeasureFirstToken      Measure = "prefill_ttft"
	MeasureBlindFirstToken Measure = "unknown_ttft"
	MeasurePrefill         Measure = "prefill_ttft_overlap"
	MeasureNetwork         Measure = "network_ttft"
)

// Queued stands for the batch size in Work while requests wait, or prefills crowd the steps. Any sample may then
// hold a little of others' work, so none is learnt.
const Queued = "queued"

// Chunked reports whether a reply, with so many gaps and tokens after its first output, is timed by the chunk:
// its gaps are too few, or too long, to show single steps. It takes one full chunk and the last.
func Chunked(gaps int, tokens float64) bool {
	const leastGaps, leastTokens, manyGaps, longGap = 2, 14.5, 8, 6.5
	return gaps >= leastGaps && tokens >= leastTokens && (gaps < manyGaps || tokens >= longGap*float64(gaps))
}
