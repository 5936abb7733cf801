package daemon

import (
	"os"
	"runtime/debug"
)

// setHeapRoom has a large fleet's garbage collected sooner. Its heap is mostly state that lasts, which Go's default
// would let double: that is a fifth more memory, to save a few hundredths of a core.
func setHeapRoom(flows int) {
	const largeFleet, usualPercent, fleetPercent = 500, 100, 50
	switch {
	case os.Getenv("GOGC") != "":
	case flows >= largeFleet:
		debug.SetGCPercent(fleetPercent)
	default:
		debug.SetGCPercent(usualPercent)
	}
}
