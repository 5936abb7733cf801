package words

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
)

const (
	// Consonants can't be read as a number, a word or a part of the question that follows.
	consonants = "bcdfghjklmnpqrstvwxz"
	nonceForm  = "[id ...............]\n" // 20^15 > 2^64

	// NonceBytes is the length of every nonce.
	NonceBytes = len(nonceForm)
)

var (
	firstSerial = sync.OnceValue(rand.Uint64)
	issued      atomic.Uint64
)

// Serial returns a number that this process never repeats. Each process counts from its own random
// place among 2^64, whatever the dataset's seed.
func Serial() uint64 {
	// An odd multiplier permutes the numbers, so that neighbours differ in every digit.
	return (firstSerial() + issued.Add(1)) * 0x9e3779b97f4a7c15
}

// Nonce returns a line of text that no other prompt has.
func Nonce() string {
	var line [NonceBytes]byte
	copy(line[:], nonceForm)
	serial := Serial()
	for i, char := range line {
		if char == '.' {
			line[i] = consonants[serial%uint64(len(consonants))]
			serial /= uint64(len(consonants))
		}
	}
	return string(line[:])
}
