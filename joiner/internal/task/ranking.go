package task

// ranking merges sorted runs: it is a heap of their heads, with the earliest first. Every row passes
// through one, and container/heap would spend more on its calls than on the work.
type ranking []rank

// rank is the head of a run. Of equal heads, the lower writer's comes first.
type rank struct {
	head        Order
	writer, run int32
}

func (a *rank) before(b *rank) bool {
	return a.head.before(b.head) || a.head == b.head && a.writer < b.writer
}

func (r *ranking) add(added rank) {
	*r = append(*r, added)
	h := *r
	for i := len(h) - 1; i > 0 && h[i].before(&h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

// advanceFirst gives the first run its next head.
func (r ranking) advanceFirst(head Order) {
	if r[0].head = head; len(r) > 1 {
		r.sinkFirst()
	}
}

// removeFirst drops the first run, which has ended.
func (r *ranking) removeFirst() {
	end := len(*r) - 1
	(*r)[0] = (*r)[end]
	*r = (*r)[:end]
	r.sinkFirst()
}

func (r ranking) sinkFirst() {
	for i, child := 0, 1; child < len(r); i, child = child, 2*child+1 {
		if child+1 < len(r) && r[child+1].before(&r[child]) {
			child++
		}
		if !r[child].before(&r[i]) {
			return
		}
		r[i], r[child] = r[child], r[i]
	}
}
