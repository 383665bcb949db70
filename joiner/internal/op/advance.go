package op

import "slices"

// onAdvance lists an operator that acts on stream time. Operators are built from a stage's end to its inputs.
func (c *Context) onAdvance(streamTime *int64, closeWindows func() error) {
	c.timed = append(c.timed, func(time int64) error {
		*streamTime = max(*streamTime, time)
		return closeWindows()
	})
}

// Advance moves every operator's stream time forward with no record, and closes the windows that it passes.
// What one operator emits reaches the next before that one's time moves.
func (c *Context) Advance(time int64) error {
	for _, advance := range slices.Backward(c.timed) {
		if err := advance(time); err != nil {
			return err
		}
	}
	return nil
}
