package loadgen

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Shard is one of Count processes that share a config. Each takes whole replicas of a discovered
// target, and an equal part of the load on any other. The zero Shard is the only process.
type Shard struct {
	Index, Count int
}

var wholeShard = Shard{Count: 1}

// Validate reports whether Index is one of Count.
func (s Shard) Validate() error {
	if s.Count < 1 || s.Index < 0 || s.Index >= s.Count {
		return fmt.Errorf("shard index %d of count %d: "+
			"the count must be 1 or more, and the index from 0 to one below it", s.Index, s.Count)
	}
	return nil
}

// Owns is true in exactly one shard. That one sends to a discovered replica, and exports the
// server's metrics.
func (s Shard) Owns(target, replica string) bool {
	return s.Count <= 1 || hashOf(target, replica)%uint64(s.Count) == uint64(s.Index)
}

// partOf splits n among the shards as evenly as whole numbers allow.
func (s Shard) partOf(n int) int { return (n + s.Count - 1 - s.Index) / s.Count }

func hashOf(names ...string) uint64 { return xxhash.Sum64String(strings.Join(names, "\x00")) }
