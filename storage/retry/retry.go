// Package retry waits for what only asking again can show, such as a broker learning of a new topic.
// Every wait ends with its context.
package retry

import (
	"cmp"
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Pause waits, and reports false if ctx ends first.
func Pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// While repeats an attempt for as long as it asks for that. It returns the last attempt's
// error or, if ctx ended after an attempt that had none, ctx's.
func While(ctx context.Context, interval time.Duration, attempt func() (again bool, err error)) error {
	for {
		again, err := attempt()
		if !again {
			return err
		}
		if !Pause(ctx, interval) {
			return cmp.Or(err, ctx.Err())
		}
	}
}

// Until calls done until it reports true or fails.
func Until(ctx context.Context, interval time.Duration, done func() (bool, error)) error {
	return While(ctx, interval, func() (bool, error) {
		ok, err := done()
		return !ok && err == nil, err
	})
}

// Kafka repeats an attempt for as long as Kafka calls its error retriable.
func Kafka(ctx context.Context, interval time.Duration, attempt func() error) error {
	return While(ctx, interval, func() (bool, error) {
		err := attempt()
		return kerr.IsRetriable(err), err
	})
}
