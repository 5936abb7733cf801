// Package filestamp tells, without reading them, whether files have changed.
package filestamp

import (
	"fmt"
	"os"
	"strings"
)

// Of returns a text that changes when any of the files appears, goes, or changes size or time.
func Of(paths ...string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintf(&stamp, "%d@%d", info.Size(), info.ModTime().UnixNano())
		}
		stamp.WriteByte(';')
	}
	return stamp.String()
}
