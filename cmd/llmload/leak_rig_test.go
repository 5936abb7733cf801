//go:build unix && !race

package main

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf16"
)

// This file has a server that gives away all that it can, and the places in a config that it can learn from.

// object is a part of a config or of a reply.
type object = map[string]any

func jsonOf[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func inJSONString(text string) string { return strings.Trim(jsonOf(text), `"`) }

func asJSONEscapes(text string) string {
	var spelled strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&spelled, `\u%04x`, unit)
	}
	return spelled.String()
}

func asEntities(text string) string {
	var spelled strings.Builder
	for _, char := range text {
		fmt.Fprintf(&spelled, "&#%d;", char)
	}
	return spelled.String()
}

var spellings = []func(string) string{
	func(text string) string { return text },
	func(text string) string { return text[:len(text)*2/3] + "..." },
	func(text string) string { return "..." + text[len(text)/3:] },
	func(text string) string { return strings.ReplaceAll(inJSONString(text), "/", `\/`) },
	func(text string) string { return inJSONString(inJSONString(text)) },
	func(text string) string { return url.QueryEscape(url.QueryEscape(text)) },
	func(text string) string { return strings.ReplaceAll(text, " ", "_") },
	func(text string) string { return base64.StdEncoding.EncodeToString([]byte("me:" + text)) },
	func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte("user:" + text)) },
	func(text string) string { return hex.EncodeToString([]byte(text)) },
	asJSONEscapes, asEntities,
	inJSONString, strconv.QuoteToASCII, url.QueryEscape, url.PathEscape, html.EscapeString, strings.ToUpper,
}

func reply(status, header, body string) string {
	const format = "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %d\r\n%s\r\n%s"
	return fmt.Sprintf(format, status, len(body), header, body)
}

func refusal(fields object) string {
	return reply("400 Bad Request", "", jsonOf(object{"error": fields}))
}

func stream(events ...string) string {
	return reply("200 OK", "Content-Type: text/event-stream\r\n", "data: "+strings.Join(events, "\n\ndata: ")+"\n\n")
}

func choice(delta object, finish, model string) string {
	return jsonOf(object{"model": model, "choices": []object{{"delta": delta, "finish_reason": finish}}})
}

// channels are the parts of a reply that a server can put text in.
var channels = []func(text string) string{
	func(text string) string { return refusal(object{"message": "refused " + text}) },
	func(text string) string { return refusal(object{"message": "no", "code": text, "param": "x_" + text}) },
	func(text string) string {
		return reply("422 No", "", jsonOf(object{"detail": []object{{"input": text}}}))
	},
	func(text string) string { return reply("500 No", "", "Traceback: "+text) },
	func(text string) string { return reply("502 No", "", "<html><title>"+text+"</title></html>") },
	func(text string) string { return reply("503 "+text, "", "") },
	func(text string) string { return reply("500 No", "X-Seen: "+text+"\r\nServer: "+text+"\r\n", "") },
	func(text string) string { return reply("500 No", "X-Request-Id: "+text+"\r\n", "") },
	func(text string) string { return reply("302 Found", "Location: /why/"+url.PathEscape(text)+"\r\n", "") },
	func(text string) string { return reply("200 OK", "Content-Encoding: "+text+"\r\n", "junk") },
	func(text string) string { return reply("200 OK", "", text) },
	func(text string) string { return reply("200 OK", "", jsonOf(object{"output": text})) },
	func(text string) string {
		return stream(jsonOf(object{"error": object{"message": text, "type": text}}))
	},
	func(text string) string { return stream(`{"choices":[{"delta":{"content":"` + text) },
	func(text string) string { return stream(choice(object{"content": text}, "stop", "m"), "[DONE]") },
	func(text string) string { return stream(choice(object{"content": "a"}, text, text), "[DONE]") },
	func(text string) string { return stream(choice(object{}, text, "m"), "[DONE]") },
	func(text string) string { return stream(choice(object{"content": "a"}, "error "+text, "m"), "[DONE]") },
	func(text string) string { return "HTTP/1.1 200 OK\r\n(" + text + ")\r\n\r\n" },
	func(text string) string { return text + "\r\n\r\n" },
	func(text string) string { return reply("500 No", "", "no") + text },
}

// plant is a secret, or private text, in one place of a config.
type plant struct {
	text string
	// marks are the parts of text that nothing else has.
	marks           []string
	target, profile object
	// url is the tattler's, and folder holds the config.
	url, folder string
	t           *testing.T
}

// file returns the path of a new file.
func (p *plant) file(content string) string {
	file, err := os.CreateTemp(p.folder, "*.jsonl")
	if err == nil {
		_, err = file.WriteString(content)
		file.Close()
	}
	if err != nil {
		p.t.Fatal(err)
	}
	return file.Name()
}

