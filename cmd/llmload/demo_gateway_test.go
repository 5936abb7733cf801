package main

import (
	"net/http"
	"testing"
)

func TestTheDemosGatewayNamesItsBackendAndHasNoMetrics(t *testing.T) {
	servers, err := startDemoServers(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	address, err := startDemoGateway(t.Context(), servers.large())
	if err != nil {
		t.Fatal(err)
	}
	wantRun(t, 0, []string{"probe", "--url=" + address},
		"Backend                large-",
		"of which queue",
		"of which prefill",
		"of which path",
		http.StatusText(http.StatusNotFound),
	)
}
