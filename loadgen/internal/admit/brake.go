package admit

import (
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/llmload/llmload/internal/retryafter"
)

const (
	// calmTime is how long one reading over a limit holds. It spans several scrapes, so a queue
	// that hovers at the limit does not make the load flap.
	calmTime = 10 * time.Second
	// MaxWait keeps a server from hiding its own outage behind Retry-After.
	MaxWait = time.Minute
	// A model that asks for this many waits in a row is down. From then on it waits alone, or it would keep the
	// others from being watched. Its count is forgotten after memory.
	waitsOfADeadModel = 3
	memory            = time.Hour
)

// Brake holds back the sends to one replica, of all profiles. Its zero value is off.
type Brake struct {
	mu                           sync.Mutex
	retryAt, fullUntil, lastSend time.Time
	waits                        map[string]modelWaits
}

// modelWaits are those that a model has asked for since its latest success.
type modelWaits struct {
	count int
	until time.Time
}

// Allows reports whether a send may go, and if so notes it. A full server gets one each heartbeat.
func (b *Brake) Allows(model string, now time.Time, heartbeat time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting(model, now) || now.Before(b.fullUntil) && now.Sub(b.lastSend) < heartbeat {
		return false
	}
	b.lastSend = now
	return true
}

// Waiting reports whether the server has asked for a wait that is not over.
func (b *Brake) Waiting(model string, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.waiting(model, now)
}

func (b *Brake) waiting(model string, now time.Time) bool {
	return now.Before(b.retryAt) || now.Before(b.waits[model].until)
}

// ServerIsFull takes a reading of the server's metrics that was over a limit.
func (b *Brake) ServerIsFull(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fullUntil = now.Add(calmTime)
}

// Honour holds sends for as long as the headers of a refusal ask. model is empty if the request was for none.
func (b *Brake) Honour(model string, header http.Header, now time.Time) {
	until := now.Add(retryafter.Wait(header, now, MaxWait))
	b.mu.Lock()
	defer b.mu.Unlock()
	own := b.waits[model]
	if !until.After(now) || !until.After(own.until) {
		return
	}
	// Requests that were in flight together ask for one wait.
	if !now.Before(own.until) {
		own.count++
	}
	own.until = until
	if b.waits == nil {
		b.waits = make(map[string]modelWaits)
	}
	maps.DeleteFunc(b.waits, func(_ string, old modelWaits) bool { return now.Sub(old.until) > memory })
	b.waits[model] = own
	if (own.count < waitsOfADeadModel || model == "") && until.After(b.retryAt) {
		b.retryAt = until
	}
}

// Served takes note of a model's success.
func (b *Brake) Served(model string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if own, asked := b.waits[model]; asked {
		own.count = 0
		b.waits[model] = own
	}
}
