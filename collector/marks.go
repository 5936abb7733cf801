package collector

import (
	"strconv"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/catalog"
)

// setMarks hangs the reference's series on the profile's, so that they go with its hash.
func (r *recorder) setMarks(marks *datasets.Marks) {
	for i, mark := range marks.Reference {
		r.traffic.attach(r.info, catalog.FingerprintReference, r.perProfile, r.hash, strconv.Itoa(i+1)).set(mark)
	}
	r.traffic.attach(r.info, catalog.FingerprintLimit, r.perProfile, r.hash).set(marks.Limit)
	r.late(catalog.FingerprintLatest, r.hash, strconv.Itoa(marks.Prompt+1)).set(marks.Latest)
}
