package daemon

import (
	"os"
	"runtime"
	"sync"
)

// manyFlows is the number of replicas times profiles past which gathering their series takes over 10 ms.
const manyFlows = 16

// spareThread keeps long work, such as a reload or a fleet's scrape, from being timed as a server's
// latency on a machine with one core. Go's one thread would leave arrived bytes unread for 10 ms at
// a time; given two, the kernel switches within a few. It is not always on, since it makes each
// chunk a tenth dearer.
type spareThread struct {
	mu               sync.Mutex
	reloading, fleet bool
}

func (s *spareThread) setReloading(on bool) { s.set(&s.reloading, on) }
func (s *spareThread) setFlows(flows int)   { s.set(&s.fleet, flows > manyFlows) }

func (s *spareThread) set(reason *bool, on bool) {
	if runtime.NumCPU() > 1 || os.Getenv("GOMAXPROCS") != "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if *reason = on; s.reloading || s.fleet {
		runtime.GOMAXPROCS(2)
	} else {
		runtime.SetDefaultGOMAXPROCS()
	}
}
