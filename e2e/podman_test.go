//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// podmanSettings ask for no systemd, and for limits that any machine allows. The %s takes more settings.
const podmanSettings = `
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
log_driver = "k8s-file"
%s
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
compat_api_enforce_docker_hub = false
`

// startWithEmptyPodman gives a test in isolateAsRoot a store of images that goes with the test.
func startWithEmptyPodman(t *testing.T) {
	for _, folder := range []string{"/var/lib/containers", "/var/lib/cni", "/etc/cni/net.d", "/dev/shm"} {
		mountEmpty(t, folder)
	}
	configurePodman(t, "")
}

func configurePodman(t *testing.T, more string) {
	t.Setenv("CONTAINERS_CONF", writeFile(t, "containers.conf", fmt.Sprintf(podmanSettings, more)))
}

func podman(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(mustRun(t, tool(t, "podman"), args...))
}

func inspect(t *testing.T, container, format string) string {
	t.Helper()
	return podman(t, "container", "inspect", "--format="+format, container)
}

// removeContainersAtEnd is needed because their cgroups would outlast the test's namespaces.
func removeContainersAtEnd(t *testing.T) {
	program := tool(t, "podman")
	t.Cleanup(func() {
		_ = exec.Command(program, "pod", "rm", "--all", "--force", "--time=0").Run()
		_ = exec.Command(program, "rm", "--all", "--force", "--time=0").Run()
	})
}

// standInForGolang makes the Dockerfile's base image from this machine's files, since the test has no network.
// Until t ends, every container also has this machine's Go and its caches, at the paths that they have here.
func standInForGolang(t *testing.T) {
	dockerfile := readFile(t, "../deploy/Dockerfile")
	base := regexp.MustCompile(`(?m)^FROM .* (\S+) AS build$`).FindStringSubmatch(dockerfile)[1]
	folders := strings.Split(mustRun(t, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"), "\n")
	goRoot, modules, compiled := folders[0], folders[1], folders[2]
	const volumes = `volumes = ["%[1]s:%[1]s:ro", "%[2]s:%[2]s", "%[3]s:%[3]s"]`
	configurePodman(t, fmt.Sprintf(volumes, goRoot, modules, compiled))

	root := makeRoot(t, "/bin/sh", "/bin/mkdir", "/etc/ssl/certs/ca-certificates.crt")
	mustRun(t, "mkdir", root+"/tmp")
	mustRun(t, "tar", "-C", root, "-cf", root+".tar", ".")
	args := []string{"import"}
	for _, variable := range []string{
		"PATH=/bin:" + goRoot + "/bin", "GOMODCACHE=" + modules, "GOCACHE=" + compiled,
		"GOPROXY=off", shareCompiledPackages,
	} {
		args = append(args, "--change=ENV "+variable)
	}
	podman(t, append(args, root+".tar", base)...)
}

// wantConfined asks the kernel who a container's process is, and what it may do.
func wantConfined(t *testing.T, container string) {
	t.Helper()
	process := "/proc/" + inspect(t, container, "{{.State.Pid}}")
	status := readFile(t, process+"/status")
	for _, want := range []string{"Uid:\t65532\t", "Gid:\t65532\t", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1"} {
		if !strings.Contains(status, want) {
			t.Errorf("%q is not in the status of %s:\n%s", want, container, status)
		}
	}
	if err := os.WriteFile(process+"/root/written", nil, 0o600); !errors.Is(err, syscall.EROFS) {
		t.Errorf("a write to the root of %s gave %v", container, err)
	}
}

func wantCleanExit(t *testing.T, container string) {
	t.Helper()
	if state := inspect(t, container, "{{.State.Status}} {{.State.ExitCode}}"); state != "exited 0" {
		t.Errorf("once stopped, %s is %q", container, state)
	}
}
