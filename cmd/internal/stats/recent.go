package stats

import "slices"

// recentValues is how many values Recent keeps.
const recentValues = 200

// Recent has the quantiles of the latest values. Its zero value is empty.
type Recent struct {
	byAge, sorted []float64
}

// Add takes a value, which must not be NaN, and may forget the oldest.
func (r *Recent) Add(value float64) {
	if len(r.byAge) == recentValues {
		oldest, _ := slices.BinarySearch(r.sorted, r.byAge[0])
		r.sorted = slices.Delete(r.sorted, oldest, oldest+1)
		r.byAge = r.byAge[1:]
	}
	place, _ := slices.BinarySearch(r.sorted, value)
	r.sorted = slices.Insert(r.sorted, place, value)
	r.byAge = append(r.byAge, value)
}

// Quantile rounds down to one of the values. It is 0 while there are none.
func (r *Recent) Quantile(share float64) float64 {
	if len(r.sorted) == 0 {
		return 0
	}
	return r.sorted[int(share*float64(len(r.sorted)-1))]
}
