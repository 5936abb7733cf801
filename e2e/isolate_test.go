//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// isolatedBinary is set in an isolated test, to the llmload that is already built.
const isolatedBinary = "LLMLOAD_TEST_ISOLATED"

// isolate runs the test again with mounts and a network of its own, which has nothing but loopback.
// It returns true there. Here it returns false once that run has ended, and the test must then return.
func isolate(t *testing.T) (inside bool) {
	t.Helper()
	if os.Getenv(isolatedBinary) != "" {
		raiseLoopback(t)
		return true
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.Command(tool(t, "unshare"), "--map-root-user", "--mount", "--net",
		os.Args[0], "-test.v", "-test.run="+only)
	cmd.Env = append(os.Environ(), isolatedBinary+"="+llmload)
	again := startProcess(t, cmd)
	<-again.exited
	t.Log("\n" + again.log())
	if !cmd.ProcessState.Success() || !strings.Contains(again.log(), "--- PASS: "+t.Name()+" ") {
		t.Errorf("the isolated run did not pass: %v", cmd.ProcessState)
	}
	return false
}

func raiseLoopback(t *testing.T) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(socket)
	request, _ := unix.NewIfreq("lo")
	request.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		t.Fatal(err)
	}
}
