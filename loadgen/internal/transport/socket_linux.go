//go:build linux && (amd64 || arm64)

package transport

import (
	"io"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/llmload/llmload/loadgen/internal/prefetch"
)

// lastingEvents are those after which a short read may leave something unread, such as the stream's end.
const lastingEvents = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR | unix.EPOLLPRI

// socket is a TCP connection that a poller watches.
type socket struct {
	shortcut
	// mu guards the rest, and is held while fd is used.
	mu sync.Mutex
	// fd is -1 once it is closed.
	fd      int
	poller  *poller
	pollers *pollerPair
	// drained says that a read would find nothing, and ending that there has been a lasting event.
	drained, ending, writerWaits bool
	// feeding says that a Sink is being fed, for which mu is let go. Nothing else reads meanwhile, and a Read
	// that awaitsFeed must not return.
	feeding, awaitsFeed bool
	// into is the buffer of a Read that waits. It is nil again once n and errno hold the outcome.
	into  []byte
	n     int
	errno syscall.Errno
	// received counts the bytes read. They are dealt with once diverted, or when their reader asks for more.
	received, dealtWith int64
	// needed is what the bytes of a read will be taken through.
	needed [3]prefetch.Span

	changed sync.Cond
	// reading and writing give callers their turns, since mu is let go in a wait.
	reading, writing sync.Mutex
	readBy, writeBy  time.Time
	local, remote    net.Addr
	roundTrip        time.Duration
	closed           func()
}

// ownAddr leads back to a socket through any connection that wraps it, as TLS does.
type ownAddr struct {
	net.Addr
	socket *socket
}

// socketOf is nil if conn is, or if no poller watches it.
func socketOf(conn net.Conn) *socket {
	if conn == nil {
		return nil
	}
	own, _ := conn.LocalAddr().(ownAddr)
	return own.socket
}

func shortcutOf(conn net.Conn) *shortcut {
	if s := socketOf(conn); s != nil {
		return &s.shortcut
	}
	return nil
}

// prefetchAtReads names memory to be fetched while the kernel is busy with a read.
func prefetchAtReads(conn net.Conn, needed ...prefetch.Span) {
	if s := socketOf(conn); s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		copy(s.needed[:], needed)
	}
}

