package transport

import (
	"testing"
	"time"
)

func TestWhichRepliesAreSteady(t *testing.T) {
	for name, c := range map[string]struct {
		gapsMS []int
		steady bool
	}{
		"tokens well apart":            {[]int{20, 20, 20}, true},
		"the role and a token at once": {[]int{100, 0, 20, 20, 20}, true},
		"a stall among them":           {[]int{20, 20, 20, 900}, true},
		"pings before the first token": {[]int{1000, 1000, 1000, 1000}, false},
		"a fast model":                 {[]int{100, 5, 5, 5, 5}, false},
		"tokens in pairs":              {[]int{20, 1, 20, 1, 20, 1, 20}, false},
		"steady again after a burst":   {[]int{20, 20, 20, 1, 20, 20, 20, 20, 20}, false},
	} {
		var r rhythm
		for _, gap := range c.gapsMS {
			r.note(time.Duration(gap) * time.Millisecond)
		}
		if r.steady() != c.steady {
			t.Errorf("%s: steady is %v", name, r.steady())
		}
	}
}
