//go:build linux && (amd64 || arm64)

package transport

import (
	"net"

	"golang.org/x/sys/unix"
)

// backlogOf is empty unless conn leads to an open socket.
func backlogOf(conn net.Conn) backlog {
	s := socketOf(conn)
	if s == nil {
		return backlog{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fd < 0 {
		return backlog{}
	}
	unread, _ := unix.IoctlGetInt(s.fd, unix.SIOCINQ)
	hangUps, _ := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLRDHUP}}, 0)
	end, hungUp := s.received+int64(unread), hangUps > 0
	return backlog{unread: unread, cleared: func() bool { return s.hasDealtWith(end, hungUp) }}
}

// hasDealtWith takes a count of bytes, and whether the server hung up after them, which may end a reply.
func (s *socket) hasDealtWith(end int64, hungUp bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	// HTTP/2's reader stops to answer a ping, and then waits for a server that takes no more bytes.
	heldByServer := s.writerWaits && s.into == nil
	return s.fd < 0 || heldByServer || s.dealtWith >= end && !hungUp
}
