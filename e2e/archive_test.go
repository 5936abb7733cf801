//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const releaseVersion = "1.2.3-test.4"

// shareCompiledPackages keeps a release's build from compiling every package again.
const shareCompiledPackages = "GOFLAGS=-trimpath=false -buildvcs=false"

// makeRelease runs make for this machine's platform alone, and returns the folder that it wrote to.
func makeRelease(t *testing.T, target string) (dist string) {
	t.Helper()
	dist = t.TempDir()
	runMake(t, target, "DIST="+dist)
	return dist
}

func runMake(t *testing.T, args ...string) {
	t.Helper()
	mustRun(t, tool(t, "make"), append([]string{
		"--directory=..", "VERSION=v" + releaseVersion, "PLATFORMS=linux/" + runtime.GOARCH,
		"PATH=" + installedAt("bin") + ":" + os.Getenv("PATH"), shareCompiledPackages,
	}, args...)...)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// deployingBlocks returns the blocks of a language in one section of docs/deploy.md.
func deployingBlocks(t *testing.T, root, heading, language string) (blocks []string) {
	t.Helper()
	_, section, _ := strings.Cut(readFile(t, filepath.Join(root, "docs/deploy.md")), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("docs/deploy.md has no %s block under %q", language, heading)
	}
	return blocks
}

// unpackArchive does as the manual says, and returns the folder that it ends in.
func unpackArchive(t *testing.T, dist string) string {
	t.Helper()
	steps := strings.ReplaceAll(deployingBlocks(t, "..", "Get it", "sh")[0], "amd64", runtime.GOARCH)
	output := mustRun(t, "sh", "-ec", "cd \"$0\"\n"+steps+"pwd", dist)
	if !strings.Contains(output, "llmload, version "+releaseVersion+" ") {
		t.Fatalf("the steps do not show the release's version:\n%s", output)
	}
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return lines[len(lines)-1]
}

// wantLinksToResolve checks that the manual leads only to files that came with it.
func wantLinksToResolve(t *testing.T, archive string) {
	pages, _ := filepath.Glob(filepath.Join(archive, "docs/*.md"))
	link := regexp.MustCompile(`\]\(([^):#]+)[)#]`)
	for _, page := range append(pages, filepath.Join(archive, "README.md"), filepath.Join(archive, "CHANGELOG.md")) {
		if filepath.Base(page) == "architecture.md" {
			continue // It is a map of the source.
		}
		for _, match := range link.FindAllStringSubmatch(readFile(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s links to %s, which is not in the archive", filepath.Base(page), match[1])
			}
		}
	}
}

func TestReleaseRefusesABadVersion(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"nightly", "1.2", "1.02.3", "1.2.3+build", "1.2.3-a/b", "1.2.3\n1.2.4"} {
		result := runProgram(t, tool(t, "make"), "--directory=..", "release", "VERSION="+version, "DIST="+t.TempDir())
		if result.code == 0 || !strings.Contains(result.stderr, "must be like 1.2.3") {
			t.Errorf("%q: exit code %d, %s", version, result.code, result.stderr)
		}
	}
}
