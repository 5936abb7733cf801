package transport

import (
	"strconv"
	"testing"
)

func TestHungServersLeaveSocketsForTheOthers(t *testing.T) {
	const limit = 900
	var hungFleet, hungServer, healthy share
	hog := func(s *share, addresses int) (taken int) {
		for i := range 10 * limit {
			if address := strconv.Itoa(i % addresses); s.take(address, limit) {
				taken++
				t.Cleanup(func() { s.giveBack(address) })
			}
		}
		return taken
	}
	if got := [3]int{hog(&hungFleet, 50), hog(&hungServer, 1), hog(&healthy, 1)}; got != [3]int{800, 80, 16} {
		t.Errorf("they took %v", got)
	}
}
