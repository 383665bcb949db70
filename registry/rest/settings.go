package rest

import (
	"encoding/json"
	"maps"
	"net/http"

	"github.com/brooklet-dev/brooklet/registry"
)

// The level has one name in what GET returns, and another in what PUT takes and returns.
const (
	levelInGet = "compatibilityLevel"
	levelInPut = "compatibility"
)

type jsonObject = map[string]json.RawMessage

func (h *handler) config(c *call) (any, error) {
	return h.registry.Config(c.subject(), c.flag("defaultToGlobal"))
}

func (h *handler) deleteConfig(c *call) (any, error) { return h.registry.DeleteConfig(c.subject()) }

// updateConfig merges: a field that is absent stays, and null clears it.
func (h *handler) updateConfig(c *call) (any, error) {
	var patch jsonObject
	if err := c.decode(&patch); err != nil {
		return nil, err
	}
	if _, wrongName := patch[levelInGet]; wrongName && len(patch) == 1 {
		return nil, statusError(http.StatusUnprocessableEntity, `This would change nothing: a PUT takes the level as "%s", not "%s".`, levelInPut, levelInGet)
	}
	delete(patch, levelInGet)
	rename(patch, levelInPut, levelInGet)
	stored, err := h.registry.UpdateConfig(c.subject(), func(old registry.Config) (merged registry.Config, err error) {
		var fields jsonObject
		if err := recode(old, &fields); err != nil {
			return merged, err
		}
		maps.Copy(fields, patch)
		err = recode(fields, &merged)
		return merged, explainJSON(err)
	})
	if err != nil {
		return nil, err
	}
	var reply jsonObject
	err = recode(stored, &reply)
	rename(reply, levelInGet, levelInPut)
	return reply, err
}

func rename(fields jsonObject, from, to string) {
	if value, found := fields[from]; found {
		fields[to] = value
		delete(fields, from)
	}
}

func recode(from, into any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

type modeBody struct {
	Mode registry.Mode `json:"mode"`
}

func (h *handler) mode(c *call) (any, error) {
	mode, err := h.registry.Mode(c.subject(), c.flag("defaultToGlobal"))
	return modeBody{mode}, err
}

func (h *handler) setMode(c *call) (any, error) {
	var body modeBody
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	return body, h.registry.SetMode(c.subject(), body.Mode, c.flag("force"))
}

func (h *handler) deleteMode(c *call) (any, error) {
	mode, err := h.registry.DeleteMode(c.subject(), c.flag("recursive"))
	return modeBody{mode}, err
}
