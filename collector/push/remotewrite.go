package push

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/exp/api/remote"
	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/internal/secret"
)

// retries go on until the write is too old. The waits are near Prometheus's own.
var retries = remote.BackoffConfig{Min: 50 * time.Millisecond, Max: 5 * time.Second}

// remoteWrite speaks version 1.0, which every receiver takes. Series go from the converter to the table, which gives
// each a lane, and then wait in the backlog, which sends the lanes side by side and each one in order.
type remoteWrite struct {
	interval time.Duration
	labels   addedLabels
	api      *remote.API
	table    table
	backlog  *backlog
	space    workspace
	// readAt is the time of the latest samples.
	readAt time.Time
}

func newRemoteWrite(to *receiver, labels addedLabels, interval time.Duration) (*remoteWrite, error) {
	client := &http.Client{Transport: to}
	api, err := remote.NewAPI(anyAddress, remote.WithAPIHTTPClient(client), remote.WithAPIBackoff(retries))
	if err != nil {
		return nil, err
	}
	w := &remoteWrite{interval: interval, labels: labels, api: api}
	w.backlog = newBacklog(w.send)
	return w, nil
}

func (w *remoteWrite) push(ctx context.Context, families []*dto.MetricFamily) error {
	// Waiting only brings trouble to the log sooner, so it must not delay the next push.
	ctx, cancel := context.WithTimeout(ctx, w.interval/2)
	defer cancel()
	w.backlog.add(w.read(families))
	return w.backlog.await(ctx)
}

// finish ends every series with a stale marker, in the same write as its last value.
func (w *remoteWrite) finish(ctx context.Context, families []*dto.MetricFamily) error {
	last := w.read(families)
	staleMarkers := w.read(nil)
	w.backlog.add(append(last, staleMarkers...))
	return w.backlog.close(ctx)
}

func (w *remoteWrite) read(families []*dto.MetricFamily) []reading {
	since := w.readAt
	w.readAt = time.Now()
	// A series takes one sample a millisecond. A clock that is set far back is believed, since it may have been wrong.
	if behind := since.UnixMilli() - w.readAt.UnixMilli(); behind >= 0 && behind < 1000 {
		w.readAt = w.readAt.Add(time.Duration(behind+1) * time.Millisecond)
	}
	c := converter{added: w.labels, since: since, now: w.readAt, emit: w.table.put}
	c.convert(families)
	return w.table.take(w.readAt)
}

func (w *remoteWrite) send(ctx context.Context, readings []reading, onRetry func(error)) error {
	request := message{readings: readings, space: &w.space}
	var failure error
	_, err := w.api.Write(ctx, remote.WriteV1MessageType, remote.WriteModeNone, request,
		remote.WithWriteRetryCallback(func(err error) {
			failure = secret.WithoutURL(err)
			onRetry(failure)
		}))
	if err != nil && ctx.Err() != nil {
		return errors.Join(context.Cause(ctx), failure)
	}
	return secret.WithoutURL(err)
}
