//go:build linux && (amd64 || arm64)

package loadgen

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// socket reads and writes without telling the Go scheduler of a system call. The calls cannot block,
// and each telling wakes the runtime's monitor thread, which costs more than a small read does.
type socket struct {
	net.Conn
	shortcut
	raw syscall.RawConn
	// attempt is readInto, bound once. The fields after it hold its argument and its results.
	attempt func(fd uintptr) (done bool)
	into    []byte
	n       int
	errno   syscall.Errno
}

// tuned returns a connection that is cheaper to read from, by one goroutine at a time.
func tuned(conn *net.TCPConn) net.Conn {
	raw, err := conn.SyscallConn()
	if err != nil {
		return conn
	}
	s := &socket{Conn: conn, raw: raw}
	s.attempt = s.readInto
	return s
}

func shortcutOf(conn net.Conn) *shortcut {
	if s, ok := conn.(*socket); ok {
		return &s.shortcut
	}
	return nil
}

func (s *socket) Read(into []byte) (int, error) {
	if len(into) == 0 {
		return 0, nil
	}
	s.into = into
	switch err := s.raw.Read(s.attempt); {
	case err != nil:
		return 0, err
	case s.errno != 0:
		return 0, s.failure("read", s.errno)
	case s.n == 0:
		return 0, io.EOF
	}
	return s.n, nil
}

func (s *socket) readInto(fd uintptr) (done bool) {
	for {
		switch s.n, s.errno = transfer(syscall.SYS_RECVFROM, fd, s.into); {
		case s.errno == syscall.EAGAIN:
			return false
		case s.n == 0 || !s.diverts(s.into[:s.n]):
			return true
		}
	}
}

func (s *socket) Write(from []byte) (sent int, err error) {
	s.requested.Store(true)
	var errno syscall.Errno
	err = s.raw.Write(func(fd uintptr) (done bool) {
		for errno = 0; sent < len(from) && errno == 0; {
			var n int
			n, errno = transfer(syscall.SYS_SENDTO, fd, from[sent:])
			sent += n
		}
		return errno != syscall.EAGAIN
	})
	if err == nil && errno != 0 {
		err = s.failure("write", errno)
	}
	return sent, err
}

func transfer(call, fd uintptr, data []byte) (int, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall6(call, fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), syscall.MSG_NOSIGNAL, 0, 0)
		if errno == 0 {
			return int(n), 0
		} else if errno != syscall.EINTR {
			return 0, errno
		}
	}
}

func (s *socket) failure(operation string, errno syscall.Errno) error {
	return &net.OpError{Op: operation, Net: "tcp", Source: s.LocalAddr(), Addr: s.RemoteAddr(), Err: os.NewSyscallError(operation, errno)}
}
