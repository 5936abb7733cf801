package shortage

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
	"testing"
)

func TestOnlyThisMachinesErrorsAreShortages(t *testing.T) {
	dialing := func(err error) error { return &net.OpError{Op: "dial", Net: "tcp", Err: err} }
	for _, c := range []struct {
		err  error
		want bool
	}{
		{dialing(os.NewSyscallError("socket", syscall.EMFILE)), true},
		{dialing(os.NewSyscallError("connect", syscall.EADDRNOTAVAIL)), true},
		{dialing(&net.DNSError{Err: "dial udp: socket: " + syscall.ENFILE.Error()}), true},
		{&fs.PathError{Op: "open", Err: syscall.ENOMEM}, true},
		{nil, false},
		{dialing(os.NewSyscallError("connect", syscall.ECONNREFUSED)), false},
		{dialing(&net.DNSError{Err: "no such host", Name: syscall.EMFILE.Error()}), false},
		{&net.OpError{Op: "proxyconnect", Err: errors.New("503 " + syscall.EMFILE.Error())}, false},
		{&fs.PathError{Op: "open", Err: syscall.ENOENT}, false},
	} {
		if got := Caused(c.err); got != c.want {
			t.Errorf("%v: got %t", c.err, got)
		}
	}
}