func (p *plant) address(user *url.Userinfo) string {
	return strings.Replace(p.url, "//", "//"+user.String()+"@", 1)
}

func (p *plant) http(key string, value any) { p.target["http"] = object{key: value} }

func (p *plant) header(name, key, value string) {
	p.http("http_headers", object{name: object{key: []string{value}}})
}

func (p *plant) oauth(key string, value any) {
	p.http("oauth2", object{"client_id": "me", "token_url": p.url + "/refuse", key: value})
}

func (p *plant) metrics(address string) { p.target["server_metrics"] = object{"url": address} }

func (p *plant) discovery(asked object) {
	p.target["discovery"] = object{"http_sd_configs": []object{asked}}
}

func (p *plant) extra(key string, value any) {
	p.profile["request"] = object{"extra_body": object{key: value}}
}

func (p *plant) rows(rows ...string) object {
	dataset := object{"path": p.file(strings.Join(rows, "\n"))}
	p.profile["dataset"] = dataset
	return dataset
}

var secretPlaces = map[string]func(*plant){
	"api_key":      func(p *plant) { p.target["api_key"] = p.text },
	"api_key_file": func(p *plant) { p.target["api_key_file"] = p.file(p.text) },
	"key_header":   func(p *plant) { p.target["api_key"], p.target["api_key_header"] = p.text, "X-Team" },
	"url_password": func(p *plant) { p.target["url"] = p.address(url.UserPassword("me", p.text)) },
	"url_user":     func(p *plant) { p.target["url"] = p.address(url.User(p.text)) },
	"url_query":    func(p *plant) { p.target["url"] = p.url + "?code=" + url.QueryEscape(p.text) },
	"basic":        func(p *plant) { p.http("basic_auth", object{"username": "me", "password": p.text}) },
	"basic_file":   func(p *plant) { p.http("basic_auth", object{"username": "me", "password_file": p.file(p.text)}) },
	"bearer_file":  func(p *plant) { p.http("bearer_token_file", p.file(p.text)) },
	"credentials":  func(p *plant) { p.http("authorization", object{"type": "Token", "credentials": p.text}) },
	"header_value": func(p *plant) { p.header("X-Team", "values", p.text) },
	"header_file":  func(p *plant) { p.header("X-Team", "files", p.file(p.text)) },
	"cookie":       func(p *plant) { p.header("Cookie", "secrets", "lang=en; sid="+p.text+"; theme=dark") },
	"proxy":        func(p *plant) { p.http("proxy_url", p.address(url.UserPassword("me", p.text))) },
	"oauth_token":  func(p *plant) { p.oauth("token_url", p.url+"/grant") },
	"oauth_secret": func(p *plant) { p.oauth("client_secret", p.text) },
	"oauth_file":   func(p *plant) { p.oauth("client_secret_file", p.file(p.text)) },
	"oauth_param":  func(p *plant) { p.oauth("endpoint_params", object{"assertion": p.text}) },
	"oauth_url":    func(p *plant) { p.oauth("token_url", p.url+"/refuse?code="+url.QueryEscape(p.text)) },
	"body_named":   func(p *plant) { p.extra("api_key", p.text) },
	"body_unnamed": func(p *plant) { p.extra("metadata", []object{{"dsn": p.text}}) },
	"body_url":     func(p *plant) { p.extra("api_base", p.address(url.UserPassword("svc", p.text))) },
	"body_dsn":     func(p *plant) { p.extra("dsn", "user=me;password="+url.QueryEscape(p.text)) },
	"metrics_url":  func(p *plant) { p.metrics(p.address(url.UserPassword("me", p.text))) },
	"metrics_key":  func(p *plant) { p.metrics(p.url + "?code=" + url.QueryEscape(p.text)) },
	"body_setting": func(p *plant) { p.extra("model_url", object{"name": p.url + "?sig=" + url.QueryEscape(p.text)}) },
}

var discoveryPlaces = map[string]func(*plant){
	"sd_token": func(p *plant) { p.discovery(object{"url": p.url + "/sd", "bearer_token": p.text}) },
	"sd_url":   func(p *plant) { p.discovery(object{"url": p.url + "/sd?code=" + url.QueryEscape(p.text)}) },
	"sd_file":  func(p *plant) { p.discovery(object{"url": p.url + "/sd", "bearer_token_file": p.file(p.text)}) },
}

