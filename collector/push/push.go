// Package push sends a registry's series to a receiver, as text or as Prometheus's remote write.
package push

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/internal/throttle"
)

const (
	failureReminder = 10 * time.Minute
	maxErrBytes     = 400
)

// protocol is a way to hand series to a receiver.
type protocol interface {
	// push returns any trouble that has come to light since the last one.
	push(ctx context.Context, families []*dto.MetricFamily) error
	// finish is the last push, and leaves nothing running.
	finish(ctx context.Context, families []*dto.MetricFamily) error
}

// Pusher sends a registry's series to a receiver. Call one of its methods at a time.
type Pusher struct {
	interval time.Duration
	source   prometheus.Gatherer
	pushedAs string
	receiver *receiver
	protocol protocol
	log      *slog.Logger
}

// New checks c and sends nothing yet. End the Pusher with Close.
func New(c Config, source prometheus.Gatherer, log *slog.Logger) (*Pusher, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	address, _ := c.address() // Validate has passed it.
	labels := newAddedLabels(c.Labels)
	p := &Pusher{
		interval: c.Interval,
		source:   source,
		pushedAs: labels.pushedAs(),
		receiver: newReceiver(address, c.Headers, c.Interval),
		log:      log.With("url", secret.SafeURL(address.String())),
	}
	p.protocol = textProtocol{receiver: p.receiver, labels: labels}
	if c.RemoteWrite {
		var err error
		if p.protocol, err = newRemoteWrite(p.receiver, labels, c.Interval); err != nil {
			return nil, err
		}
	}
	// VictoriaMetrics takes the same path under its /api/.
	if strings.Contains(address.Path, "/metrics/job") && !strings.Contains(address.Path, "/api/") {
		p.log.Warn("This looks like a Pushgateway, which serves the last push for ever; " +
			"push and scrape it at least every 30s, or the rules cannot tell when llmload has died")
	}
	return p, nil
}

// Run pushes at once and then at each interval, until ctx is done.
func (p *Pusher) Run(ctx context.Context) {
	ticker := time.NewTicker(p.interval)
	defer ticker.Stop()
	failures := throttle.Every(failureReminder)
	for {
		err := p.push(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			subject := "failure"
			if errors.Is(err, errDropped) {
				subject = "loss" // which is news, even in an outage that has been told of
			}
			if times, due := failures.Due(subject); due {
				p.log.Warn("Cannot push metrics", "err", p.forLog(err), "failures", times)
			}
		case failures.Recovered(0):
			p.log.Info("Pushing metrics works again")
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// push may return while remote writes are still under way.
func (p *Pusher) push(ctx context.Context) error {
	families, err := p.gather()
	if err != nil {
		return err
	}
	return p.protocol.push(ctx, families)
}

// Close pushes for the last time, and gives up on what has not arrived when ctx is done. The rules still expect the
// site afterwards, since a process cannot know whether another will follow it.
func (p *Pusher) Close(ctx context.Context) error {
	families, err := p.gather()
	return p.forLog(errors.Join(err, p.finish(ctx, families)))
}

// Retire tells the rules to expect no more of the processes that had c's labels, and returns their name.
func Retire(ctx context.Context, c Config, log *slog.Logger) (pushedAs string, _ error) {
	p, err := New(c, nil, log)
	if err != nil {
		return "", err
	}
	return p.pushedAs, p.forLog(p.finish(ctx, []*dto.MetricFamily{p.pushingFamily(retired)}))
}

func (p *Pusher) finish(ctx context.Context, families []*dto.MetricFamily) error {
	defer p.receiver.client.CloseIdleConnections()
	return p.protocol.finish(ctx, families)
}

// forLog makes one line without secrets, since a receiver may quote the request.
func (p *Pusher) forLog(err error) error {
	if err == nil {
		return nil
	}
	scrubbed := strings.TrimSpace(secret.Scrub(err.Error(), p.receiver.secrets...))
	return errors.New(text.OneLine(strings.ReplaceAll(scrubbed, "\n", "; "), maxErrBytes))
}
