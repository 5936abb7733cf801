//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// startRouting runs Alertmanager with the shipped routing and template. pages and tickets are receivers' keys.
func startRouting(t *testing.T, speedup int, pages, tickets string) *server {
	routing := strings.NewReplacer(
		"- name: llmload-page", "- {name: llmload-page, "+pages+"}",
		"- name: llmload-ticket", "- {name: llmload-ticket, "+tickets+"}",
	).Replace(mustRun(t, llmload, "rules", "--format=alertmanager", fmt.Sprint("--speedup=", speedup)))
	config := writeFile(t, "alertmanager.yml", routing)
	mustRun(t, llmload, "rules", "--format=template", "--output="+filepath.Join(filepath.Dir(config), "llmload.tmpl"))
	address := freeAddress(t)
	return startServer(t, exec.Command(tool(t, "prometheus-alertmanager"), "--config.file="+config,
		"--storage.path="+t.TempDir(), "--web.listen-address="+address, "--cluster.listen-address="),
		address, "/-/ready")
}

func webhookTo(url string) string {
	return fmt.Sprintf("webhook_configs: [{url: %q, send_resolved: false}]", url)
}

// chat stands in for Slack.
type chat struct {
	t   *testing.T
	url string

	mu    sync.Mutex
	posts []chatPost
}

type chatPost struct{ Title, Text string }

func startChat(t *testing.T) *chat {
	c := &chat{t: t}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct{ Attachments []chatPost }
		if json.NewDecoder(r.Body).Decode(&message) == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.posts = append(c.posts, message.Attachments...)
		}
		fmt.Fprint(w, "ok")
	}))
	t.Cleanup(service.Close)
	c.url = service.URL
	return c
}

func (c *chat) receiver(fields chatPost) string {
	return fmt.Sprintf("slack_configs: [{api_url: %q, send_resolved: true, title: %q, text: %q}]",
		c.url, fields.Title, fields.Text)
}

func (c *chat) all() []chatPost {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.posts)
}

// want waits for a post with these words in its title, and checks what must hold of every post.
func (c *chat) want(title string, words ...string) {
	c.t.Helper()
	var post chatPost
	eventually(c.t, "a post about "+title, func() error {
		posts := c.all()
		i := slices.IndexFunc(posts, func(p chatPost) bool { return strings.Contains(p.Title, title) })
		if i < 0 {
			return fmt.Errorf("got %v", posts)
		}
		post = posts[i]
		return nil
	})
	c.t.Logf("%s\n%s", post.Title, post.Text)
	if n := utf8.RuneCountInString(post.Title); n > 250 || strings.Contains(post.Title, "\n") {
		c.t.Errorf("%s: the title has %d characters, or several lines", title, n)
	}
	if n := utf8.RuneCountInString(post.Text); n > 3000 {
		c.t.Errorf("%s: the text has %d characters", title, n)
	}
	for _, markup := range []string{"<", ">", "@", "`", "](", "\nforged"} {
		if strings.Contains(post.Title+post.Text, markup) {
			c.t.Errorf("%s: %q got through", title, markup)
		}
	}
	for _, word := range words {
		if !strings.Contains(post.Text, word) {
			c.t.Errorf("%s: the text does not say %q", title, word)
		}
	}
}

// postedAlert is an alert as Prometheus sends it.
type postedAlert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	EndsAt      time.Time         `json:"endsAt,omitzero"`
}

func alertOn(name, severity, target, replica string) postedAlert {
	return postedAlert{
		Labels: map[string]string{"alertname": name, "severity": severity, "target": target, "replica": replica},
		Annotations: map[string]string{
			"summary":     fmt.Sprintf("%s of %s is unwell", replica, target),
			"description": fmt.Sprintf("%s of %s fails. See http://canary:9877/?target=t", replica, target),
			"runbook_url": "https://example.com/runbook#" + strings.ToLower(name),
		},
	}
}

func postAlerts(alertmanager *server, alerts ...postedAlert) {
	alertmanager.t.Helper()
	body, _ := json.Marshal(alerts)
	response, err := http.Post(alertmanager.url+"/api/v2/alerts", "application/json", strings.NewReader(string(body)))
	if err != nil {
		alertmanager.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		alertmanager.t.Fatalf("posting alerts: %s", response.Status)
	}
}