// tuned takes a connection from Go's poller. If it lacks a descriptor for that, it leaves it there.
// The first Close calls closed: a wrapper for that would cost each read a miss in the CPU's caches.
func tuned(conn *net.TCPConn, closed func()) net.Conn {
	s := &socket{fd: -1, drained: true, pollers: nextPollers(), local: conn.LocalAddr(), remote: conn.RemoteAddr()}
	s.changed.L, s.closed = &s.mu, closed
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { s.fd, _ = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	}
	if s.fd < 0 {
		return untuned(conn, closed)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watch(false); s.poller == nil {
		_ = unix.Close(s.fd)
		return untuned(conn, closed)
	}
	_ = conn.Close()
	if info, err := unix.GetsockoptTCPInfo(s.fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil && info.Total_retrans == 0 {
		s.roundTrip = time.Duration(info.Rtt) * time.Microsecond
	}
	// Without these, reads are timed by the clock.
	_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
	return s
}

// watch moves it to one poller of its pair. If that cannot take it, it stays with the other.
func (s *socket) watch(batched bool) {
	to := &s.pollers.prompt
	if batched {
		to = &s.pollers.batched
	}
	if to == s.poller || to.add(s, batched) != nil {
		return
	}
	if s.poller != nil {
		s.poller.remove(s.fd)
	}
	s.poller = to
}

// notify is the poller's call. It reads for a Read that waits, and wakes it only for bytes that were
// not diverted, or if there are more: the other sockets must not wait for a server that never pauses.
func (s *socket) notify(events uint32, scratch []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ending = s.ending || events&lastingEvents != 0
	s.drained = s.drained && !s.ending && events&unix.EPOLLIN == 0
	readerIsBusy := s.feeding || s.awaitsFeed
	if s.into != nil && !s.drained && !readerIsBusy && s.fd >= 0 {
		s.fill(scratch[:min(len(scratch), len(s.into))])
	}
	if s.into == nil || !s.drained || s.writerWaits || s.awaitsFeed {
		s.changed.Broadcast()
	}
}

func (s *socket) Read(into []byte) (int, error) {
	if len(into) == 0 {
		return 0, nil
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dealtWith = s.received
	for s.into = into; s.into != nil; {
		if s.feeding {
			s.awaitsFeed = true
			s.changed.Wait()
			s.awaitsFeed = false
			continue
		}
		if err := s.ended(s.readBy); err != nil {
			s.into = nil
			return 0, s.failure("read", err)
		}
		if s.drained {
			s.await(s.readBy)
			continue
		}
		s.fill(into)
		if s.into != nil && !s.drained {
			// A flood must let Close and the poller in.
			s.mu.Unlock()
			runtime.Gosched()
			s.mu.Lock()
		}
	}
	switch {
	case s.errno != 0:
		return 0, s.failure("read", os.NewSyscallError("read", s.errno))
	case s.n == 0:
		return 0, io.EOF
	}
	return s.n, nil
}

// fill reads once, by way of scratch.
func (s *socket) fill(scratch []byte) {
	for _, span := range s.needed {
		span.Start()
	}
	s.n, s.errno = s.receive(scratch)
	s.drained = s.errno == unix.EAGAIN || s.n < len(scratch) && !s.ending
	if s.errno == unix.EAGAIN {
		return
	}
	s.received += int64(s.n)
	diverted := s.n > 0 && s.offer(scratch[:s.n])
	if s.fd >= 0 {
		s.watch(diverted && s.mayWait())
	}
	if diverted {
		s.dealtWith = s.received
	} else {
		copy(s.into, scratch[:s.n])
		s.into = nil
	}
}

// offer gives a read to the shortcut. Its Sink tells observers, which must not run under mu.
func (s *socket) offer(read []byte) (diverted bool) {
	s.feeding = true
	s.mu.Unlock()
	diverted = s.diverts(read)
	s.mu.Lock()
	s.feeding = false
	return diverted
}

// receive also notes when the kernel got the bytes, which does not depend on when llmload is scheduled.
func (s *socket) receive(into []byte) (int, syscall.Errno) {
	var control struct {
		unix.Cmsghdr
		unix.Timespec
	}
	message := unix.Msghdr{Iov: &unix.Iovec{Base: &into[0], Len: uint64(len(into))}, Iovlen: 1,
		Control: (*byte)(unsafe.Pointer(&control)), Controllen: uint64(unsafe.Sizeof(control))}
	n, errno := quickCall(unix.SYS_RECVMSG, s.fd, unsafe.Pointer(&message), 0, 0)
	if n > 0 {
		s.arrived.Store(control.Nano())
	}
	return n, errno
}

func (s *socket) Write(from []byte) (sent int, err error) {
	s.requested.Store(true)
	if call := s.from.Load(); call != nil {
		call.dialing.onLeaving(s.opening(), time.Now())
		defer call.onWrite()
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	for sent < len(from) {
		if err := s.ended(s.writeBy); err != nil {
			return sent, s.failure("write", err)
		}
		n, errno := quickCall(unix.SYS_SENDTO, s.fd, unsafe.Pointer(&from[sent]), len(from)-sent, unix.MSG_NOSIGNAL)
		if sent += n; errno == unix.EAGAIN {
			s.writerWaits = true
			s.await(s.writeBy)
			s.writerWaits = false
		} else if errno != 0 {
			return sent, s.failure("write", os.NewSyscallError("write", errno))
		}
	}
	return sent, nil
}

func (s *socket) opening() opening {
	s.mu.Lock()
	defer s.mu.Unlock()
	return opening{roundTrip: s.roundTrip, heard: s.received > 0}
}

// ended says why a call must not go on. Here and in await, by is zero for no deadline.
func (s *socket) ended(by time.Time) error {
	switch {
	case s.fd < 0:
		return net.ErrClosed
	case !by.IsZero() && time.Until(by) <= 0:
		return os.ErrDeadlineExceeded
	}
	return nil
}

// await waits until something may have changed.
func (s *socket) await(by time.Time) {
	if !by.IsZero() {
		defer time.AfterFunc(time.Until(by), func() { _ = s.change(func() {}) }).Stop()
	}
	s.changed.Wait()
}

func (s *socket) change(what func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fd < 0 {
		return net.ErrClosed
	}
	what()
	s.changed.Broadcast()
	return nil
}

func (s *socket) Close() error {
	return s.change(func() {
		s.poller.remove(s.fd)
		_ = unix.Close(s.fd)
		s.fd = -1
		s.closed()
	})
}

func (s *socket) SetDeadline(t time.Time) error {
	return s.change(func() { s.readBy, s.writeBy = t, t })
}
func (s *socket) SetReadDeadline(t time.Time) error  { return s.change(func() { s.readBy = t }) }
func (s *socket) SetWriteDeadline(t time.Time) error { return s.change(func() { s.writeBy = t }) }
func (s *socket) LocalAddr() net.Addr                { return ownAddr{s.local, s} }
func (s *socket) RemoteAddr() net.Addr               { return s.remote }

func (s *socket) failure(operation string, err error) error {
	return &net.OpError{Op: operation, Net: "tcp", Source: s.local, Addr: s.remote, Err: err}
}

// quickCall makes a system call that cannot block, without telling the Go scheduler. Each telling
// wakes the runtime's monitor thread, which costs more than a small read does.
func quickCall(call uintptr, fd int, data unsafe.Pointer, size int, flags uintptr) (int, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall6(call, uintptr(fd), uintptr(data), uintptr(size), flags, 0, 0)
		if errno == 0 {
			return int(n), 0
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}
