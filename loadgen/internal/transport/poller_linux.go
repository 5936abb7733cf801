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

	"github.com/llmload/llmload/loadgen/internal/prefetch"
)

const eventsAtOnce = 128

// A poller watches sockets from one goroutine, which also reads them. Go's own poller would wake each
// stream's goroutine for each chunk, and have it read a second time to find that nothing is left.
type poller struct {
	mu sync.Mutex
	// stop is nil unless the epoll descriptor, fd, is open. It is, with its goroutine, while any socket is watched.
	stop        func()
	fd, watched int
	// sockets is indexed by descriptor.
	sockets []*socket
}

// One of a pollerPair looks at each event, and the other every batchEvery.
type pollerPair struct{ prompt, batched poller }

var (
	pollers = make([]pollerPair, min(8, (runtime.GOMAXPROCS(0)+1)/2))
	turn    atomic.Uint64
)

func nextPollers() *pollerPair { return &pollers[turn.Add(1)%uint64(len(pollers))] }

func (p *poller) add(s *socket, batched bool) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stop == nil {
		if err := p.start(batched); err != nil {
			return err
		}
	}
	p.watched++
	p.sockets = append(p.sockets, make([]*socket, max(0, s.fd+1-len(p.sockets)))...)
	p.sockets[s.fd] = s
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLOUT | lastingEvents | unix.EPOLLET, Fd: int32(s.fd)}
	if err = unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, s.fd, &event); err != nil {
		p.forget(s.fd)
	}
	return err
}

func (p *poller) remove(fd int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = unix.EpollCtl(p.fd, unix.EPOLL_CTL_DEL, fd, nil)
	p.forget(fd)
}

func (p *poller) forget(fd int) {
	p.sockets[fd] = nil
	if p.watched--; p.watched == 0 {
		p.stop()
		p.stop = nil
	}
}

func (p *poller) start(batched bool) (err error) {
	if p.fd, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	epoll, look := p.fd, p.looker()
	if batched {
		p.stop, err = lookOnATimer(epoll, look)
	} else {
		p.stop, err = whenReadable(epoll, look, func() {})
	}
	return err
}

// lookOnATimer uses the kernel's timer. Go's would wake the process twice a tick, since its poller waits
// in whole milliseconds, and its monitor thread as well.
func lookOnATimer(epoll int, look func()) (stop func(), err error) {
	closeEpoll := func() { _ = unix.Close(epoll) }
	timer, err := startTimer(batchEvery)
	if err != nil {
		closeEpoll()
		return nil, err
	}
	var ticks uint64
	return whenReadable(timer, func() {
		_, _ = quickCall(unix.SYS_READ, timer, unsafe.Pointer(&ticks), int(unsafe.Sizeof(ticks)), 0)
		look()
	}, closeEpoll)
}

func startTimer(interval time.Duration) (fd int, err error) {
	if fd, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC); err != nil {
		return 0, err
	}
	every := unix.NsecToTimespec(int64(interval))
	if err := unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Value: every, Interval: every}, nil); err != nil {
		return 0, errors.Join(err, unix.Close(fd))
	}
	return fd, nil
}

// whenReadable calls look each time that fd has something new. It takes over fd, and calls ended after closing it.
func whenReadable(fd int, look, ended func()) (stop func(), err error) {
	// Go's poller takes on a file that does not block.
	_ = unix.SetNonblock(fd, true)
	file := os.NewFile(uintptr(fd), "poller")
	if err := file.SetDeadline(time.Time{}); err != nil {
		defer ended()
		return nil, errors.Join(err, file.Close())
	}
	go func() {
		defer ended()
		defer file.Close()
		raw, _ := file.SyscallConn()
		_ = raw.Read(func(uintptr) (done bool) { look(); return false })
	}()
	// Close would wait for the goroutine, which may be waiting for the caller's lock.
	return func() { _ = file.SetDeadline(time.Now()) }, nil
}

// looker returns what hands out all the events that there are.
func (p *poller) looker() func() {
	epoll, events, scratch := p.fd, make([]unix.EpollEvent, eventsAtOnce), make([]byte, 16<<10)
	return func() {
		for p.poll(epoll, events, scratch) == len(events) {
			runtime.Gosched()
		}
	}
}

func (p *poller) poll(fd int, events []unix.EpollEvent, scratch []byte) int {
	n, _ := quickCall(unix.SYS_EPOLL_PWAIT, fd, unsafe.Pointer(&events[0]), len(events), 0)
	var ready [eventsAtOnce]*socket
	p.mu.Lock()
	for i, event := range events[:n] {
		ready[i] = p.sockets[event.Fd]
	}
	p.mu.Unlock()
	for i, s := range ready[:n] {
		if i+1 < n {
			prefetch.Of(ready[i+1]).Start()
		}
		if s != nil {
			s.notify(events[i].Events, scratch)
		}
	}
	return n
}
