//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// server is a process that serves HTTP.
type server struct {
	*process
	// address is host:port, and url the same after http://.
	address, url string
}

// startServer starts a program that will listen on address, and waits until readyPath answers.
func startServer(t testing.TB, cmd *exec.Cmd, address, readyPath string) *server {
	t.Helper()
	s := &server{startProcess(t, cmd), address, "http://" + address}
	s.awaitReady(func() error {
		_, err := fetch(http.MethodGet, s.url+readyPath)
		return err
	})
	return s
}

// startLLMLoad starts the daemon or the demo on a free port, with its lifecycle routes on.
func startLLMLoad(t testing.TB, args ...string) *server {
	t.Helper()
	address := freeAddress(t)
	return startServer(t, exec.Command(llmload, append(args, "--web.listen-address="+address, "--web.enable-lifecycle")...), address, "/-/ready")
}

// startSimulator starts `llmload simulate`. Switch a fault with must("PUT", "/-/fault?kind=stall").
func startSimulator(t testing.TB, flags ...string) *server {
	t.Helper()
	address := freeAddress(t)
	return startServer(t, exec.Command(llmload, append([]string{"simulate", "--web.listen-address=" + address}, flags...)...), address, "/health")
}

// startLlamaCpp serves the tiny model as "tiny", in four slots of 2,048 tokens. A token of a prompt
// is about one character. The flags override those set here.
func startLlamaCpp(t testing.TB, flags ...string) *server {
	t.Helper()
	return startLlamaCppAt(t, freeAddress(t), flags...)
}

func startLlamaCppAt(t testing.TB, address string, flags ...string) *server {
	t.Helper()
	host, port, _ := net.SplitHostPort(address)
	args := []string{
		"--model", writeTinyModel(t), "--alias", "tiny", "--host", host, "--port", port, "--metrics",
		"--ctx-size", "8192", "--parallel", "4", "--threads", "1", "--cache-ram", "0", "--offline", "--no-webui",
	}
	return startServer(t, exec.Command(tool(t, "llama-server"), append(args, flags...)...), address, "/health")
}

// startRouter has llama.cpp serve the models in a folder, one at a time.
func startRouter(t testing.TB, folder string) *server {
	t.Helper()
	address := freeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(tool(t, "llama-server"), "--models-dir", folder, "--models-max", "1", "--host", host, "--port", port,
		"--ctx-size", "2048", "--threads", "1", "--offline", "--no-webui")
	return startServer(t, cmd, address, "/health")
}

// must makes a request with no body that has to succeed, and returns the answer.
func (s *server) must(method, path string) string {
	s.t.Helper()
	body, err := fetch(method, s.url+path)
	if err != nil {
		s.t.Fatal(err)
	}
	return body
}

// fetch makes a request with no body. Any status but 2xx is an error.
func fetch(method, url string) (string, error) {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return "", err
	}
	return fetchWith(&http.Client{Timeout: patience}, request)
}

func fetchWith(client *http.Client, request *http.Request) (string, error) {
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %.1000s", request.Method, request.URL, response.Status, body)
	}
	return string(body), err
}

// exposition is one scrape of /metrics.
type exposition map[string]*dto.MetricFamily

func (s *server) scrape() exposition {
	s.t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(s.must(http.MethodGet, "/metrics")))
	if err != nil {
		s.t.Fatal(err)
	}
	return families
}

// sum adds up the series of a family that have all the labels, each given as "name=value".
// A histogram gives its count, and a missing family 0.
func (e exposition) sum(family string, labels ...string) (total float64) {
	for _, series := range e[family].GetMetric() {
		matches := 0
		for _, pair := range series.GetLabel() {
			for _, label := range labels {
				if label == pair.GetName()+"="+pair.GetValue() {
					matches++
				}
			}
		}
		if matches == len(labels) {
			total += series.GetCounter().GetValue() + series.GetGauge().GetValue() + series.GetUntyped().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
	}
	return total
}

// awaitMetric waits until a sum has reached the given value, and returns that scrape.
func (s *server) awaitMetric(atLeast float64, family string, labels ...string) (scraped exposition) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%s%v to reach %v", family, labels, atLeast), func() error {
		scraped = s.scrape()
		if got := scraped.sum(family, labels...); got < atLeast {
			return fmt.Errorf("it is %v", got)
		}
		return nil
	})
	return scraped
}

// settle pauses the daemon, and returns its metrics once every request has been counted.
func (s *server) settle() (scraped exposition) {
	s.t.Helper()
	s.must(http.MethodPost, "/-/pause")
	// A scrape is not atomic, so two in a row must agree.
	previous := -1.0
	eventually(s.t, "requests to drain", func() error {
		scraped = s.scrape()
		inFlight, ended := scraped.sum("llmload_requests_in_flight"), scraped.sum("llmload_requests_total")
		if inFlight == 0 && ended == previous {
			return nil
		}
		previous = ended
		return fmt.Errorf("%v are in flight", inFlight)
	})
	return scraped
}
