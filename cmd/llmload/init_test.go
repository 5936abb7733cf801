package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// initialise runs init, and returns the path of a file that holds what it printed.
func initialise(t *testing.T, args ...string) (path, stdout, stderr string) {
	t.Helper()
	var out, said strings.Builder
	if code := execute(t.Context(), append([]string{"init"}, args...), &out, &said); code != 0 {
		t.Fatalf("exit %d: %s", code, &said)
	}
	return saveConfig(t, out.String()), out.String(), said.String()
}

func saveConfig(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryTemplatePassesCheck(t *testing.T) {
	t.Setenv("LLMLOAD_API_KEY", "hunter2")
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_ENDPOINT", hubOf(t, map[string]string{"validation-00000-of-00001.parquet": newsParquet(t)}))
	files, _ := templates.ReadDir("templates")
	commands := [][]string{nil}
	for _, file := range files {
		commands = append(commands, []string{"--template=" + strings.TrimSuffix(file.Name(), ".yml")})
	}
	for _, args := range commands {
		path, text, _ := initialise(t, args...)
		wantRun(t, 0, []string{"check", "--config.file=" + path}, "is valid")
		if strings.Contains(text, "hunter2") {
			t.Errorf("%v printed the key", args)
		}
	}
}

func TestInitFromAnotherToolsConfig(t *testing.T) {
	t.Setenv("KEY", "hunter2")
	theirs := saveConfig(t, "server: {base_url: 'http://127.0.0.1:1', api_key: '${KEY}'}\nload: {num_workers: 4, stages: [{rate: 2, duration: 5}]}\n")
	path, text, said := initialise(t, "--from="+theirs)
	if !strings.Contains(text, "api_key: ${KEY}") || !strings.Contains(said, "config.yml:2: load.num_workers") {
		t.Errorf("printed %s\nand said %s", text, said)
	}
	wantRun(t, 0, []string{"check", "--config.file=" + path}, "172,800")

	wantRun(t, exitFailure, []string{"init", "--from=" + path}, "a config of llmload already")
	wantRun(t, exitFailure, []string{"init", "--from=" + saveConfig(t, "server: [")}, "not valid YAML")
	wantRun(t, exitFailure, []string{"init", "--from=" + path + ".gone"}, "config.yml.gone")
	wantRun(t, exitFailure, []string{"init", "--from=" + saveConfig(t, "kind: Job")}, "endpoint_config")
	wantRun(t, exitUsage, []string{"init", "--from=" + path, "--template=gate"}, "not both")
	wantRun(t, exitUsage, []string{"init", "--template=nope"}, "canary")
}

func TestInfoNamesTheTightestLimit(t *testing.T) {
	linux := func(cgroup string) fstest.MapFS {
		return fstest.MapFS{
			"proc/sys/net/ipv4/ip_local_port_range": {Data: []byte("32768\t60999\n")},
			"proc/meminfo":                          {Data: []byte("MemTotal:        8000000 kB\nMemFree: 1 kB\n")},
			"sys/fs/cgroup/memory.max":              {Data: []byte(cgroup)},
		}
	}
	for _, c := range []struct {
		root  fstest.MapFS
		files int64
		want  string
	}{
		{linux("max\n"), 1024, "About 768 streams can be open to one server at once; the limit is open files"},
		{linux("max\n"), 1 << 20, "About 28,232 streams can be open to one server at once; the limit is local ports"},
		{linux("134217728\n"), 1 << 20, "About 1,597 streams can be open to one server at once; the limit is memory"},
		{fstest.MapFS{}, 1 << 20, "49152 to 65535 (assumed)"},
	} {
		var text strings.Builder
		m := machine{files: c.files}
		m.readKernelLimits(c.root)
		if err := m.print(&text); err != nil || !strings.Contains(text.String(), c.want) {
			t.Errorf("want %q, got %v:\n%s", c.want, err, &text)
		}
	}
	wantRun(t, 0, []string{"info"}, "Cores: ", "open files")
}
