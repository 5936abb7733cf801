package collector

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/llmload/llmload/collector/internal/enginepage"
)

func TestEnginesGetStableNames(t *testing.T) {
	const tgi = `tgi_queue_size 3
tgi_batch_current_size 2
# TYPE tgi_request_generated_tokens histogram
tgi_request_generated_tokens_bucket{le="+Inf"} 4
tgi_request_generated_tokens_sum 80
tgi_request_generated_tokens_count 4
# TYPE tgi_request_duration summary
tgi_request_duration{quantile="0.5"} 1
tgi_request_duration_sum 6
tgi_request_duration_count 4`
	sglang := []string{
		`llmload_server_requests_running{engine="0",model="m",target="t"} 5`,
		`llmload_server_requests_running{engine="1",model="m",target="t"} 7`,
		`llmload_server_requests_waiting{engine="0",model="m",target="t"} 4`,
		`llmload_server_kv_cache_usage_ratio{engine="0",model="m",target="t"} 0.5`,
		`llmload_server_output_tokens_total{model="m",target="t"} 120`,
		`llmload_server_queue_time_seconds_count{engine="0",model="m",target="t"} 9`,
		`llmload_server_time_to_first_token_seconds_bucket{model="m",target="t",le="0.1"} 3`,
		`llmload_server_time_to_first_token_seconds_count{model="m",target="t"} 9`,
	}
	for name, test := range map[string]struct {
		page string
		want []string
	}{
		"vLLM with old and new names": {enginePage(t, "vllm-0.10.2"), []string{
			`llmload_server_up{target="t"} 1`,
			`llmload_server_prefix_cache_hits_total{engine="0",model="tiny",target="t"} 144`,
			`llmload_server_inter_token_latency_seconds_count{engine="0",model="tiny",target="t"} 102`,
			`llmload_server_queue_time_seconds_bucket{engine="0",model="tiny",target="t",le="0.3"} 19`,
			"!server_time_per_output_token", "!vllm:", "!process_"}},
		"vLLM 0.16": {enginePage(t, "vllm-0.16.0"), []string{
			`llmload_server_output_tokens_total{engine="0",model="smol",target="t"} 52`,
			`llmload_server_inter_token_latency_seconds_count{engine="0",model="smol",target="t"} 40`,
			`llmload_server_time_per_output_token_seconds_count{engine="0",model="smol",target="t"} 12`}},
		"old vLLM, with CRLF": {"vllm:gpu_cache_usage_perc{model_name=\"m\"} 0.25\r\nvllm:time_per_output_token_seconds_sum 1\r\nvllm:time_per_output_token_seconds_count 7\r\n", []string{
			`llmload_server_kv_cache_usage_ratio{model="m",target="t"} 0.25`,
			`llmload_server_inter_token_latency_seconds_count{target="t"} 7`, "!server_time_per_output_token"}},
		"llama.cpp": {enginePage(t, "llama.cpp-9222"), []string{
			`llmload_server_output_tokens_total{target="t"} 1663`, `llmload_server_requests_running{target="t"} 0`, "!kv_cache"}},
		"SGLang":                  {enginePage(t, "sglang"), sglang},
		"SGLang with underscores": {strings.ReplaceAll(enginePage(t, "sglang"), "sglang:", "sglang_"), sglang},
		"TGI": {tgi, []string{`llmload_server_requests_waiting{target="t"} 3`, `llmload_server_output_tokens_total{target="t"} 80`,
			`llmload_server_request_duration_seconds_sum{target="t"} 6`}},
		"values that are no amounts": {"vllm:num_requests_running NaN\nvllm:num_requests_waiting -1\nvllm:prompt_tokens_total +Inf\nvllm:generation_tokens_total 5\n", []string{
			`llmload_server_output_tokens_total{target="t"} 5`, "!requests_", "!prompt_tokens"}},
		"a repeated series": {"vllm:num_requests_running 2\nvllm:num_requests_running{engine=\"\"} 3\n", []string{`llmload_server_requests_running{target="t"} 2`}},
		"buckets that fall": {"tgi_request_duration_bucket{le=\"1\"} 4\ntgi_request_duration_bucket{le=\"2\"} 3\ntgi_request_duration_sum 1\ntgi_request_duration_count 4\n", []string{
			`llmload_server_request_duration_seconds_count{target="t"} 4`, `!le="1"`}},
		"a long line of no interest": {"other{a=\"" + strings.Repeat("tgi_queue_size 9 ", 1e4) + "\"} 1\ntgi_queue_size 1\n", []string{`llmload_server_requests_waiting{target="t"} 1`}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				servers, _ := startServers(t, (&fakeEngine{page: test.page}).server("t"))
				wantLines(t, exposedText(t, servers), test.want...)
			})
		})
	}
}