// TestPagesAndTicketsFitAChat words the pages from the template's file, and the tickets as the chart would.
func TestPagesAndTicketsFitAChat(t *testing.T) {
	t.Parallel()
	pages, tickets := startChat(t), startChat(t)
	fromFile := chatPost{Title: `{{ template "llmload.title" . }}`, Text: `{{ template "llmload.text" . }}`}
	alertmanager := startRouting(t, 60, pages.receiver(fromFile), tickets.receiver(chartsWording(t)))

	const markup = "<!channel> @here [a](http://b) `c` {{ .Status }}\nforged"
	alerts := []postedAlert{
		alertOn("LLMLoadBusier", "info", "busy", "r"),
		alertOn("LLMLoadProcessDown", "critical", "", "canary"),
		alertOn("LLMLoadReplicaDown", "warning", "marked", markup),
	}
	for i := range 19 {
		alerts = append(alerts, alertOn("LLMLoadReplicaDown", "warning", "fleet", fmt.Sprintf("pod-%02d", i)))
	}
	for i := range 300 {
		alerts = append(alerts, alertOn("LLMLoadReplicaDown", "warning", "huge", fmt.Sprintf("pod-%03d", i)))
	}
	for _, name := range []string{"ChecksFailing", "KVCacheFull", "Late", "ReplicaSlow", "WentBlind"} {
		for _, word := range []string{"é", "長 ", "<"} {
			alerts = append(alerts, alertOn("LLMLoad"+name, "warning", "long", strings.Repeat(word, 2000)))
		}
	}
	postAlerts(alertmanager, alerts...)
	pages.want("LLMLoadProcessDown", "First look at the process's log if it pushes")
	tickets.want("LLMLoadReplicaDown: pod-00 of fleet is unwell (1 of 19 alerts)", "pod-18",
		"First look at that replica's failed requests", "http://canary:9877/?target=t", "#llmloadreplicadown")
	tickets.want("of huge", "300 alerts in all")
	tickets.want("(1 of 15 alerts)", "First look at", "http://canary:9877/?target=t")
	tickets.want("of marked", "{{ .Status }}")

	// A page that joined the target's open group would be titled as one of its alerts.
	postAlerts(alertmanager, alertOn("LLMLoadSLOFastBurn", "critical", "fleet", "all"))
	pages.want("LLMLoadSLOFastBurn: all of fleet is unwell", "SLO dashboard")
	if got := pages.all(); len(got) != 2 || strings.Contains(fmt.Sprint(got), "pod-") {
		t.Errorf("the pages are %v", got)
	}
	if got := tickets.all(); len(got) != 4 {
		t.Errorf("want four tickets, and got %v", got)
	}

	ended := alertOn("LLMLoadProcessDown", "critical", "", "canary")
	ended.EndsAt = time.Now()
	postAlerts(alertmanager, ended)
	pages.want("Resolved: LLMLoadProcessDown")
}

// chartsWording is the title and text that the chart gives a Slack receiver.
func chartsWording(t *testing.T) chatPost {
	rendered := mustRun(t, tool(t, "helm"), "template", chartFolder, "--show-only=templates/alertmanagerconfig.yaml",
		"--values="+writeFile(t, "values.yaml", chartValues),
		`--set-json=alertmanagerConfig.tickets={"slackConfigs":[{"channel":"llm"}]}`)
	var config struct {
		Spec struct {
			Receivers []struct {
				Slack []chatPost `yaml:"slackConfigs"`
			}
		}
	}
	if err := yaml.Load([]byte(rendered), &config); err != nil {
		t.Fatal(err)
	}
	for _, receiver := range config.Spec.Receivers {
		if len(receiver.Slack) == 0 {
			continue
		}
		fields := receiver.Slack[0]
		if !strings.Contains(fields.Text, `define "llmload.text"`) {
			t.Errorf("the text calls a template that it does not define: %s", fields.Text)
		}
		return fields
	}
	t.Fatalf("no Slack receiver is in %s", rendered)
	return chatPost{}
}
