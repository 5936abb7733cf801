//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/prometheus/prompb"
	"google.golang.org/protobuf/encoding/protowire"
)

// distantReceiver takes half a second over each write, and fails one in fifty.
type distantReceiver struct {
	down   atomic.Bool
	writes atomic.Int64

	mu sync.Mutex
	// newest has the time of the latest sample of each series that has begun a write.
	newest map[string]int64
}

func (d *distantReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	packed, _ := io.ReadAll(r.Body)
	time.Sleep(500 * time.Millisecond)
	if d.down.Load() || d.writes.Add(1)%50 == 0 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	body, _ := snappy.Decode(nil, packed)
	_, _, size := protowire.ConsumeField(body)
	var first prompb.WriteRequest
	if first.Unmarshal(body[:size]) != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, sample := range first.Timeseries[0].Samples {
		d.newest[fmt.Sprint(first.Timeseries[0].Labels)] = sample.Timestamp
	}
}

// lag is the age of the newest sample of the series that is furthest behind.
func (d *distantReceiver) lag() (lag time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, at := range d.newest {
		lag = max(lag, time.Since(time.UnixMilli(at)))
	}
	return lag
}

// BenchmarkPush has the fleet of BenchmarkRelease. It pushes three times as often as the default, so that an outage
// of five minutes leaves as much behind as the longest that is held.
func BenchmarkPush(b *testing.B) {
	const interval = 5 * time.Second
	receiver := &distantReceiver{newest: make(map[string]int64)}
	front := httptest.NewServer(receiver)
	b.Cleanup(front.Close)
	server := startMetronome(b, 1000, "-metrics=../collector/testdata/vllm-0.10.2.prom")
	list, _ := json.Marshal([]map[string][]string{{"targets": server.addresses}})
	target := fmt.Sprintf("url: unused, discovery: {file_sd_configs: [{files: [%q]}]}",
		writeFile(b, "replicas.json", string(list)))
	address := freeAddress(b)
	cmd := exec.Command(llmload, "--web.listen-address="+address,
		"--config.file="+writeFile(b, "llmload.yml", meterConfig(target, "rate: 0.1", 64)),
		"--push.protocol=remote-write", "--push.url="+front.URL, "--push.interval="+interval.String())
	meter := startServer(b, cmd, address, "/-/ready")
	time.Sleep(time.Minute)

	var worst time.Duration
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		worst = max(worst, receiver.lag())
	}
	b.ReportMetric(worst.Seconds(), "oldest-s")
	_, memory := meter.usage()
	b.ReportMetric(memory, "peak-MiB")

	receiver.down.Store(true)
	time.Sleep(60 * interval)
	receiver.down.Store(false)
	back := time.Now()
	eventually(b, "the backlog to be sent", func() error {
		if lag := receiver.lag(); lag > 3*interval {
			return fmt.Errorf("it is %s behind", lag)
		}
		return nil
	})
	b.ReportMetric(time.Since(back).Seconds(), "catch-up-s")
	_, memory = meter.usage()
	b.ReportMetric(memory, "outage-peak-MiB")
}
