package upload

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"s3://reports":                             "s3://reports",
		"GS://reports//a b/c%20/":                  "gs://reports/a b/c%20",
		"s3://reports/../x@1":                      "s3://reports/x@1",
		"s3://reports/x?region=r":                  "s3://reports/x",
		"s3://reports?key=hunter2":                 "only options",
		"s3://reports?endpoint=http://a:hunter2@h": "no keys",
		"reports":                  "write s3://",
		"https://reports/x":        "write s3://",
		"s3:///x":                  "not a bucket's name",
		"s3://host:9000/reports":   "AWS_ENDPOINT_URL",
		"s3://id:hun/ter2@reports": "can't hold keys",
	} {
		d, err := Parse(text)
		if err == nil && d.String() != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "ter2")) {
			t.Errorf("%q: got %v, %v; want %s", text, d, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("s3://reports/a//b/")
	f.Add("gs://id:key@reports")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := Parse(text); err == nil {
			if again, err := Parse(d.String() + "/"); err != nil || again.String() != d.String() {
				t.Fatalf("%q became %v, and then %v, %v", text, d, again, err)
			}
		}
	})
}

// serve points both clouds at one local server, with explicit keys, so that nothing is searched for.
// It returns a line for each request so far.
func serve(t *testing.T, reply func(w http.ResponseWriter, r *http.Request, body []byte)) func() []string {
	var mu sync.Mutex
	var seen []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, fmt.Sprintf("%s %s %s %.29s", r.Method, r.URL, r.Header.Get("Content-Type"), r.Header.Get("Authorization")))
		reply(w, r, body)
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "hunter2",
		"STORAGE_EMULATOR_HOST": server.Listener.Addr().String(), "GOOGLE_OAUTH_ACCESS_TOKEN": "hunter2", "GOOGLE_APPLICATION_CREDENTIALS": "",
	} {
		t.Setenv(name, value)
	}
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

func store(w http.ResponseWriter, _ *http.Request, body []byte) {
	fmt.Fprintf(w, `{"size":"%d"}`, len(body))
}

func uploadReport(t *testing.T, to string) error {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "summary.json"), []byte(`{"a":1}`), 0o600); err != nil {
		t.Fatal(err)
	}
	d, err := Parse(to)
	if err != nil {
		t.Fatal(err)
	}
	err = d.Upload(t.Context(), dir, []string{"summary.json"})
	if err != nil && (!strings.Contains(err.Error(), "kept in "+dir) || strings.Contains(err.Error(), "hunter2")) {
		t.Errorf("the error must say where the files are, and no secret: %v", err)
	}
	return err
}

func TestRequests(t *testing.T) {
	for to, want := range map[string]string{
		"s3://reports/a&b": "PUT /reports/a%26b/summary.json application/json AWS4-HMAC-SHA256 Credential=i",
		"gs://reports/a&b": "POST /upload/storage/v1/b/reports/o?name=a%26b%2Fsummary.json&uploadType=media application/json Bearer hunter2",
	} {
		seen := serve(t, store)
		if err := uploadReport(t, to); err != nil || !slices.Equal(seen(), []string{want}) {
			t.Errorf("%s: %v\n got %q\nwant %q", to, err, seen(), want)
		}
	}
}

func TestTheDestinationsEndpointComesFirst(t *testing.T) {
	named := serve(t, store)
	endpoint := os.Getenv("AWS_ENDPOINT_URL_S3")
	other := serve(t, store)
	if err := uploadReport(t, "s3://reports?endpoint="+endpoint); err != nil || len(named()) != 1 || len(other()) != 0 {
		t.Errorf("%v after %q and %q", err, named(), other())
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		to         string
		status     int
		body, want string
		requests   int
	}{
		{"s3://reports", 403, `<Error><Code>AccessDenied</Code><Message>not yours</Message></Error>`, `AccessDenied: "not yours"`, 1},
		{"gs://reports", 403, `{"error":{"message":"not yours"}}`, "not yours", 1},
		{"gs://reports", 503, `busy`, "503", attempts},
		{"gs://reports", 200, `<html>Sign in</html>`, "didn't confirm", 1},
		{"gs://reports", 307, ``, "307", 1},
	} {
		seen := serve(t, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if err := uploadReport(t, c.to); err == nil || !strings.Contains(err.Error(), c.want) || len(seen()) != c.requests {
			t.Errorf("%s with %d: %v after %d requests", c.to, c.status, err, len(seen()))
		}
	}
}

func TestRetrySendsTheWholeFile(t *testing.T) {
	first := true
	serve(t, func(w http.ResponseWriter, r *http.Request, body []byte) {
		if first {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		first = false
		store(w, r, body)
	})
	if err := uploadReport(t, "gs://reports"); err != nil {
		t.Fatal(err)
	}
}

func TestBadEnvironment(t *testing.T) {
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "", "AWS_ENDPOINT_URL_S3": "http://id:hunter2@127.0.0.1:1"} {
		seen := serve(t, store)
		t.Setenv(name, value)
		if err := uploadReport(t, "s3://reports"); err == nil || !strings.Contains(err.Error(), name) || len(seen()) > 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestServiceAccount(t *testing.T) {
	seen := serve(t, func(w http.ResponseWriter, r *http.Request, body []byte) {
		if r.URL.Path == "/token" {
			fmt.Fprint(w, `{"access_token":"granted","token_type":"Bearer","expires_in":3600}`)
			return
		}
		store(w, r, body)
	})
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	account, _ := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "bench@example.invalid", "token_uri": os.Getenv("AWS_ENDPOINT_URL_S3") + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	path := filepath.Join(t.TempDir(), "account.json")
	if err := os.WriteFile(path, account, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	if err := uploadReport(t, "gs://reports"); err != nil || len(seen()) != 2 || !strings.HasSuffix(seen()[1], "Bearer granted") {
		t.Fatalf("%v after %q", err, seen())
	}
}
