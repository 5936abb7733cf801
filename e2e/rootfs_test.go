//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// makeRoot returns a root folder with only these files of this machine's, and the libraries that they load.
func makeRoot(t *testing.T, paths ...string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "root")
	for _, name := range []string{"bin", "sbin", "lib", "lib64"} {
		mustRun(t, "mkdir", "-p", filepath.Join(root, "usr", name))
		if err := os.Symlink("usr/"+name, filepath.Join(root, name)); err != nil {
			t.Fatal(err)
		}
	}
	// ldd fails for a file that is no program, and goes on to the next.
	loaded := regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(runProgram(t, "ldd", paths...).stdout, -1)
	copied := make(map[string]bool)
	for _, library := range loaded {
		paths = append(paths, library[1])
	}
	for _, path := range paths {
		if !copied[path] {
			mustRun(t, "install", "-D", path, filepath.Join(root, path))
			copied[path] = true
		}
	}
	return root
}
