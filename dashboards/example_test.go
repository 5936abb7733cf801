package dashboards_test

import (
	"encoding/json"
	"fmt"

	"github.com/llmload/llmload/dashboards"
)

func Example() {
	for _, name := range dashboards.Names() {
		board, _ := dashboards.JSON(name, false)
		fmt.Println(name, json.Valid(board))
	}
	// Output:
	// slo true
	// latency true
	// fleet true
}
