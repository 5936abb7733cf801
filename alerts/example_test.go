package alerts_test

import (
	"bytes"
	"fmt"

	"github.com/llmload/llmload/alerts"
)

func Example() {
	options := alerts.DefaultOptions()
	options.Selector = `job="canary"`
	rules, err := alerts.RuleFile(options)
	fmt.Println(bytes.Contains(rules, []byte(`llmload_target_replicas{job="canary"}`)), err)
	// Output: true <nil>
}
