package push

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// textProtocol has no times, so a push that fails is lost, and the next one carries the counters on.
type textProtocol struct {
	receiver *receiver
	labels   addedLabels
}

func (t textProtocol) push(ctx context.Context, families []*dto.MetricFamily) error {
	var page bytes.Buffer
	packer := gzip.NewWriter(&page)
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(packer, t.labelled(family)); err != nil {
			return fmt.Errorf("writing %s to push: %w", family.GetName(), err)
		}
	}
	if err := packer.Close(); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, anyAddress, &page)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "text/plain")
	request.Header.Set("Content-Encoding", "gzip")
	response, err := t.receiver.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	answer, _ := io.ReadAll(response.Body) // It is in memory.
	return fmt.Errorf("%s: %s", response.Status, answer)
}

func (t textProtocol) finish(ctx context.Context, families []*dto.MetricFamily) error {
	return t.push(ctx, families)
}

// labelled makes a copy, since the family belongs to the gatherer.
func (t textProtocol) labelled(family *dto.MetricFamily) *dto.MetricFamily {
	labelled := &dto.MetricFamily{Name: family.Name, Help: family.Help, Type: family.Type}
	for _, metric := range family.GetMetric() {
		labelled.Metric = append(labelled.Metric, &dto.Metric{
			Label:     t.labels.with(metric.GetLabel()),
			Counter:   metric.GetCounter(),
			Gauge:     metric.GetGauge(),
			Histogram: metric.GetHistogram(),
			Summary:   metric.GetSummary(),
			Untyped:   metric.GetUntyped(),
		})
	}
	return labelled
}
