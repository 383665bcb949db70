package state

// A lookup in a large table waits twice for main memory, for a slot and then for an entry, and
// that is most of its cost. The processor can wait for many addresses at once, so a task names the
// keys of its next records, and Warm reads them all in tight loops. No result depends on it.

// Expect says that a key will soon be used.
func (t *Table) Expect(key []byte) {
	if len(t.expected) == 0 {
		t.store.expecting = append(t.store.expecting, t)
	}
	t.expected = append(t.expected, t.hash(key))
}

// Expect says that a group will soon be used.
func (x *Index) Expect(group []byte) { x.pages.Expect(x.pageKey(group, 0)) }

// Expect says that a key's values from one time to another will soon be used.
func (l *Log) Expect(key []byte, from, to int64) {
	for bucket, table := range l.buckets(max(from, l.oldest(), 0), to) {
		table.Expect(l.bucketKey(key, bucket))
	}
}

// Warm brings what is expected into the processor's cache.
func (s *Store) Warm() {
	for _, t := range s.expecting {
		for _, hash := range t.expected {
			s.warmed += byte(t.slots[int(hash)&(len(t.slots)-1)])
		}
	}
	for _, t := range s.expecting {
		s.warmed += t.warmEntries()
		t.expected = t.expected[:0]
	}
	s.expecting = s.expecting[:0]
}

// warmEntries reads each entry's start and end. An append needs no more, and the processor sees a scan coming.
func (t *Table) warmEntries() (sum byte) {
	const cacheLine = 64
	mask, found := len(t.slots)-1, t.expected[:0] // refs take the hashes' places
	for _, hash := range t.expected {
		i := int(hash) & mask
		for t.slots[i] != 0 && uint32(t.slots[i]>>32) != hash {
			i = (i + 1) & mask
		}
		if r := ref(t.slots[i]); r != 0 {
			found = append(found, uint32(r))
		}
	}
	for _, r := range found {
		sum += t.arena.at(ref(r))[0]
	}
	for _, r := range found {
		e := t.arena.at(ref(r))
		end := headerSize + e.keyLen() + e.valueLen() - 1
		sum += e[min(cacheLine, end)] + e[end]
	}
	return sum
}
