//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestManualLeadsToAFirstAlert unpacks a release archive, and does what its docs/getting-started.md says, block by
// block. A yaml block is a file to save, an sh block has commands, and a text block is what the command before it
// must come to print.
func TestManualLeadsToAFirstAlert(t *testing.T) {
	t.Parallel()
	archive := unpackArchive(t, makeRelease(t, "dist"))
	wantLinksToResolve(t, archive)
	page, err := os.ReadFile(filepath.Join(archive, "docs/getting-started.md"))
	if err != nil {
		t.Fatal(err)
	}
	terminal := newTerminal(t, filepath.Join(archive, "bin/llmload"))
	blocks := regexp.MustCompile("(?ms)(?:Save this as `([^`]+)`:\n\n)?^```(\\w*)\n(.*?)^```").FindAllStringSubmatch(onFreePorts(t, string(page)), -1)
	var last, seen string
	for _, block := range blocks {
		switch file, language, text := block[1], block[2], block[3]; {
		case file != "":
			rewriteFile(t, filepath.Join(terminal.dir, file), text)
		case language == "sh":
			commands := strings.Split(strings.TrimSpace(strings.ReplaceAll(text, "\\\n", "")), "\n")
			for _, command := range commands[:len(commands)-1] {
				terminal.run(command)
			}
			if last != "" {
				t.Fatalf("the page does not say what %q prints", last)
			}
			last = commands[len(commands)-1]
		case language == "text" && last != "":
			terminal.await(last, text)
			last, seen = "", seen+text
		default:
			t.Fatalf("this block is no file, command or output:\n%s", block[0])
		}
	}
	if last != "" || !regexp.MustCompile(`LLMLoadTargetDown .* active`).MatchString(seen) {
		t.Errorf("the page must show the alert arrive, and end with an output; it shows:\n%s", seen)
	}
}

// onFreePorts gives each loopback address in the text a free one in its place.
func onFreePorts(t *testing.T, text string) string {
	free := make(map[string]string)
	return regexp.MustCompile(`127\.0\.0\.1:\d+`).ReplaceAllStringFunc(text, func(address string) string {
		if free[address] == "" {
			free[address] = freeAddress(t)
		}
		return free[address]
	})
}

// terminal runs commands in an empty folder, with the programs on PATH under the names that the page uses.
type terminal struct {
	t        *testing.T
	dir, bin string
}

func newTerminal(t *testing.T, binary string) terminal {
	term := terminal{t, t.TempDir(), t.TempDir()}
	for name, path := range map[string]string{
		"llmload": binary, "prometheus": tool(t, "prometheus"), "alertmanager": tool(t, "prometheus-alertmanager"),
		"amtool": tool(t, "amtool"), "curl": tool(t, "curl"),
	} {
		if err := os.Symlink(path, filepath.Join(term.bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() {
		if logs, _ := filepath.Glob(filepath.Join(term.dir, "*.log")); t.Failed() {
			for _, log := range logs {
				text, _ := os.ReadFile(log)
				t.Logf("%s ends:\n%s", filepath.Base(log), text[max(0, len(text)-4000):])
			}
		}
	})
	return term
}

func (term terminal) shell(command string) *exec.Cmd {
	cmd := exec.CommandContext(term.t.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env = term.dir, append(os.Environ(), "PATH="+term.bin+":"+os.Getenv("PATH"), "no_proxy=127.0.0.1")
	return cmd
}

// run leaves a command that ends in & running until the test ends. Any other must succeed.
func (term terminal) run(command string) {
	if server, background := strings.CutSuffix(command, " &"); background {
		startProcess(term.t, term.shell("exec "+server))
	} else if output, err := term.shell(command).CombinedOutput(); err != nil {
		term.t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// await repeats a command until it succeeds and prints the text. Spacing may differ, and … stands for anything.
func (term terminal) await(command, text string) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), " ") }
	want := regexp.MustCompile(strings.NewReplacer(" … ", " .*", "…", ".*").Replace(regexp.QuoteMeta(squeeze(text))))
	eventually(term.t, command+" to print\n"+text, func() error {
		output, err := term.shell(command).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		if !want.MatchString(squeeze(string(output))) {
			return fmt.Errorf("it prints:\n%s", output)
		}
		return nil
	})
	term.t.Log(command)
}