func TestPagesPastALimitAreRefused(t *testing.T) {
	numbered := func(format string, count int) string {
		var page strings.Builder
		for i := range count {
			fmt.Fprintf(&page, format, i)
		}
		return page.String()
	}
	for want, page := range map[string]string{
		"over 16 MiB":            "tgi_queue_size 1\n" + strings.Repeat("# padding padding\n", 1<<20),
		"limit of 20000":         numbered("tgi_queue_size{a=\"%d\"} 1\n", 20_001),
		"over 256 pairs":         numbered("vllm:num_requests_running{engine=\"%d\"} 1\n", 257),
		"over 256 bytes":         "tgi_queue_size{model=\"" + strings.Repeat("x", 257) + "\"} 1\n",
		"over 32 KiB":            "tgi_queue_size{a=\"" + strings.Repeat("x", 33<<10) + "\"} 1\n",
		"text format":            "tgi_queue_size{model=\"\xff\"} 1\n",
		"no series of an engine": "<html>go_goroutines 3</html>",
	} {
		_, err := ScrapeOnce(t.Context(), (&fakeEngine{page: page}).server("t"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func passingThrough(target, page string) Server {
	server := (&fakeEngine{page: page}).server(target)
	server.Config.Passthrough = true
	return server
}

func TestPassthroughKeepsOnlyTheEnginesSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := passingThrough("t", enginePage(t, "vllm-0.10.2")+`llmload_server_up{target="t"} 0
vllm:clash{target="a",exported_target="b",zone="c",job="d"} 1
vllm:twice{target="a"} 1
vllm:twice{exported_target="a"} 2
vllm:reserved{__a="b"} 1
vllm:huge{a="`+strings.Repeat("x", 3000)+`"} 1`)
		server.Labels = map[string]string{"zone": "eu"}
		servers, _ := startServers(t, server)
		wantLines(t, exposedText(t, servers),
			`llmload_server_up{target="t",zone="eu"} 1`,
			"# TYPE vllm:generation_tokens_total counter",
			`vllm:generation_tokens_total{engine="0",model_name="tiny",target="t",zone="eu"} 121`,
			"# TYPE vllm:request_queue_time_seconds histogram",
			`vllm:request_queue_time_seconds_bucket{engine="0",model_name="tiny",target="t",zone="eu",le="0.3"} 19`,
			`vllm:clash{exported_exported_target="a",exported_job="d",exported_target="b",exported_zone="c",target="t",zone="eu"} 1`,
			`vllm:twice{exported_target="a",target="t",zone="eu"} 1`,
			"!process_", "!python_", "!_created", "!vllm:reserved", "!vllm:huge")
	})
}

func TestServersThatDisagreeDoNotBreakThePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers, _ := startServers(t,
			passingThrough("a", "# HELP vllm:x One.\n# TYPE vllm:x gauge\nvllm:x 1\n# TYPE vllm:y gauge\nvllm:y 1\nvllm:z_count 1\n"),
			passingThrough("b", "# HELP vllm:x Two.\n# TYPE vllm:x gauge\nvllm:x 2\n# TYPE vllm:y counter\nvllm:y 2\n# TYPE vllm:z histogram\nvllm:z_sum 1\nvllm:z_count 1\n"))
		wantLines(t, exposedText(t, servers), "# HELP vllm:x One.", `vllm:x{target="a"} 1`, `vllm:x{target="b"} 2`, `!vllm:y{target="b"}`, "!vllm:z_sum")
	})
}

func TestReplicasKeepOnlySumAndCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := (&fakeEngine{page: enginePage(t, "vllm-0.10.2")}).server("t")
		server.Replica = "r"
		servers, _ := startServers(t, server)
		elapse(maxStagger)
		const count = `llmload_server_queue_time_seconds_count{engine="0",model="tiny",replica="r",target="t"} 19`
		wantLines(t, exposedText(t, servers), count, "!_bucket")
		server.Config.Buckets = true
		servers.Sync([]Server{server})
		elapse(maxStagger)
		wantLines(t, exposedText(t, servers), count, `llmload_server_queue_time_seconds_bucket{engine="0",model="tiny",replica="r",target="t",le="0.3"} 19`)
	})
}

// FuzzServerPages holds that no two pages can make a registry fail, or write text or a remote write that is not valid.
func FuzzServerPages(f *testing.F) {
	f.Add(enginePage(f, "sglang"), enginePage(f, "llama.cpp-9222"))
	f.Add("# TYPE tgi_a summary\ntgi_a{quantile=\"0.5\",le=\"1\"} NaN\ntgi_a_sum{le=\"1\"} 1\ntgi_a_count{le=\"1\"} 1\ntgi_a_bucket 1\n",
		"# HELP tgi_a \\\xff\n# TYPE tgi_a histogram\ntgi_a_bucket{le=\"NaN\",quantile=\"1\"} 1\ntgi_a_sum{quantile=\"1\"} 1\ntgi_a_count{quantile=\"1\"} 1\ntgi_a 1 5\n")
	f.Add("tgi_queue_size{\"a.b\"=\"c\",target=\"\\n\"} 1\n", "# TYPE tgi_b_sum counter\n# TYPE tgi_b histogram\ntgi_b_sum -1\ntgi_b_count 1e300\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		servers := &Servers{scrapers: make(map[serverKey]*scraper)}
		for target, text := range map[string]string{"a": first, "b": second} {
			page, _ := enginepage.Read(strings.NewReader(text), enginepage.Options{Buckets: true, Passthrough: true})
			one := &scraper{}
			one.server.Store(&Server{Target: target, Config: ServerConfig{Passthrough: true}})
			one.reading.Store(&reading{page: page, buckets: true})
			servers.scrapers[serverKey{target: target}] = one
		}
		parser := expfmt.NewTextParser(model.LegacyValidation)
		text := exposedText(t, servers)
		families, err := parser.TextToMetricFamilies(strings.NewReader(text))
		if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		var writer remoteWriter
		for name, family := range families {
			for _, metric := range family.GetMetric() {
				writer.add(name, metric)
			}
		}
		for _, series := range writer.plain {
			for i, label := range series.Labels {
				if label.Value == "" || i > 0 && label.Name <= series.Labels[i-1].Name {
					t.Fatalf("a receiver would refuse %v", series.Labels)
				}
			}
		}
	})
}
