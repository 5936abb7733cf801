package loadgen

import (
	"maps"
	"sync"
	"time"
)

// backendFlows are the flows of the backends that a gateway has named in its replies to one flow.
type backendFlows struct {
	observer  Observer
	described Flow

	mu      sync.Mutex
	byName  map[string]*backendFlow
	retired bool
	pruned  time.Time
}

// backendFlow's recorder closes when the last holder lets go. Its set is one of them, until it retires.
type backendFlow struct {
	set      *backendFlows
	recorder Recorder
	holders  int
}

func newBackendFlows(observer Observer, gateway Flow) *backendFlows {
	gateway.Backend, gateway.Rate, gateway.Sights = true, nil, nil
	return &backendFlows{observer: observer, described: gateway, byName: make(map[string]*backendFlow)}
}

// hold opens the backend's flow if this is its first reply.
func (set *backendFlows) hold(name string) *backendFlow {
	set.mu.Lock()
	defer set.mu.Unlock()
	held := set.byName[name]
	if held == nil {
		described := set.described
		described.Replica = name
		held = &backendFlow{set: set, recorder: set.observer.Open(described), holders: 1}
		set.byName[name] = held
	}
	held.holders++
	if set.retired {
		held.retire(name)
	}
	return held
}

func (b *backendFlow) release() {
	b.set.mu.Lock()
	defer b.set.mu.Unlock()
	b.letGo()
}

func (b *backendFlow) letGo() {
	b.holders--
	if b.holders == 0 {
		b.recorder.Close()
	}
}

func (b *backendFlow) retire(name string) {
	delete(b.set.byName, name)
	b.recorder.Retire()
	b.letGo()
}

// succeed opens the backends that old has, so that their series carry on through a reload.
func (set *backendFlows) succeed(old *backendFlows) {
	old.mu.Lock()
	names := maps.Clone(old.byName)
	old.mu.Unlock()
	for name := range names {
		set.hold(name).release()
	}
}

// prune retires the flows of backends that have gone. It looks at them all, and so only now and then.
func (set *backendFlows) prune(present func(name string) bool, now time.Time) {
	set.mu.Lock()
	defer set.mu.Unlock()
	if now.Sub(set.pruned) < time.Second {
		return
	}
	set.pruned = now
	for name, backend := range set.byName {
		if !present(name) {
			backend.retire(name)
		}
	}
}

func (set *backendFlows) retire() {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.retired = true
	for name, backend := range set.byName {
		backend.retire(name)
	}
}
