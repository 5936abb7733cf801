//go:build e2e

// Package e2e tests the llmload binary against real programs, all on loopback. Run it with `make e2e`.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience is how long anything may take. It only has to end a test that would never pass.
const patience = 2 * time.Minute

// llmload is the path of the binary under test.
var llmload string

// A test may call t.Parallel if a busy machine can only delay it. One that judges a time or a rate, or that runs
// the trained model, must not, and then has the machine to itself.
func TestMain(m *testing.M) {
	// Those tests mostly wait, so more can run at once than there are cores. The command line overrides this.
	_ = flag.Set("test.parallel", "4")
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	if llmload = os.Getenv(isolatedBinary); llmload != "" {
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "llmload-e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	llmload = filepath.Join(dir, "llmload")
	if output, err := exec.Command("go", "build", "-tags", "kubernetes", "-o", llmload, "../cmd/llmload").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building llmload: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

func installedAt(steps ...string) string {
	path, _ := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("LLMLOAD_TOOLS"), "../.tools"), filepath.Join(steps...)))
	return path
}

// tool finds a program that scripts/install-tools brings, or else one on PATH.
func tool(t testing.TB, name string) string {
	t.Helper()
	installed := installedAt("bin", name)
	for _, candidate := range []string{installed, name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Fatalf("%s is neither at %s nor on PATH; run `make tools`", name, installed)
	return ""
}

var givenAddresses sync.Map

// freeAddress returns a loopback host:port that nothing listens on, and that no other test was given.
func freeAddress(t testing.TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		address := listener.Addr().String()
		listener.Close()
		if _, given := givenAddresses.LoadOrStore(address, true); !given {
			return address
		}
	}
}

// writeFile writes a file into a new temporary folder, and returns its path.
func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	rewriteFile(t, path, text)
	return path
}

func rewriteFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// eventually polls until check returns nil, and otherwise fails with its last error.
func eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s: %v", patience, what, err)
		}
	}
}

// finished is a program that has run to its end.
type finished struct {
	stdout, stderr string
	code           int
}

// runProgram runs a program to its end, whatever its exit code.
func runProgram(t testing.TB, path string, args ...string) finished {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || err != nil && !exited {
		t.Fatalf("running %s: %v\n%s", cmd, err, &stderr)
	}
	return finished{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// mustRun runs a program that must succeed, and returns its standard output.
func mustRun(t testing.TB, path string, args ...string) string {
	t.Helper()
	result := runProgram(t, path, args...)
	if result.code != 0 {
		t.Fatalf("%s %s exited with %d:\n%s%s", filepath.Base(path), strings.Join(args, " "), result.code, result.stdout, result.stderr)
	}
	return result.stdout
}

// process is a program that runs until its test ends, and whose log is shown if the test fails.
type process struct {
	t       testing.TB
	cmd     *exec.Cmd
	logFile string
	exited  chan struct{}
}

func startProcess(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, logFile: filepath.Join(t.TempDir(), "log"), exited: make(chan struct{})}
	log, err := os.Create(p.logFile)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	// The group takes in its children, and the signal ends it even if the test binary is killed.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting %s: %v", cmd, err)
	}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if text := p.log(); t.Failed() {
			t.Logf("the log of %s ends:\n%s", cmd, text[max(0, len(text)-8000):])
		}
	})
	return p
}

// log returns all that the program has written so far, to either stream.
func (p *process) log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// kill ends the program and its children at once.
func (p *process) kill() {
	if !p.hasExited() {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
		<-p.exited
	}
}

// stop sends SIGTERM and returns the exit code.
func (p *process) stop() int {
	p.t.Helper()
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%s outlived SIGTERM by %s", p.cmd, patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// awaitReady is like eventually, but fails as soon as the program exits.
func (p *process) awaitReady(check func() error) {
	p.t.Helper()
	eventually(p.t, filepath.Base(p.cmd.Path)+" to be ready", func() error {
		if p.hasExited() {
			p.t.Fatalf("%s exited with %d before it was ready", p.cmd, p.cmd.ProcessState.ExitCode())
		}
		return check()
	})
}

func (p *process) awaitLog(pattern string) {
	p.t.Helper()
	eventually(p.t, pattern+" in the log", func() error {
		if !regexp.MustCompile(pattern).MatchString(p.log()) {
			return os.ErrNotExist
		}
		return nil
	})
}
