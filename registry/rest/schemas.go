package rest

import (
	"github.com/brooklet-dev/brooklet/registry"
)

func textOf(reply *entryReply, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return schemaText(reply.Text), nil
}

func (h *handler) listSchemas(c *call) (any, error) {
	offset, limit, err := c.paging(maxSchemaPage)
	if err != nil {
		return nil, err
	}
	entries := h.registry.Entries(registry.Filter{
		Prefix: c.qualify(c.query.Get("subjectPrefix")), Show: c.visibility(), LatestOnly: c.flag("latestOnly"),
		Aliases: c.flag("aliases"), RuleType: c.query.Get("ruleType"), Offset: offset, Limit: limit,
	})
	return append([]registry.Entry{}, entries...), nil
}

func (h *handler) findID(c *call) (*entryReply, error) {
	id, subject, err := c.id()
	if err != nil {
		return nil, err
	}
	entry, err := h.registry.ByID(id, subject)
	return h.present(c, entry, err)
}

func (h *handler) schemaByID(c *call) (any, error) {
	reply, err := h.findID(c)
	if err != nil {
		return nil, err
	}
	reply.hideID = true
	if c.flag("fetchMaxId") {
		reply.maxID = new(h.registry.MaxID(reply.Subject))
	}
	return reply, nil
}

func (h *handler) textByID(c *call) (any, error) { return textOf(h.findID(c)) }

func (h *handler) holders(c *call) ([]registry.SubjectVersion, error) {
	id, subject, err := c.id()
	if err != nil {
		return nil, err
	}
	return h.registry.Holders(id, subject, c.visibility())
}

func (h *handler) versionsByID(c *call) (any, error) {
	holders, err := h.holders(c)
	if err != nil {
		return nil, err
	}
	return page(c, holders, unbounded)
}

func (h *handler) subjectsByID(c *call) (any, error) {
	holders, err := h.holders(c)
	if err != nil {
		return nil, err
	}
	subjects := make([]string, len(holders))
	for i, holder := range holders {
		subjects[i] = holder.Subject
	}
	return page(c, subjects, unbounded)
}

func (h *handler) schemaByGUID(c *call) (any, error) {
	entry, err := h.registry.ByGUID(c.param("guid"))
	reply, err := h.present(c, entry, err)
	if err != nil {
		return nil, err
	}
	reply.Subject, reply.Version, reply.hideID = "", 0, true
	return reply, nil
}

func (h *handler) idsByGUID(c *call) (any, error) {
	type contextID struct {
		Context string `json:"context"`
		ID      int    `json:"id"`
	}
	ids := []contextID{}
	for _, entry := range h.registry.AllByGUID(c.param("guid")) {
		ids = append(ids, contextID{registry.ContextOf(entry.Subject), entry.ID})
	}
	return ids, nil
}
