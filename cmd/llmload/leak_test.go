//go:build unix && !race

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/cmd/internal/daemon/evidence"
	"github.com/llmload/llmload/cmd/internal/observe"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen"
)

// These have the characters that each spelling changes.
const (
	secretFormat  = `%s/+&'=%s<é😀"%s`
	privateFormat = `Summarise: %s Roe/Müller, account "%s", is in arrears & owes %s to us.`
)

func TestNoSecretLeavesEvenWithBodiesShown(t *testing.T) {
	g := newGarden(t, 1, secretFormat, secretPlaces)
	g.wantNoLeak(t, g.allWritten(t, "--web.show-bodies"))
}

func TestNoSecretOfDiscoveryLeaves(t *testing.T) {
	g := newGarden(t, 5, secretFormat, discoveryPlaces)
	g.wantNoLeak(t, g.writtenByDaemon(t, "target=%s discovery=http err=", []string{"--config.file=" + g.file}))
}

func TestPrivateTextLeavesOnlyIfAskedFor(t *testing.T) {
	g := newGarden(t, 2, privateFormat, privatePlaces)
	g.wantNoLeak(t, g.allWritten(t))
	// This also shows that the search can find what it looks for.
	shown := g.allWritten(t, "--web.show-bodies")
	showing := []string{"the kept requests", "the status page", "the log", "requests.csv", "responses.jsonl"}
	for _, where := range showing {
		found := 0
		for _, p := range g.plants {
			if p.leakIn(shown[where]) != "" {
				found++
			}
		}
		if found == 0 {
			t.Errorf("with --web.show-bodies, %s has no private text", where)
		}
	}
}

// The commands keep only some requests, so this one looks at every echo as the engine gives it to them.
func TestNoEchoLeavesTheEngine(t *testing.T) {
	for hidden, g := range map[string]garden{
		secret.Hidden:   newGarden(t, 3, secretFormat, secretPlaces),
		secret.Withheld: newGarden(t, 4, privateFormat, privatePlaces),
	} {
		loaded, err := config.Load(g.file)
		if err != nil {
			t.Fatal(err)
		}
		var told strings.Builder
		inspect := func(_ loadgen.Flow, result *loadgen.Result, evidence func() loadgen.Evidence) {
			e := evidence()
			fmt.Fprintln(&told, *result, e)
			if e.LongBody != nil {
				told.WriteString(e.LongBody())
			}
		}
		engine := loadgen.New(loadgen.Options{EvidenceBytes: evidence.TextBytes})
		defer engine.Shutdown(t.Context())
		plan, err := engine.Prepare(t.Context(), loaded.Engine())
		if err != nil {
			t.Fatal(err)
		}
		for name, p := range g.plants {
			told.Reset()
			if p.target["server_metrics"] != nil {
				continue // The engine doesn't scrape.
			}
			// One place of each kind gets every echo, and the others a sample.
			batch := loadgen.Batch{Target: name, Profile: name, Requests: 60, Observer: observe.Results(inspect)}
			if name == "api_key" || name == "prompt" {
				batch.Requests = len(spellings) * len(channels)
			}
			batch.Load.Concurrency = 1
			if err := engine.Run(t.Context(), plan, batch); err != nil {
				t.Fatal(err)
			}
			if leak := p.leakIn(told.String()); leak != "" || !strings.Contains(told.String(), hidden) {
				t.Errorf("%s got out, or was never echoed: %s", name, leak)
			}
		}
	}
}

func (g garden) wantNoLeak(t *testing.T, written map[string]string) {
	t.Helper()
	for where, text := range written {
		for name, p := range g.plants {
			if leak := p.leakIn(text); leak != "" {
				t.Errorf("%s is in %s: %s", name, where, leak)
			}
		}
	}
}

// allWritten runs the commands on the garden, and returns all that they write, by where it went.
func (g garden) allWritten(t *testing.T, flags ...string) map[string]string {
	flags = append(flags, "--config.file="+g.file, "--log.level=debug")
	written := g.writtenByDaemon(t, "profile=%s request_id=", flags)
	_, written["check"] = runLLMLoad(t, "check", "--config.file="+g.file)
	for name := range g.plants {
		_, said := runLLMLoad(t, append([]string{"probe", "--target=" + name}, flags...)...)
		written["probe"] += said
	}
	dir := t.TempDir()
	bench := []string{"bench", "--concurrency=1", "--requests=10", "--report.csv", "--report.per-request"}
	if private := g.plants["expected"]; private != nil {
		// Every server gets this row, and each echoes its own plant, which the request must therefore hold.
		var prompt strings.Builder
		for _, p := range g.plants {
			prompt.WriteString(p.text + "\n")
		}
		rows := private.file(jsonOf(object{"prompt": prompt.String(), "answer": private.text}))
		const scoring = ",accuracy_config.eval_method=exact_match,accuracy_config.ground_truth=answer"
		bench = append(bench, "--dataset=acc:"+rows+scoring)
	}
	out := new(daemonRun)
	execute(t.Context(), append(append(bench, "--report.dir="+dir), flags...), out, out)
	written["bench"] = out.said()
	files, _ := os.ReadDir(dir)
	if len(files) < 6 {
		t.Fatalf("bench wrote %d files: %s", len(files), written["bench"])
	}
	for _, file := range files {
		content, _ := os.ReadFile(filepath.Join(dir, file.Name()))
		written[file.Name()] = string(content)
	}
	return written
}

// writtenByDaemon first waits for a line in the log about each plant, given as a format of its name.
func (g garden) writtenByDaemon(t *testing.T, awaited string, flags []string) map[string]string {
	ctx, cancel := context.WithCancel(t.Context())
	d := new(daemonRun)
	var running sync.WaitGroup
	running.Go(func() { execute(ctx, append(flags, "--web.listen-address=127.0.0.1:0"), d, d) })
	defer running.Wait()
	defer cancel()
	d.await(t, "config loaded", 1)
	address := regexp.MustCompile(`Listening on" address=(\S+)`).FindStringSubmatch(d.said())[1]
	get := func(path string) string {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	written := make(map[string]string)
	for name := range g.plants {
		d.await(t, fmt.Sprintf(awaited, name), 1)
	}
	for name := range g.plants {
		list := get("/api/v1/requests?target=" + name)
		for _, id := range regexp.MustCompile(`"request_id":"(.*?)"`).FindAllStringSubmatch(list, -1) {
			list += get("/api/v1/requests/" + id[1])
			list += get("/api/v1/requests/" + id[1] + "/request.json")
		}
		written["the kept requests"] += list
		written["the status page"] += get("/status/data.json?target=" + name)
	}
	written["the metrics"], written["the log"] = get("/metrics"), d.said()
	return written
}
