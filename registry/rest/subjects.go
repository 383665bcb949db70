package rest

import (
	"net/http"

	"github.com/brooklet-dev/brooklet/registry"
)

func (h *handler) listSubjects(c *call) (any, error) {
	prefix := c.qualify(c.query.Get("subjectPrefix"))
	if !c.query.Has("subjectPrefix") && c.context == "" {
		prefix = registry.AllContexts
	}
	return page(c, h.registry.Subjects(prefix, c.listVisibility()), unbounded)
}

func (h *handler) listVersions(c *call) (any, error) {
	versions, err := h.registry.Versions(c.subject(), c.listVisibility(), c.flag("deletedAsNegative"))
	if err != nil {
		return nil, err
	}
	return page(c, versions, unbounded)
}

func (h *handler) register(c *call) (any, error) {
	req, err := c.schemaRequest()
	if err != nil {
		return nil, err
	}
	entry, added, err := h.registry.Register(c.subject(), req)
	reply, err := h.present(c, entry, err)
	if err != nil {
		return nil, err
	}
	reply.Subject, reply.isNew = "", added
	return reply, nil
}

func (h *handler) lookup(c *call) (any, error) {
	req, err := c.schemaRequest()
	if err != nil {
		return nil, err
	}
	entry, err := h.registry.Lookup(c.subject(), req, c.visibility())
	return h.present(c, entry, err)
}

func (h *handler) withMetadata(c *call) (any, error) {
	keys, values := c.query["key"], c.query["value"]
	if len(keys) != len(values) {
		return nil, statusError(http.StatusBadRequest, "There are %d key and %d value parameters. Give one value for each key.", len(keys), len(values))
	}
	properties := make(map[string]string, len(keys))
	for i, key := range keys {
		properties[key] = values[i]
	}
	entry, err := h.registry.WithProperties(c.subject(), properties, c.visibility())
	return h.present(c, entry, err)
}

func (h *handler) findVersion(c *call) (*entryReply, error) {
	number, err := c.version()
	if err != nil {
		return nil, err
	}
	entry, err := h.registry.Version(c.subject(), number, c.visibility())
	return h.present(c, entry, err)
}

func (h *handler) version(c *call) (any, error) { return h.findVersion(c) }

func (h *handler) versionText(c *call) (any, error) { return textOf(h.findVersion(c)) }

func (h *handler) referencedBy(c *call) (any, error) {
	number, err := c.version()
	if err != nil {
		return nil, err
	}
	ids, err := h.registry.ReferencedBy(c.subject(), number, c.visibility())
	if err != nil {
		return nil, err
	}
	return page(c, ids, maxSchemaPage)
}

func (h *handler) deleteSubject(c *call) (any, error) {
	return h.registry.DeleteSubject(c.subject(), c.flag("permanent"))
}

func (h *handler) deleteVersion(c *call) (any, error) {
	number, err := c.version()
	if err != nil {
		return nil, err
	}
	return h.registry.DeleteVersion(c.subject(), number, c.flag("permanent"))
}

type checkReply struct {
	Compatible bool              `json:"is_compatible"`
	Messages   []string          `json:"messages,omitzero"`
	Verdict    *registry.Verdict `json:"explanation,omitempty"` // brooklet's own, with explain=true
}

func (h *handler) check(c *call) (any, error) {
	number := 0
	req, err := c.schemaRequest()
	if err == nil && c.param("version") != "" {
		number, err = c.version()
	}
	if err != nil {
		return nil, err
	}
	verdict, err := h.registry.Check(c.subject(), number, req)
	if registry.CodeOf(err) == registry.InvalidSchema && c.flag("verbose") {
		return checkReply{Messages: []string{err.Error()}}, nil
	}
	if err != nil {
		return nil, err
	}
	reply := checkReply{Compatible: verdict.Compatible()}
	if c.flag("verbose") {
		reply.Messages = verdict.Messages()
	}
	if c.flag("explain") {
		reply.Verdict = &verdict
	}
	return reply, nil
}

func (h *handler) listContexts(c *call) (any, error) {
	return page(c, h.registry.Contexts(c.query.Get("contextPrefix")), unbounded)
}

func (h *handler) deleteContext(c *call) (any, error) {
	return nil, h.registry.DeleteContext(c.param("context"))
}
