package push

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
	"golang.org/x/net/http/httpguts"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/weburl"
)

const minInterval = 100 * time.Millisecond

// Config says where to push metrics.
type Config struct {
	// RemoteWrite sends Prometheus's remote write, in place of its text format.
	RemoteWrite bool
	URL         string
	Interval    time.Duration
	Headers     map[string]config.Secret
	// Labels are added to each series that lacks them. job defaults to llmload and instance to the
	// host's name; an empty value leaves a label out.
	Labels map[string]string
}

// Validate reports the first fault, without any secret.
func (c Config) Validate() error {
	if _, err := c.address(); err != nil {
		return fmt.Errorf("the push URL is %w", err)
	}
	if c.Interval < minInterval {
		return fmt.Errorf("the push interval, %s, is below the least, %s", c.Interval, minInterval)
	}
	for name, value := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(string(value)) {
			return errors.New("a push header has a character that HTTP does not allow; write it as Name: value")
		}
	}
	for name, value := range c.Labels {
		validName := model.LegacyValidation.IsValidLabelName(name) && !strings.HasPrefix(name, "__")
		if !validName || !utf8.ValidString(value) {
			return fmt.Errorf("the push label %q is not a valid label", name)
		}
		if isOwnLabel(name) {
			return fmt.Errorf("the push label %q is one of llmload's own; choose another name", name)
		}
	}
	return nil
}

func (c Config) address() (*url.URL, error) { return weburl.Parse(c.URL) }

func isOwnLabel(name string) bool {
	if name == model.BucketLabel || name == model.QuantileLabel {
		return true
	}
	return slices.ContainsFunc(catalog.All(), func(metric *catalog.Metric) bool {
		return metric != catalog.BuildInfo && slices.Contains(metric.Labels, name)
	})
}
