package joiner

import (
	"context"
	"time"
)

// holdWait bounds the wait for the queries on a topic to commit.
const holdWait = 5 * time.Second

// Hold makes it safe to compact a topic until release is called: after a crash, no query will
// need the records that go. It reports false if that cannot be done now.
func (e *Engine) Hold(topic string) (release func(), ok bool) {
	e.changing.Lock() // no query may start meanwhile
	ctx, cancel := context.WithTimeout(e.ctx, holdWait)
	defer cancel()
	releaseQueries, ok := e.runtime.Hold(ctx, topic)
	if !ok {
		e.changing.Unlock()
		return nil, false
	}
	return func() {
		releaseQueries()
		e.changing.Unlock()
	}, true
}
