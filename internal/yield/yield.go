// Package yield lets requests go ahead of long work that shares their core, such as a fleet's scrape. Go would keep
// them waiting for 10 ms at a time and the kernel for a few, and a wait to connect or write reads as the server's.
package yield

import (
	"runtime"
	"time"
)

const (
	turn = 200 * time.Microsecond
	// patience ends the giving way, so that work still gets done on a core that other processes fill.
	patience = 200 * time.Millisecond
)

// Work is one long job, on one goroutine. The zero Work is ready for use.
type Work struct {
	resumed time.Time
	waited  time.Duration
}

// Step gives way if the job has had its turn. Call it often, and with no lock that a request needs.
func (w *Work) Step() {
	now := time.Now()
	if now.Sub(w.resumed) < turn || w.waited > patience {
		return
	}
	runtime.Gosched()
	toOtherThreads()
	w.resumed = time.Now()
	w.waited += w.resumed.Sub(now)
}
