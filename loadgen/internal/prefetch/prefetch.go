// Package prefetch has the CPU fetch memory while it does something else. Between two chunks of a stream, the
// other streams push it out of the caches, and waiting for each line in turn costs more than the parsing.
package prefetch

import "reflect"

// A Span is a stretch of memory. It keeps nothing alive: to fetch what has since been freed does no harm.
type Span struct{ start, size uintptr }

// Of is what a pointer points to, and is empty for nil or any other kind of value.
func Of[T any](pointer T) Span {
	value := reflect.ValueOf(pointer)
	if value.Kind() != reflect.Pointer || value.IsNil() {
		return Span{}
	}
	return Span{start: value.Pointer(), size: value.Type().Elem().Size()}
}

// Start returns at once, and changes nothing that a program can see.
func (s Span) Start() {
	if s.size > 0 {
		fetch(s.start, s.start+s.size)
	}
}
