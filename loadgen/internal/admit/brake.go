package admit

import (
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
)

// Brake holds back the sends to one replica, of all profiles. Its zero value is off.
type Brake struct {
	mu                           sync.Mutex
	retryAt, fullUntil, lastSend time.Time
}

// Allows reports whether a send may go, and if so notes it. A full server gets one each heartbeat.
func (b *Brake) Allows(now time.Time, heartbeat time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now.Before(b.retryAt) || now.Before(b.fullUntil) && now.Sub(b.lastSend) < heartbeat {
		return false
	}
	b.lastSend = now
	return true
}

// Waiting reports whether the server has asked for a wait that is not over.
func (b *Brake) Waiting(now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return now.Before(b.retryAt)
}

// ServerIsFull takes a reading of the server's metrics that was over a limit.
func (b *Brake) ServerIsFull(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fullUntil = now.Add(calmTime)
}

// Honour holds sends for as long as the headers of a refusal ask.
func (b *Brake) Honour(header http.Header, now time.Time) {
	until := now.Add(retryafter.Wait(header, now, MaxWait))
	b.mu.Lock()
	defer b.mu.Unlock()
	if until.After(b.retryAt) {
		b.retryAt = until
	}
}
