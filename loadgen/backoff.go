package loadgen

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Backoff makes a target's load yield while a server says that it is full.
type Backoff struct {
	MaxWaiting      float64       `yaml:"max_waiting"`
	MaxKVCacheUsage float64       `yaml:"max_kv_cache_usage"`
	Heartbeat       time.Duration `yaml:"heartbeat"`
}

const (
	defaultHeartbeat = 30 * time.Second
	// calmTime is how long one reading over a limit holds. It spans several scrapes, so a queue
	// that hovers at the limit does not make the load flap.
	calmTime = 10 * time.Second
	// maxRetryAfter keeps a server from hiding its own outage.
	maxRetryAfter = time.Minute
)

// SetDefaults gives every key its default.
func (b *Backoff) SetDefaults() {
	*b = Backoff{MaxWaiting: 8, MaxKVCacheUsage: 0.95, Heartbeat: defaultHeartbeat}
}

func (b *Backoff) validate() error {
	if b == nil {
		return nil
	}
	return cmp.Or(
		notNegative("max_waiting", b.MaxWaiting),
		positive("max_kv_cache_usage", b.MaxKVCacheUsage),
		within("max_kv_cache_usage", b.MaxKVCacheUsage, 0, 1),
		positive("heartbeat", b.Heartbeat),
	)
}

func (b *Backoff) heartbeat() time.Duration {
	if b == nil {
		return defaultHeartbeat
	}
	return b.Heartbeat
}

// brake holds back the sends to one replica, of all profiles.
type brake struct {
	mu                           sync.Mutex
	retryAt, fullUntil, lastSend time.Time
}

func (b *brake) allows(now time.Time, backoff *Backoff) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now.Before(b.retryAt) || backoff != nil && now.Before(b.fullUntil) && now.Sub(b.lastSend) < backoff.Heartbeat {
		return false
	}
	b.lastSend = now
	return true
}

func (b *brake) serverIsFull(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.fullUntil = now.Add(calmTime)
}

// honour holds sends for as long as a 429 asks.
func (b *brake) honour(header http.Header, now time.Time) {
	until := now.Add(retryAfter(header, now))
	b.mu.Lock()
	defer b.mu.Unlock()
	if until.After(b.retryAt) {
		b.retryAt = until
	}
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return min(fromSeconds(seconds), maxRetryAfter)
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	// A date is on the server's clock.
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		now = date
	}
	return min(max(0, until.Sub(now)), maxRetryAfter)
}
