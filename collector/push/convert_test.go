package push

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/prompb"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/collector/scrape"
)

// FuzzServerPages holds that no two pages can make a registry fail, or write text or a
// remote write that is not valid.
func FuzzServerPages(f *testing.F) {
	f.Add(fixture.EnginePage(f, "sglang"), fixture.EnginePage(f, "llama.cpp-9222"))
	f.Add(
		"# TYPE tgi_a summary\ntgi_a{quantile=\"0.5\",le=\"1\"} NaN\n"+
			"tgi_a_sum{le=\"1\"} 1\ntgi_a_count{le=\"1\"} 1\ntgi_a_bucket 1\n",
		"# HELP tgi_a \\\xff\n# TYPE tgi_a histogram\ntgi_a_bucket{le=\"NaN\",quantile=\"1\"} 1\n"+
			"tgi_a_sum{quantile=\"1\"} 1\ntgi_a_count{quantile=\"1\"} 1\ntgi_a 1 5\n",
	)
	f.Add(
		"tgi_queue_size{\"a.b\"=\"c\",target=\"\\n\"} 1\n",
		"# TYPE tgi_b_sum counter\n# TYPE tgi_b histogram\ntgi_b_sum -1\ntgi_b_count 1e300\n",
	)
	f.Fuzz(func(t *testing.T, first, second string) {
		wanted := []scrape.Server{new(fixture.Engine).Server("a"), new(fixture.Engine).Server("b")}
		for i := range wanted {
			wanted[i].Config.Passthrough = true
		}
		servers := collector.NewServers(func(scrape.ID) {})
		servers.Sync(wanted)
		for i, text := range []string{first, second} {
			reading := scrape.Reading{Server: &wanted[i], Status: scrape.Up}
			reading.Source, _ = wanted[i].Source()
			reading.Page, reading.Err = enginepage.Read(
				strings.NewReader(text),
				enginepage.Options{Buckets: true, Passthrough: true},
			)
			if reading.Err != nil {
				reading.Status = scrape.Down
			}
			servers.Keep(reading)
		}
		parser := expfmt.NewTextParser(model.LegacyValidation)
		text := fixture.ExposedText(t, servers)
		families, err := parser.TextToMetricFamilies(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		c := converter{emit: func(labels []prompb.Label, _ *prompb.TimeSeries) {
			for i, label := range labels {
				if label.Value == "" || i > 0 && label.Name <= labels[i-1].Name {
					t.Fatalf("a receiver would refuse %v", labels)
				}
			}
		}}
		c.convert(slices.Collect(maps.Values(families)))
	})
}
