package transport

import (
	"net"
	"strconv"
	"testing"
)

func TestAClosedConnectionGivesItsShareBackOnce(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var s share
	conn, err := s.dial(t.Context(), "tcp", listener.Addr().String())
	if err != nil || s.open != 1 {
		t.Fatalf("%d are open: %v", s.open, err)
	}
	conn.Close()
	if conn.Close(); s.open != 0 || len(s.byAddress) != 0 {
		t.Errorf("%d are open, to %v", s.open, s.byAddress)
	}
}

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
