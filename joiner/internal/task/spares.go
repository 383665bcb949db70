package task

// Spares keeps a few large buffers for reuse by any query. A sync.Pool would lose them at every
// other collection, and making them again brings on the next.
type Spares[T any] chan *T

// Get returns a buffer, which may be new.
func (s Spares[T]) Get() *T {
	select {
	case spare := <-s:
		return spare
	default:
		return new(T)
	}
}

// Put takes a buffer back, or drops it if there are enough.
func (s Spares[T]) Put(spare *T) {
	select {
	case s <- spare:
	default:
	}
}
