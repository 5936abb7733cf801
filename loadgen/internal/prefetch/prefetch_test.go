package prefetch

import (
	"io"
	"testing"
	"unsafe"
)

type state struct{ fields [300]byte }

func (*state) Close() error { return nil }

func TestASpanIsWhatAPointerPointsTo(t *testing.T) {
	value := new(state)
	whole := Span{start: uintptr(unsafe.Pointer(value)), size: 300}
	for name, c := range map[string]struct{ got, want Span }{
		"a pointer":           {Of(value), whole},
		"one in an interface": {Of(io.Closer(value)), whole},
		"a nil pointer":       {Of((*state)(nil)), Span{}},
		"a nil interface":     {Of(io.Closer(nil)), Span{}},
		"no pointer":          {Of(value.fields), Span{}},
	} {
		if c.got != c.want {
			t.Errorf("%s: %+v, want %+v", name, c.got, c.want)
		}
	}
}

func TestStartTouchesNothing(t *testing.T) {
	value := &state{fields: [300]byte{0: 1, 299: 2}}
	before := *value
	Of(value).Start()
	Span{start: 1, size: 4096}.Start() // A load from this page would crash.
	if *value != before {
		t.Error("the memory changed")
	}
}
