package task

import "cmp"

// Advance moves stream time forward in every task, as a round of its own. A stage's time
// moves once it has processed all that the earlier stages' closing windows gave.
func (g *Graph) Advance(time int64, emit func(*Output) error) error {
	for number, s := range g.stages {
		if err := g.advanceStage(s, time); err != nil {
			return err
		}
		if err := g.passOn(number, s.tasks); err != nil {
			return err
		}
		if err := g.Run(nil, emit); err != nil {
			return err
		}
	}
	return emit(g.collect(last))
}

func (g *Graph) advanceStage(s *stage, time int64) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, t := range s.tasks {
		t.cause, t.headers = Order{Time: time, Partition: t.partition, Offset: -1}, nil
		if err := cmp.Or(t.context.Advance(time), t.context.Store.Release()); err != nil {
			return err
		}
	}
	return nil
}
