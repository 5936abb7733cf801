//go:build linux && (amd64 || arm64)

package transport

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A poller watches sockets from one goroutine, which also reads them. Go's own poller would wake each
// stream's goroutine for each chunk, and have it read a second time to find that nothing is left.
type poller struct {
	mu sync.Mutex
	// epoll, whose descriptor is fd, is open and has its goroutine only while watched is above zero.
	epoll       *os.File
	fd, watched int
	// sockets is indexed by descriptor.
	sockets []*socket
}

var (
	pollers = make([]poller, min(8, (runtime.GOMAXPROCS(0)+1)/2))
	turn    atomic.Uint64
)

func nextPoller() *poller { return &pollers[turn.Add(1)%uint64(len(pollers))] }

// add needs a remove, even if it fails.
func (p *poller) add(s *socket) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watched++
	p.sockets = append(p.sockets, make([]*socket, max(0, s.fd+1-len(p.sockets)))...)
	p.sockets[s.fd] = s
	if p.epoll == nil {
		if err := p.start(); err != nil {
			return err
		}
	}
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLOUT | lastingEvents | unix.EPOLLET, Fd: int32(s.fd)}
	return unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, s.fd, &event)
}

func (p *poller) remove(fd int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sockets[fd] = nil
	if p.watched--; p.epoll == nil {
		return
	}
	_ = unix.EpollCtl(p.fd, unix.EPOLL_CTL_DEL, fd, nil)
	if p.watched == 0 {
		// Close would wait for the goroutine, which may be waiting for mu.
		_ = p.epoll.SetDeadline(time.Now())
		p.epoll = nil
	}
}

func (p *poller) start() (err error) {
	if p.fd, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	// Go's poller takes on a file that does not block, and so tells when this one has events.
	_ = unix.SetNonblock(p.fd, true)
	epoll := os.NewFile(uintptr(p.fd), "epoll")
	if err := epoll.SetDeadline(time.Time{}); err != nil {
		return errors.Join(err, epoll.Close())
	}
	p.epoll = epoll
	go p.run(epoll)
	return nil
}

func (p *poller) run(epoll *os.File) {
	defer epoll.Close()
	events, scratch := make([]unix.EpollEvent, 128), make([]byte, 16<<10)
	raw, _ := epoll.SyscallConn()
	_ = raw.Read(func(fd uintptr) (done bool) {
		for p.poll(int(fd), events, scratch) == len(events) {
			runtime.Gosched()
		}
		return false
	})
}

func (p *poller) poll(fd int, events []unix.EpollEvent, scratch []byte) int {
	n, _ := quickCall(unix.SYS_EPOLL_PWAIT, fd, unsafe.Pointer(&events[0]), len(events), 0)
	for _, event := range events[:n] {
		p.mu.Lock()
		s := p.sockets[event.Fd]
		p.mu.Unlock()
		if s != nil {
			s.notify(event.Events, scratch)
		}
	}
	return n
}
