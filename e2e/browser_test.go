//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

// browser is one tab of a headless Chromium, driven over the DevTools protocol on a pair of pipes, or of firefox.
type browser struct {
	t                 *testing.T
	commands, answers *os.File
	reader            *bufio.Reader
	lastID            int
	session           string
	// complaints are the script errors and the violations of the page's security policy so far.
	complaints []string
	// instead is set for another browser, and takes each call.
	instead func(method string, params devtoolsParams) devtoolsResult
}

type devtoolsParams map[string]any

func startBrowser(t *testing.T) *browser {
	t.Helper()
	// Its helpers can still be writing here as it dies, which t.TempDir would call a failure.
	profile, err := os.MkdirTemp("", "llmload-chromium") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	if os.Getenv("LLMLOAD_BROWSER") == "firefox" {
		return startFirefox(t, profile)
	}
	cmd := exec.Command(tool(t, "chromium"),
		"--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--no-first-run", "--disable-gpu", "--disable-quic",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--hide-scrollbars",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	cmd.Env = append(os.Environ(), "TMPDIR="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirCommands, commands, commandsErr := os.Pipe()
	answers, theirAnswers, answersErr := os.Pipe()
	if err := errors.Join(commandsErr, answersErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(commands.Close(), answers.Close()) })
	defer theirCommands.Close()
	defer theirAnswers.Close()
	cmd.ExtraFiles = []*os.File{theirCommands, theirAnswers}
	startProcess(t, cmd)

	b := &browser{t: t, commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	tab := b.call("Target.createTarget", devtoolsParams{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", devtoolsParams{"targetId": tab.TargetID, "flatten": true}).SessionID
	b.call("Runtime.enable", devtoolsParams{})
	b.call("Log.enable", devtoolsParams{})
	return b
}

// devtoolsResult has the fields of every answer that is read here.
type devtoolsResult struct {
	TargetID, SessionID, Data string
	Result                    struct{ Value string }
}

func (b *browser) call(method string, params devtoolsParams) devtoolsResult {
	b.t.Helper()
	if b.instead != nil {
		return b.instead(method, params)
	}
	b.lastID++
	command := devtoolsParams{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	encoded, _ := json.Marshal(command)
	_, err := b.commands.Write(append(encoded, 0))
	err = errors.Join(err, b.answers.SetReadDeadline(time.Now().Add(patience)))
	for err == nil {
		var message struct {
			ID     int
			Method string
			Params struct{ Entry struct{ Source string } }
			Result devtoolsResult
			Error  struct{ Message string }
		}
		if encoded, err = b.reader.ReadBytes(0); err == nil {
			err = json.Unmarshal(encoded[:len(encoded)-1], &message)
		}
		switch {
		case message.Error.Message != "":
			err = errors.New(message.Error.Message)
		case message.ID == b.lastID && err == nil:
			return message.Result
		case message.Method == "Runtime.exceptionThrown" || message.Params.Entry.Source == "security":
			b.complaints = append(b.complaints, string(encoded))
		}
	}
	b.t.Fatalf("Chromium's %s: %v", method, err)
	return devtoolsResult{}
}

func (b *browser) visit(url string) {
	b.t.Helper()
	b.call("Page.navigate", devtoolsParams{"url": url})
}

// emulate sets the size of the window, and the colour scheme: "light" or "dark".
func (b *browser) emulate(width, height int, scheme string) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", devtoolsParams{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
	b.call("Emulation.setEmulatedMedia", devtoolsParams{"features": []devtoolsParams{{"name": "prefers-color-scheme", "value": scheme}}})
}

// evaluate returns the value of a JavaScript expression as a string, or "" if it throws.
func (b *browser) evaluate(expression string) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", devtoolsParams{"expression": "String(" + expression + ")"}).Result.Value
}

// press sends a key, such as Tab, Enter or ArrowDown, to whatever has the focus.
func (b *browser) press(key string) {
	b.t.Helper()
	code := map[string]int{"Tab": 9, "Enter": 13, "End": 35, "ArrowDown": 40}[key]
	down := devtoolsParams{"type": "keyDown", "key": key, "code": key, "windowsVirtualKeyCode": code}
	if key == "Enter" {
		down["text"] = "\r"
	}
	b.call("Input.dispatchKeyEvent", down)
	b.call("Input.dispatchKeyEvent", devtoolsParams{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
}

// tabTo presses Tab until an element that fits the selector has the focus.
func (b *browser) tabTo(selector string, mostTabs int) {
	b.t.Helper()
	for range mostTabs {
		if b.press("Tab"); b.evaluate(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true" {
			return
		}
	}
	b.t.Fatalf("%d Tabs did not reach %s", mostTabs, selector)
}

// await waits until an expression has the wanted value.
func (b *browser) await(expression, want string) {
	b.t.Helper()
	eventually(b.t, fmt.Sprintf("%s to be %q", expression, want), func() error {
		if got := b.evaluate(expression); got != want {
			return fmt.Errorf("it is %q, and the page says:\n%s\n%s", got, b.evaluate("document.body.innerText"), b.complaints)
		}
		return nil
	})
}
