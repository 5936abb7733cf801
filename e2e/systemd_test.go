//go:build e2e

package e2e

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSystemdUnit(t *testing.T) {
	t.Parallel()
	text := readFile(t, "../deploy/systemd/llmload.service")
	unit := writeFile(t, "llmload.service", strings.ReplaceAll(text, "/usr/local/bin/llmload", llmload))
	// It only warns of a key that it doesn't know.
	result := runProgram(t, tool(t, "systemd-analyze"), "verify", unit)
	if result.code != 0 || strings.Contains(result.stderr, "llmload.service") {
		t.Errorf("exit code %d: %s", result.code, result.stderr)
	}
	// The threshold is in tenths: an exposure of 1.5 out of 10.
	mustRun(t, tool(t, "systemd-analyze"), "security", "--offline=true", "--threshold=15", unit)
}

// minimalHost is a booted systemd with a journal, a shell and `install`. It has no `kill` program.
type minimalHost struct {
	t *testing.T
	// root is its root folder as the test sees it, and pid is its systemd's.
	root, pid string
}

// bootMinimalHost is for a test in isolateAsRoot, whose network the host shares. It has home at /root.
func bootMinimalHost(t *testing.T, home string) minimalHost {
	programs := []string{"/bin/sh", "/usr/bin/install", "/bin/systemctl", "/bin/journalctl", "/usr/lib/os-release",
		"/lib/systemd/systemd", "/lib/systemd/systemd-journald"}
	// systemd has this from release 255.
	executor, _ := filepath.Glob("/lib/systemd/systemd-executor")
	host := minimalHost{t: t, root: makeRoot(t, append(programs, executor...)...)}
	mustRun(t, "sh", "-ec", `cd "$0"
		units=lib/systemd/system
		mkdir -p etc/systemd/system usr/local/bin var/tmp var/cache $units/sysinit.target.wants
		cp /$units/*.target /$units/systemd-journald.socket /$units/systemd-journald.service $units/
		ln -s ../systemd-journald.service $units/sysinit.target.wants/`, host.root)

	nspawn := startProcess(t, inOwnCgroup(t, tool(t, "systemd-nspawn"),
		"--directory="+host.root, "--bind="+home+":/root",
		"--register=no", "--keep-unit", "--console=pipe", "--resolv-conf=off", "--timezone=off", "--link-journal=no",
		"--kill-signal=SIGKILL", "--boot", "systemd.unit=multi-user.target"))
	t.Cleanup(func() { nspawn.stop() })
	nspawn.awaitReady(func() error {
		children := readFile(t, fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", nspawn.cmd.Process.Pid))
		host.pid = strings.TrimSpace(children)
		if state := host.try("systemctl is-system-running"); state.code != 0 {
			return errors.New(state.stdout + state.stderr)
		}
		return nil
	})
	return host
}

// inOwnCgroup gives a command cgroups that go with the test. nspawn would leave its own behind, under fixed names.
func inOwnCgroup(t *testing.T, command ...string) *exec.Cmd {
	hierarchies := []string{"/sys/fs/cgroup"}
	if _, err := os.Stat("/sys/fs/cgroup/systemd"); err == nil {
		hierarchies, _ = filepath.Glob("/sys/fs/cgroup/unified")
		hierarchies = append(hierarchies, "/sys/fs/cgroup/systemd")
	}
	// nspawn expects one name in both hierarchies.
	name, script := "llmload-test-"+rand.Text(), ""
	for _, hierarchy := range hierarchies {
		group := filepath.Join(hierarchy, name)
		if err := os.Mkdir(group, 0o755); err != nil {
			t.Fatal(err)
		}
		script += "echo 0 >" + group + "/cgroup.procs\n"
		t.Cleanup(func() {
			eventually(t, "the cgroup to empty", func() error {
				return exec.Command("find", group, "-type", "d", "-delete").Run()
			})
		})
	}
	return exec.Command("sh", append([]string{"-ec", script + `exec "$@"`, "sh"}, command...)...)
}

// try runs a script on the host as root, in its home.
func (h minimalHost) try(script string) finished {
	h.t.Helper()
	const preamble = "PATH=/usr/bin; sudo() { \"$@\"; }; cd /root\n"
	return runProgram(h.t, tool(h.t, "nsenter"), "--target="+h.pid, "--all", "/bin/sh", "-ec", preamble+script)
}

func (h minimalHost) must(script string) string {
	h.t.Helper()
	result := h.try(script)
	if result.code != 0 {
		h.t.Fatalf("%s\nexited with %d: %s%s", script, result.code, result.stdout, result.stderr)
	}
	return strings.TrimSpace(result.stdout)
}

// runUnit follows the manual's steps from an unpacked archive, and then reloads and stops the service.
func runUnit(t *testing.T, archive string) {
	guarded := startGuardedServer(t, "127.0.0.1")
	config := guardedConfig("llama", guarded, `api_key: "${KEY}"`)
	rewriteFile(t, filepath.Join(archive, "llmload.yml"), config)
	host := bootMinimalHost(t, archive)
	etc := filepath.Join(host.root, "etc/llmload")
	if err := os.Mkdir(etc, 0o755); err != nil {
		t.Fatal(err)
	}
	environment := deployingBlocks(t, archive, "systemd", "ini")[0]
	rewriteFile(t, filepath.Join(etc, "environment"), environment+"HF_ENDPOINT="+guarded+"\n")
	host.must(deployingBlocks(t, archive, "systemd", "sh")[0])

	journal := exec.Command(tool(t, "nsenter"), "--target="+host.pid, "--all",
		"/bin/journalctl", "--follow", "--unit=llmload")
	daemon := startServer(t, journal, "127.0.0.1:9877", "/-/ready")
	const loadedAt = "llmload_config_last_reload_success_timestamp_seconds"
	loaded := daemon.awaitMetric(1, "llmload_requests_total", "outcome=success").sum(loadedAt)
	const state = "systemctl show llmload --property=MainPID,NRestarts,ActiveState,Result,ExecMainStatus"
	running := host.must(state)

	// The file is as it was, so only the signal can make llmload load it again.
	host.must("systemctl reload llmload")
	daemon.awaitMetric(loaded+0.001, loadedAt)

	rewriteFile(t, filepath.Join(etc, "llmload.yml"), strings.Replace(config, "rate", "rat", 1))
	if host.try("systemctl reload llmload").code == 0 {
		t.Error("the reload of a bad config succeeded")
	}
	daemon.awaitLog(`llmload\[\d+\]: llmload: .*rat`)
	rewriteFile(t, filepath.Join(etc, "llmload.yml"), strings.Replace(config, "llama", "renamed", 1))
	host.must("systemctl reload llmload")
	daemon.awaitMetric(1, "llmload_requests_total", "outcome=success", "target=renamed")
	if now := host.must(state); now != running {
		t.Errorf("the reloads changed\n%s\nto\n%s", running, now)
	}

	stopped := host.must("systemctl stop llmload\n" + state)
	for _, want := range []string{"ActiveState=inactive", "Result=success", "ExecMainStatus=0"} {
		if !strings.Contains(stopped, want) {
			t.Errorf("want %s, but once stopped it has\n%s", want, stopped)
		}
	}
	daemon.awaitLog("requests in flight may finish")
}