var privatePlaces = map[string]func(*plant){
	"prompt":      func(p *plant) { p.rows(jsonOf(object{"prompt": p.text})) },
	"broken_row":  func(p *plant) { p.rows(jsonOf(object{"prompt": p.text}), `{"prompt": "`+p.text) },
	"system":      func(p *plant) { p.rows(jsonOf(object{"prompt": "Hello", "system": p.text})) },
	"instruction": func(p *plant) { p.rows(`{"prompt": "Hello"}`)["instruction"] = p.text },
	"body_prose":  func(p *plant) { p.extra("documents", []object{{"text": p.text}}) },
	"expected": func(p *plant) {
		p.rows(jsonOf(object{"prompt": "Hello", "answer": p.text}))["columns"] = object{"expected": "answer"}
		p.profile["checks"] = []object{{"method": "contains"}}
	},
	"check": func(p *plant) {
		p.rows(jsonOf(object{"prompt": p.text}))
		p.profile["checks"] = []object{{"method": "contains", "expected": p.text}}
	},
	"tools": func(p *plant) {
		tool := object{"type": "function", "function": object{"name": "f", "description": p.text}}
		p.rows(jsonOf(object{"prompt": "Hello", "tools": []object{tool}}))
	},
}

// tattler echoes a plant in every spelling through every channel, in a seeded order.
type tattler struct {
	*plant
	order []int
	sent  atomic.Int64
}

func (s *tattler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	// The scrape's own secrets are not sent with the prompts.
	if s.target["server_metrics"] != nil && r.Method == http.MethodPost {
		http.NotFound(w, r)
		return
	}
	turn := s.order[int(s.sent.Add(1))%len(s.order)]
	text := spellings[turn%len(spellings)](s.text)
	switch r.URL.Path {
	case "/grant":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, jsonOf(object{"access_token": s.text, "token_type": "Bearer"}))
	case "/refuse":
		http.Error(w, "refused "+text, http.StatusBadRequest)
	case "/v1/chat/completions":
		writeRaw(w, channels[turn/len(spellings)](text))
	// Discovery and the scrape ask too seldom to try each channel. These get into their errors.
	case "/sd":
		writeRaw(w, reply("503 "+text, "", ""))
	default:
		writeRaw(w, "HTTP/1.1 200 OK\r\n("+text+")\r\n\r\n")
	}
}

func writeRaw(w http.ResponseWriter, text string) {
	conn, _, _ := http.NewResponseController(w).Hijack()
	defer conn.Close()
	fmt.Fprint(conn, text)
}

// garden is a config with a target and a profile for each plant, named after its place.
type garden struct {
	file   string
	plants map[string]*plant
}

// newGarden makes each plant's text of a format with a %s for each of three marks.
func newGarden(t *testing.T, seed uint64, format string, places map[string]func(*plant)) garden {
	g := garden{file: filepath.Join(t.TempDir(), "llmload.yml"), plants: make(map[string]*plant)}
	var targets, profiles []object
	for name, place := range places {
		random := rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(name)))))
		p := &plant{t: t, folder: filepath.Dir(g.file), marks: []string{mark(random), mark(random), mark(random)}}
		p.text = fmt.Sprintf(format, p.marks[0], p.marks[1], p.marks[2])
		server := httptest.NewServer(&tattler{plant: p, order: random.Perm(len(spellings) * len(channels))})
		t.Cleanup(server.Close)
		p.url = server.URL
		p.target = object{"name": name, "url": p.url, "model": "m"}
		p.profile = object{"name": name, "targets": []string{name}, "load": object{"rate": 20}}
		p.profile["dataset"] = object{"prompt_tokens": 16}
		place(p)
		g.plants[name], targets, profiles = p, append(targets, p.target), append(profiles, p.profile)
	}
	if err := os.WriteFile(g.file, []byte(jsonOf(object{"targets": targets, "profiles": profiles})), 0o600); err != nil {
		t.Fatal(err)
	}
	return g
}

func mark(random *rand.Rand) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	letters := make([]byte, 12)
	for i := range letters {
		letters[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(letters)
}

// traces are what shows, in lower case, that a plant has got out. They share no code with what hides it.
func (p *plant) traces() (traces []string) {
	for _, mark := range p.marks {
		traces = append(traces, mark, hex.EncodeToString([]byte(mark)), asJSONEscapes(mark), asEntities(mark))
		for skipped := range 3 {
			traces = append(traces, base64.StdEncoding.EncodeToString([]byte(mark[skipped:skipped+9])))
		}
	}
	for i := range traces {
		traces[i] = unwrap.Replace(strings.ToLower(traces[i]))
	}
	return traces
}

// unwrap takes off what stands between the units of an escaped text, in any of llmload's formats.
var unwrap = strings.NewReplacer(`\u0026`, "", "&amp;", "", "&", "", `\`, "", "%5c", "")

// leakIn returns the part of text around a trace, if it has one.
func (p *plant) leakIn(text string) string {
	text = unwrap.Replace(strings.ToLower(text))
	for _, trace := range p.traces() {
		if at := strings.Index(text, trace); at >= 0 {
			return text[max(0, at-100):min(len(text), at+60)]
		}
	}
	return ""
}
