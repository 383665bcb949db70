package state

// filter is a Bloom filter that touches one word for each key. With 16 bits a key, it is wrong about 1 time in 200.
type filter []uint64

func newFilter(keys int) filter { return make(filter, keys/4+1) }

func (f filter) place(hash uint32) (word *uint64, bits uint64) {
	mixed := uint64(hash) * 0x9E3779B97F4A7C15
	return &f[uint64(hash)*uint64(len(f))>>32], 1<<(mixed>>58) | 1<<(mixed>>52&63) | 1<<(mixed>>46&63) | 1<<(mixed>>40&63)
}

func (f filter) add(hash uint32) {
	word, bits := f.place(hash)
	*word |= bits
}

func (f filter) mayHold(hash uint32) bool {
	word, bits := f.place(hash)
	return *word&bits == bits
}
