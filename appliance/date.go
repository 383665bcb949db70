package appliance

import (
	"net/http"
	"sync/atomic"
	"time"
)

// dateHeader spells the time once a second. net/http would do so for each reply.
type dateHeader struct{ last atomic.Pointer[spelledSecond] }

type spelledSecond struct {
	unix int64
	text []string
}

func (d *dateHeader) now() []string {
	now, last := time.Now(), d.last.Load()
	if last == nil || last.unix != now.Unix() {
		last = &spelledSecond{now.Unix(), []string{now.UTC().Format(http.TimeFormat)}}
		d.last.Store(last)
	}
	return last.text
}
