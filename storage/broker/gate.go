package broker

import (
	"sync"
	"sync/atomic"
)

// gate is a lock that counts who has passed it.
type gate struct {
	lock           sync.RWMutex
	entries, exits atomic.Int64
}

func (g *gate) RLock()   { g.entries.Add(1); g.lock.RLock() }
func (g *gate) RUnlock() { g.lock.RUnlock(); g.exits.Add(1) }
func (g *gate) Lock()    { g.entries.Add(1); g.lock.Lock() }
func (g *gate) Unlock()  { g.lock.Unlock(); g.exits.Add(1) }

// Revision returns a number that stays the same for as long as no request changes a topic or
// its records. It is 0 while one may be doing so.
func (b *Broker) Revision() int64 {
	if exits := b.gate.exits.Load(); exits == b.gate.entries.Load() {
		return exits + 1
	}
	return 0
}
