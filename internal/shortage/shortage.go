// Package shortage recognises the errors that come from this machine, and say nothing of a server or a file.
package shortage

import (
	"errors"
	"net"
	"slices"
	"strings"
	"syscall"
)

var causes = []syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.EADDRNOTAVAIL, syscall.EADDRINUSE, syscall.ENOBUFS, syscall.ENOMEM}

// Caused reports whether err came of a lack of descriptors, ports or memory.
func Caused(err error) bool {
	// The resolver keeps only the text of such an error. No other text is read, since a server may have written it.
	lookup, unresolved := errors.AsType[*net.DNSError](err)
	return slices.ContainsFunc(causes, func(cause syscall.Errno) bool {
		return errors.Is(err, cause) || unresolved && strings.Contains(lookup.Err, cause.Error())
	})
}
