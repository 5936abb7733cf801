package testkit

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

// CheckProperty is rapid.Check with a fixed seed, unless -rapid.seed gives another, so that a failure is never luck.
func CheckProperty(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
