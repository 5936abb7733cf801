package datasets_test

import (
	"context"
	"fmt"

	"github.com/llmload/llmload/datasets"
)

func Example() {
	var config datasets.Config
	config.SetDefaults()
	config.Type = datasets.TypeKnownAnswers
	dataset, _ := datasets.Load(context.Background(), config)
	check, _ := datasets.NewCheck(dataset.DefaultChecks()[0])

	prompt := dataset.NewSource().Next()
	fmt.Println(check.Judge(prompt.Expected, prompt.Expected, false), check.Judge("No idea.", prompt.Expected, false))
	// Output: pass fail
}
