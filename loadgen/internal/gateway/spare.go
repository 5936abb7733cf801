package gateway

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A server that has not used the name that it is asked by shows its usual ones in its first namingReplies.
const namingReplies = 10

// Names tells a spare from a model by the name in its replies. It is safe for concurrent use.
//
// Many servers answer under a name of their own, such as a file's or the model's behind an alias. So a name that
// differs from the one asked for is a spare's only if it is also new.
type Names struct {
	mu      sync.Mutex
	replies int
	// echoed says that the server has used the name that it was asked by. Until then, usual are those that it has.
	echoed bool
	usual  []string
}

// IsSpare notes the name in a reply. Either name may be empty, which says nothing.
func (n *Names) IsSpare(asked, served string) bool {
	if asked == "" || served == "" {
		return false
	}
	if served != asked {
		asked, served = family(asked), family(served)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.replies++
	switch {
	case served == asked:
		n.echoed = true
	case slices.Contains(n.usual, served):
	case n.echoed || n.replies > namingReplies:
		return true
	default:
		n.usual = append(n.usual, served)
	}
	return false
}

// release is a date, a build or a tag at the end of a model's name.
var release = regexp.MustCompile(`([-@_:](\d{4}-\d\d-\d\d|\d\d-\d\d|\d{8}|\d{3,4}|latest|v\d:\d)|\.gguf)+$`)

// family is a name without its provider or folder, and without its release.
func family(name string) string {
	name = name[strings.LastIndexByte(name, '/')+1:]
	return release.ReplaceAllString(strings.ToLower(name), "")
}
