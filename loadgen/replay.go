package loadgen

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// This file knows a reply that a gateway had stored, which says nothing of the engine behind it.

var (
	hitValue = regexp.MustCompile(`(?i)(\b|_)(hit|stale|updating)\b`)
	// An engine's own caches save it only the prompt's work.
	engineCache = regexp.MustCompile(`(?i)prefix|prompt|kv|token`)
)

func saysCached(header http.Header) bool {
	for name, values := range header {
		if !strings.Contains(name, "ache") || name == "Cache-Control" || engineCache.MatchString(name) {
			continue
		}
		value := strings.Join(values, ",")
		if yes, _ := strconv.ParseBool(value); yes && strings.Contains(name, "Hit") || hitValue.MatchString(value) {
			return true
		}
	}
	age, _ := strconv.Atoi(header.Get("Age"))
	return age > 0 || header.Get("X-Litellm-Cache-Key") != ""
}

const (
	maxStamps = 256
	// A server that has given fewer stamps than this may have only constants for them.
	leastStamps = 3
	// stampGrain is that of a reply's time, within which two replies may have the same stamp.
	stampGrain = time.Second
)

// stamps are the ids and times of the latest replies, by which a cache that says nothing gives itself away.
type stamps struct {
	mu   sync.Mutex
	seen []stamp
	next int
}

type stamp struct {
	hash uint64
	at   time.Time
}

// seenBefore reports whether a reply's stamp had been noted before its request started.
func (s *stamps) seenBefore(text string, start time.Time) bool {
	if text == "" {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.indexOf(hashOf(text))
	return i >= 0 && len(s.seen) >= leastStamps && start.Sub(s.seen[i].at) > stampGrain
}

func (s *stamps) note(text string) {
	if text == "" {
		return
	}
	fresh := stamp{hash: hashOf(text), at: time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.indexOf(fresh.hash) >= 0:
	case len(s.seen) < maxStamps:
		s.seen = append(s.seen, fresh)
	default:
		s.seen[s.next] = fresh
		s.next = (s.next + 1) % maxStamps
	}
}

func (s *stamps) indexOf(hash uint64) int {
	return slices.IndexFunc(s.seen, func(old stamp) bool { return old.hash == hash })
}
