package lessons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
)

// maxLabs is how many labs the console's pages may run at once. Further requests wait.
const maxLabs = 4

// Routes returns what the console's Lessons page calls, by pattern. No lab outlives a request:
// a step's output comes from replaying the steps up to it.
func (c *Course) Routes() map[string]func(*http.Request) (any, error) {
	labs := make(chan struct{}, maxLabs)
	inLab := func(answer func(*http.Request, *Lesson) (any, error)) func(*http.Request) (any, error) {
		return func(r *http.Request) (any, error) {
			i, err := c.Find(r.PathValue("lesson"))
			if err != nil {
				return nil, err
			}
			select {
			case labs <- struct{}{}:
				defer func() { <-labs }()
			case <-r.Context().Done():
				return nil, errors.New("all the labs are in use: try again in a moment")
			}
			reply, err := answer(r, c.Lessons[i])
			if errors.Is(err, context.DeadlineExceeded) {
				return nil, errors.New("the commands took too long: leave out those that wait, such as push queries")
			}
			return reply, err
		}
	}
	return map[string]func(*http.Request) (any, error){
		"GET /api/lessons":                        c.outline,
		"POST /api/lessons/{lesson}/steps/{step}": inLab(c.runStep),
		"POST /api/lessons/{lesson}/check":        inLab(c.checkAnswer),
	}
}

func (c *Course) outline(*http.Request) (any, error) {
	done := map[string]bool{}
	for _, lesson := range c.Lessons {
		done[lesson.Name] = c.Done(lesson)
	}
	return map[string]any{"lessons": c.Lessons, "done": done, "words": Words()}, nil
}

func (c *Course) runStep(r *http.Request, lesson *Lesson) (any, error) {
	last, err := strconv.Atoi(r.PathValue("step"))
	if err != nil || last < 0 || last >= len(lesson.Steps) {
		return nil, fmt.Errorf("the lesson %s has no step %q", lesson.Name, r.PathValue("step"))
	}
	var scripts []string
	for _, step := range lesson.Steps[:last+1] {
		scripts = append(scripts, step.Run)
	}
	return c.Replay(r.Context(), scripts...)
}

func (c *Course) checkAnswer(r *http.Request, lesson *Lesson) (any, error) {
	var answer string
	if err := json.NewDecoder(r.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("the answer is not a JSON string: %w", err)
	}
	return c.Check(r.Context(), lesson, answer)
}
