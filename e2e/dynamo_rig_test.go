//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The roles of a Dynamo worker.
const (
	dynamoAggregated = "agg"
	dynamoPrefill    = "prefill"
	dynamoDecode     = "decode"
)

// dynamo is Dynamo's frontend, which serves "smol" from mocker workers.
type dynamo struct {
	*server
	env     []string
	workers []*dynamoWorker
}

// dynamoWorker is a mocker. kill is a crash, and stop an orderly exit.
type dynamoWorker struct {
	*process
	// id is the worker's number in replies, in decimal.
	id string
	// mend undoes slow.
	mend func()
}

// startDynamo starts a worker for each role, in order. routerMode is kv or round-robin.
// Dynamo opens ports on every interface whatever it is told, so the test must begin with isolate.
func startDynamo(t testing.TB, routerMode string, roles ...string) *dynamo {
	t.Helper()
	if os.Getenv(isolatedBinary) == "" {
		t.Fatal("Dynamo needs a network of its own: begin the test with `if !isolate(t) { return }`")
	}
	d := &dynamo{env: append(os.Environ(), "DYN_FILE_KV="+t.TempDir(), "HOME="+t.TempDir(), "HF_HUB_OFFLINE=1")}
	address := freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	frontend := d.command(t, "dynamo.frontend", "--http-host", host, "--http-port", port, "--router-mode", routerMode)
	d.server = startServer(t, frontend, address, "/health")
	for _, role := range roles {
		d.addWorker(role)
	}
	for _, worker := range d.workers {
		d.awaitReady(func() error { return d.askFor(worker) })
	}
	return d
}

func (d *dynamo) command(t testing.TB, module string, flags ...string) *exec.Cmd {
	cmd := exec.Command(tool(t, "dynamo-python"), "-m", module, "--discovery-backend", "file")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = d.env
	return cmd
}

// addWorker returns once the frontend lists the worker. The flags are the mocker's, such as --speedup-ratio.
func (d *dynamo) addWorker(role string, flags ...string) *dynamoWorker {
	d.t.Helper()
	before := d.workerIDs()
	flags = append(flags, "--model-path", trainedModel(d.t), "--model-name", "smol", "--disaggregation-mode", role)
	worker := &dynamoWorker{process: startProcess(d.t, d.command(d.t, "dynamo.mocker", flags...)), mend: func() {}}
	worker.awaitReady(func() error {
		added := slices.DeleteFunc(d.workerIDs(), func(id string) bool { return slices.Contains(before, id) })
		if len(added) == 0 {
			return fmt.Errorf("the frontend lists only %v", before)
		}
		worker.id = added[0]
		return nil
	})
	d.workers = append(d.workers, worker)
	return worker
}

func (d *dynamo) workerIDs() (ids []string) {
	d.t.Helper()
	var health struct {
		Instances []struct {
			Endpoint string
			ID       json.Number `json:"instance_id"`
		}
	}
	if err := json.Unmarshal([]byte(d.must(http.MethodGet, "/health")), &health); err != nil {
		d.t.Fatal(err)
	}
	for _, instance := range health.Instances {
		if instance.Endpoint == "generate" {
			ids = append(ids, instance.ID.String())
		}
	}
	return ids
}

// askFor sends one request, and fails unless this worker had a part in it. A worker is listed before it is used.
func (d *dynamo) askFor(worker *dynamoWorker) error {
	body := fmt.Sprintf(`{"model": "smol", "max_tokens": 2, "messages": [{"role": "user", "content": "%d"}],
		"nvext": {"extra_fields": ["worker_id"]}}`, time.Now().UnixNano())
	request, err := http.NewRequest(http.MethodPost, d.url+"/v1/chat/completions", strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := fetchWith(&http.Client{Timeout: patience}, request)
	if err == nil && !strings.Contains(reply, worker.id) {
		return fmt.Errorf("worker %s is not in %s", worker.id, reply)
	}
	return err
}

// slow freezes the worker for this long, again and again, with 10 ms to run in between.
// The frontend finds its workers by itself, so no proxy can be put in the way.
func (w *dynamoWorker) slow(freeze time.Duration) {
	w.mend()
	mending, mended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(mended)
		for {
			_ = w.cmd.Process.Signal(syscall.SIGSTOP)
			time.Sleep(freeze)
			_ = w.cmd.Process.Signal(syscall.SIGCONT)
			select {
			case <-mending:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	w.mend = sync.OnceFunc(func() {
		close(mending)
		<-mended
	})
	w.t.Cleanup(w.mend)
}
