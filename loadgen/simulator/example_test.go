package simulator_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/llmload/llmload/loadgen/simulator"
)

func Example() {
	server, _ := simulator.New(simulator.DefaultConfig())
	defer server.Close()
	reply := httptest.NewRecorder()
	body := strings.NewReader(`{"prompt":"Hello","max_tokens":3}`)
	server.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/v1/completions", body))
	fmt.Println(reply.Code, strings.Contains(reply.Body.String(), `"completion_tokens":3`))
	// Output: 200 true
}
