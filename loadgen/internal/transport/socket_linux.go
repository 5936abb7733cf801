//go:build linux && (amd64 || arm64)

package transport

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
	message syscall.Msghdr
	vector  syscall.Iovec
	control struct {
		syscall.Cmsghdr
		syscall.Timespec
	}
}

// ownAddr leads back to a socket through any connection that wraps it, as TLS does.
type ownAddr struct {
	net.Addr
	socket *socket
}

func (s *socket) LocalAddr() net.Addr { return ownAddr{s.Conn.LocalAddr(), s} }

// tuned returns a connection that is cheaper to read from, by one goroutine at a time.
func tuned(conn *counted) net.Conn {
	raw, err := conn.Conn.(*net.TCPConn).SyscallConn()
	if err != nil {
		return conn
	}
	s := &socket{Conn: conn, raw: raw}
	s.attempt = s.readInto
	s.message.Iov, s.message.Iovlen, s.message.Control = &s.vector, 1, (*byte)(unsafe.Pointer(&s.control))
	// Without these, reads are timed by the clock.
	_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_TIMESTAMPNS, 1) })
	return s
}

func shortcutOf(conn net.Conn) *shortcut {
	if own, ok := conn.LocalAddr().(ownAddr); ok {
		return &own.socket.shortcut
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
		switch s.n, s.errno = s.receive(fd); {
		case s.errno == syscall.EAGAIN:
			return false
		case s.n == 0 || !s.diverts(s.into[:s.n]):
			return true
		}
	}
}

// receive also notes when the kernel got the bytes, which does not depend on when llmload is scheduled.
func (s *socket) receive(fd uintptr) (int, syscall.Errno) {
	s.vector = syscall.Iovec{Base: &s.into[0], Len: uint64(len(s.into))}
	s.message.Controllen, s.control.Timespec = uint64(unsafe.Sizeof(s.control)), syscall.Timespec{}
	n, errno := transfer(syscall.SYS_RECVMSG, fd, unsafe.Pointer(&s.message), 0, 0)
	if n > 0 {
		s.arrived.Store(s.control.Nano())
	}
	return n, errno
}

func (s *socket) Write(from []byte) (sent int, err error) {
	s.requested.Store(true)
	var errno syscall.Errno
	err = s.raw.Write(func(fd uintptr) (done bool) {
		for errno = 0; sent < len(from) && errno == 0; {
			var n int
			n, errno = transfer(syscall.SYS_SENDTO, fd, unsafe.Pointer(&from[sent]), len(from)-sent, syscall.MSG_NOSIGNAL)
			sent += n
		}
		return errno != syscall.EAGAIN
	})
	if err == nil && errno != 0 {
		err = s.failure("write", errno)
	}
	return sent, err
}

func transfer(call, fd uintptr, data unsafe.Pointer, size int, flags uintptr) (int, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall6(call, fd, uintptr(data), uintptr(size), flags, 0, 0)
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
