package console

import (
	"encoding/json"
	"net/http"

	"github.com/brooklet-dev/brooklet/joiner"
)

// The join view asks again each second, so its search for the partners of the records that it
// shows is short. The answer about one chosen record searches as far as brooklet why does.
const (
	timelineRecords = 24
	timelineSearch  = 50_000
)

func (c *console) joinRoutes() {
	c.route("GET /api/joins/{query}", c.explainJoin)
	c.route("POST /api/joins/{query}/step", c.stepJoin)
}

// explainJoin answers with a report on the newest records of each input, or on one key's, or on one record.
func (c *console) explainJoin(r *http.Request) (any, error) {
	engine, err := c.engine()
	if err != nil {
		return nil, err
	}
	question := joiner.Question{All: true, Partners: true, Recent: timelineRecords, Search: timelineSearch}
	if record := r.FormValue("record"); record != "" {
		question = joiner.Question{Recent: timelineRecords}
		if err := json.Unmarshal([]byte(record), &question.Record); err != nil {
			return nil, refuse(http.StatusBadRequest, "the record is not a topic, partition and offset as JSON: %w", err)
		}
	} else if key := r.FormValue("key"); key != "" {
		question = joiner.Question{Key: key, Recent: timelineRecords, Search: timelineSearch}
	}
	answer, err := engine.Why(r.Context(), r.PathValue("query"), question)
	if err != nil {
		return nil, err
	}
	return answer[0], nil
}

func (c *console) stepJoin(r *http.Request) (any, error) {
	engine, err := c.engine()
	if err != nil {
		return nil, err
	}
	return engine.Step(r.Context(), r.PathValue("query"))
}
