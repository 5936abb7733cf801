//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"math"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// A recording stands for 200 minutes. Other users swing each half hour, hold steady from minute 120, double at 135,
// and swing again from 150. From 170 a hog takes a part of the engine's core. Each reply keeps its own timings.
type recording struct {
	name   string
	engine *server
	pid    int
	length time.Duration
	// canary and users are requests a second, the second at their peak.
	canary, users float64
	outputs       int
}

const recordedMinutes, hoggedFrom = 200, 170

func usersAt(minute float64) float64 {
	switch {
	case minute >= 120 && minute < 135:
		return 0.5
	case minute >= 135 && minute < 150:
		return 1
	}
	return (1 - math.Cos(2*math.Pi*minute/30)) / 2
}

// tape writes the canary's replies, each with a scrape from halfway through it, as the lines of a replay.
type tape struct {
	loadgen.NopRecorder
	recording
	began time.Time

	mu    sync.Mutex
	gaps  map[int][]float64
	lines bytes.Buffer
}

func (p *tape) Open(flow loadgen.Flow) loadgen.Recorder {
	if flow.Profile != "canary" {
		return loadgen.NopRecorder{}
	}
	return p
}

func (p *tape) minute(at time.Time) float64 {
	return recordedMinutes * at.Sub(p.began).Seconds() / p.length.Seconds()
}

func (p *tape) write(r *loadgen.Result, at time.Time, line map[string]any) {
	line["at"], line["replica"] = math.Round(1e4*(60*p.minute(r.Start)+at.Sub(r.Start).Seconds()))/1e4, "r0"
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = json.NewEncoder(&p.lines).Encode(line)
}

func (p *tape) Output(output loadgen.Output) {
	if output.First {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.gaps[output.Sequence] = append(p.gaps[output.Sequence], output.Gap.Round(time.Microsecond).Seconds())
	if len(p.gaps[output.Sequence]) == p.outputs/2 {
		go p.scrape(&loadgen.Result{Start: output.Of.Start})
	}
}

func (p *tape) scrape(of *loadgen.Result) {
	base, _ := url.Parse(p.engine.url)
	asked := time.Now()
	page, err := scrape.Once(context.Background(), scrape.Server{Base: base})
	if err != nil {
		return
	}
	line := map[string]any{}
	for key, metric := range map[string]*catalog.Metric{
		"running": catalog.ServerRunning, "waiting": catalog.ServerWaiting, "kv_cache_usage": catalog.ServerKVCacheUsage,
		"prompt_tokens_total": catalog.ServerPromptTokens, "output_tokens_total": catalog.ServerOutputTokens,
	} {
		if value, given := page.Values[metric.Name]; given {
			line[key] = value
		}
	}
	p.write(of, asked.Add(time.Since(asked)/2), line)
}

func (p *tape) Done(r *loadgen.Result, _ func() loadgen.Evidence) {
	p.mu.Lock()
	gaps := p.gaps[r.Sequence]
	delete(p.gaps, r.Sequence)
	p.mu.Unlock()
	if r.Outcome == loadgen.Success {
		p.write(r, r.Start.Add(r.LastOutput), map[string]any{"prompt_tokens": r.PromptTokens, "ttft": r.TTFT.Round(time.Microsecond).Seconds(), "gaps": gaps})
	}
}

func record(b *testing.B, r recording) {
	mustRun(b, tool(b, "taskset"), "--all-tasks", "--pid", "--cpu-list", clientCore, strconv.Itoa(r.pid))
	mustRun(b, tool(b, "taskset"), "--all-tasks", "--pid", "--cpu-list", serverCore, strconv.Itoa(os.Getpid()))
	var target loadconfig.Target
	target.SetDefaults()
	target.Name, target.URL, target.API = "engine", r.engine.url, "completions"
	profiles := make([]loadconfig.Profile, 2)
	for i, name := range []string{"canary", "users"} {
		profiles[i].SetDefaults()
		profiles[i].Name, profiles[i].Request.IgnoreEOS, profiles[i].Dataset.PromptTokens.Mean = name, true, 32
	}
	profiles[0].Load, profiles[0].Dataset.OutputTokens.Mean = loadconfig.Load{Rate: r.canary}, float64(r.outputs)
	profiles[1].Dataset.OutputTokens = datasets.Length{Min: r.outputs, Max: 5 * r.outputs}
	for minute := range recordedMinutes {
		profiles[1].Load.Stages = append(profiles[1].Load.Stages, loadconfig.Stage{Rate: r.users * usersAt(float64(minute)), Duration: r.length / recordedMinutes})
	}
	p := &tape{recording: r, began: time.Now(), gaps: map[int][]float64{}}
	engine := loadgen.New(loadgen.Options{Observer: p})
	engine.Commit(must(engine.Prepare(b.Context(), loadconfig.Config{Targets: []loadconfig.Target{target}, Profiles: profiles}))(b))
	time.Sleep(r.length * hoggedFrom / recordedMinutes)
	hog := startProcess(b, onCore(b, clientCore, "nice", "--adjustment=3", "sh", "-c", "while :; do :; done"))
	time.Sleep(r.length - time.Since(p.began))
	engine.Shutdown(b.Context())
	hog.kill()

	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	p.mu.Lock()
	defer p.mu.Unlock()
	must(p.lines.WriteTo(zip))(b)
	must(0, zip.Close())(b)
	rewriteFile(b, "../alerts/internal/replay/testdata/"+r.name+".jsonl.gz", packed.String())
}

func BenchmarkRecordLlamaCpp(b *testing.B) {
	// With six of its thirty layers, the model leaves room for other users on one core.
	var pruned []string
	for layer := 6; layer < 30; layer++ {
		pruned = append(pruned, strconv.Itoa(layer))
	}
	llama := startLlamaCpp(b, "--model", quantized(b, trainedGGUF(b), "Q8_0", "--prune-layers", strings.Join(pruned, ",")), "--parallel", "16")
	record(b, recording{name: "llama.cpp", engine: llama, pid: llama.cmd.Process.Pid, length: 4 * time.Minute, canary: 1.4, users: 0.7, outputs: 16})
}
