// Package watch lets goroutines wait for a change, as sync.Cond does, but until a context ends.
package watch

import (
	"context"
	"sync"
)

// Mutex guards things whose changes can be waited for. Only Update wakes those who wait.
type Mutex struct {
	sync.Mutex
	changed chan struct{}
}

// Update calls change under the lock.
func (m *Mutex) Update(change func()) {
	m.Lock()
	defer m.Unlock()
	change()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// Changed returns a channel that the next Update closes. The caller holds the lock.
func (m *Mutex) Changed() <-chan struct{} {
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	return m.changed
}

// Await returns once a condition holds. It calls that under the lock.
func (m *Mutex) Await(ctx context.Context, holds func() bool) error {
	for {
		m.Lock()
		done, changed := holds(), m.Changed()
		m.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Value is a value whose changes can be waited for.
type Value[T any] struct {
	mu    Mutex
	value T
}

// Get returns a copy of the value.
func (v *Value[T]) Get() T {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.value
}

// Update changes the value, and wakes those who wait.
func (v *Value[T]) Update(change func(*T)) { v.mu.Update(func() { change(&v.value) }) }

// Set replaces the value.
func (v *Value[T]) Set(value T) { v.Update(func(old *T) { *old = value }) }

// Await returns the first value that it sees to be wanted, or the last one if ctx ends.
func (v *Value[T]) Await(ctx context.Context, wanted func(T) bool) (seen T, err error) {
	err = v.mu.Await(ctx, func() bool { seen = v.value; return wanted(seen) })
	return seen, err
}
