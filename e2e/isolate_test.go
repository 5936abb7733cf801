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
	return rerunUnder(t, "--map-root-user", "--mount", "--net")
}

// isolateAsRoot is isolate for a test that runs programs as other users. It has its own processes too, so none
// outlasts it, and an empty /run.
func isolateAsRoot(t *testing.T) (inside bool) {
	t.Helper()
	if os.Getuid() != 0 {
		t.Fatal("this test starts containers, so it must run as root")
	}
	if !rerunUnder(t, "--mount", "--net", "--pid", "--kill-child", "--mount-proc", tool(t, "catatonit"), "--") {
		return false
	}
	mountEmpty(t, "/run")
	return true
}

// mountEmpty hides a folder from an isolated test, and keeps what the test writes there from the machine.
func mountEmpty(t *testing.T, folder string) {
	t.Helper()
	if err := os.MkdirAll(folder, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := unix.Mount("tmpfs", folder, "tmpfs", 0, "mode=755"); err != nil {
		t.Fatal(err)
	}
}

func rerunUnder(t *testing.T, unshareArgs ...string) (inside bool) {
	t.Helper()
	if os.Getenv(isolatedBinary) != "" {
		raiseLoopback(t)
		return true
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.Command(tool(t, "unshare"), append(unshareArgs, os.Args[0], "-test.v", "-test.run="+only)...)
	cmd.Env = append(os.Environ(), isolatedBinary+"="+llmload, "NO_PROXY=*")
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
