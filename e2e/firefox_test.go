//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/net/websocket"
)

// firefox takes the few DevTools commands that browser sends, and does the same over WebDriver BiDi.
// LLMLOAD_BROWSER=firefox chooses it.
type firefox struct {
	*browser
	socket *websocket.Conn
	tab    string
}

// All that Firefox would fetch for itself goes to a proxy that refuses it.
const firefoxPreferences = `
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", %[1]s);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", %[1]s);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.auth.confirmAuth.enabled", false);
user_pref("widget.gtk.overlay-scrollbars.enabled", true);
user_pref("ui.useOverlayScrollbars", 1);
`

func startFirefox(t *testing.T, profile string) *browser {
	t.Helper()
	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	_, proxyPort, _ := net.SplitHostPort(nowhere.Listener.Addr().String())
	rewriteFile(t, filepath.Join(profile, "user.js"), fmt.Sprintf(firefoxPreferences, proxyPort))
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(tool(t, "firefox"), "--headless", "--no-remote", "--profile", profile,
		"--remote-debugging-port", port, "--remote-allow-origins", "http://"+address)
	cmd.Env = append(os.Environ(), "HOME="+profile, "TMPDIR="+profile)
	f := &firefox{browser: &browser{t: t}}
	startProcess(t, cmd).awaitReady(func() (err error) {
		f.socket, err = websocket.Dial("ws://"+address+"/session", "", "http://"+address)
		return err
	})
	t.Cleanup(func() { _ = f.socket.Close() })
	f.send("session.new", devtoolsParams{"capabilities": devtoolsParams{}})
	f.send("session.subscribe", devtoolsParams{"events": []string{"log.entryAdded"}})
	f.tab = f.send("browsingContext.create", devtoolsParams{"type": "tab"}).Context
	f.instead = f.translate
	return f.browser
}

type bidiResult struct {
	devtoolsResult
	Context string
}

func (f *firefox) send(method string, params devtoolsParams) bidiResult {
	f.t.Helper()
	f.lastID++
	err := errors.Join(
		f.socket.SetDeadline(time.Now().Add(patience)),
		websocket.JSON.Send(f.socket, devtoolsParams{"id": f.lastID, "method": method, "params": params}),
	)
	for err == nil {
		var message struct {
			ID             int
			Error, Message string
			Params         struct{ Type, Text string }
			Result         json.RawMessage
		}
		err = websocket.JSON.Receive(f.socket, &message)
		switch {
		case message.Params.Type == "javascript":
			f.complaints = append(f.complaints, message.Params.Text)
		case message.ID != f.lastID:
		case message.Error != "" && method != "script.evaluate": // That fails while a page is being left.
			err = errors.New(message.Message)
		default:
			var result bidiResult
			_ = json.Unmarshal(message.Result, &result) // What does not fit is not read.
			return result
		}
	}
	f.t.Fatalf("Firefox's %s: %v", method, err)
	return bidiResult{}
}

func (f *firefox) translate(method string, given devtoolsParams) devtoolsResult {
	f.t.Helper()
	params := devtoolsParams{"context": f.tab}
	switch method {
	case "Page.navigate":
		method, params["url"], params["wait"] = "browsingContext.navigate", given["url"], "interactive"
	case "Page.captureScreenshot":
		method = "browsingContext.captureScreenshot"
	case "Page.setDownloadBehavior":
		method = "browser.setDownloadBehavior"
		params = devtoolsParams{
			"downloadBehavior": devtoolsParams{"type": "allowed", "destinationFolder": given["downloadPath"]},
		}
	case "Emulation.setDeviceMetricsOverride":
		method = "browsingContext.setViewport"
		params["viewport"] = devtoolsParams{"width": given["width"], "height": given["height"]}
	case "Emulation.setEmulatedMedia":
		return devtoolsResult{} // It stays light.
	case "Runtime.evaluate":
		method = "script.evaluate"
		params = devtoolsParams{"target": params, "expression": given["expression"], "awaitPromise": false}
	case "Input.dispatchKeyEvent":
		codes := map[string]string{"Tab": "\uE004", "Enter": "\uE006", "End": "\uE010", "ArrowDown": "\uE015"}
		action := devtoolsParams{"type": given["type"], "value": codes[fmt.Sprint(given["key"])]}
		method = "input.performActions"
		params["actions"] = []devtoolsParams{{"type": "key", "id": "keyboard", "actions": []devtoolsParams{action}}}
	}
	return f.send(method, params).devtoolsResult
}
