package simulator_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/llmload/llmload/loadgen/simulator"
)

// The manual shows these names, so programs rely on them.
func Example() {
	server, err := simulator.New(simulator.DefaultConfig())
	if err != nil {
		panic(err)
	}
	web := httptest.NewServer(server)
	defer web.Close()
	defer server.Close()

	reply, err := http.Post(web.URL+"/v1/completions", "application/json", strings.NewReader(`{"prompt":"Hello"}`))
	if err != nil {
		panic(err)
	}
	defer reply.Body.Close()
	fmt.Println(reply.StatusCode, server.SetFault(simulator.Fault{Kind: simulator.Stall, Share: 0.1}))
	// Output: 200 <nil>
}
