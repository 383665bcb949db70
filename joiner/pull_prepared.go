package joiner

import (
	"maps"
	"strings"
	"sync"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

const (
	maxPrepared     = 1000
	maxPreparedText = 8 << 10
)

// preparedPulls keeps the plans of SELECT columns FROM table WHERE key = literal, which applications
// send again and again with other keys. They are found by their text up to the equals sign.
type preparedPulls struct {
	mu     sync.Mutex
	state  *state // that they were planned against
	byText map[string]preparedPull
}

type preparedPull struct {
	pull       *plan.TablePull
	definition definition
}

// cutAtKey splits a statement after its last equals sign. key is nil unless a literal alone follows that.
func cutAtKey(sql string) (head string, key *syntax.Literal) {
	cut := strings.LastIndexByte(sql, '=') + 1
	if tail, ended := strings.CutSuffix(sql[cut:], ";"); ended && cut > 0 && len(sql) <= maxPreparedText {
		parsed, _ := syntax.ParseExpr(tail)
		key, _ = parsed.(*syntax.Literal)
	}
	return sql[:cut], key
}

// prepare keeps a plan, if it holds for any key. planned is the state from before it was made.
func (r *request) prepare(part Script, st *syntax.Query, planned *state, pull *plan.TablePull, d *definition) {
	if !pull.TakesAnyKey || len(r.variables) > 0 || len(part.Text) > maxPreparedText {
		return
	}
	head, key := cutAtKey(part.SQL())
	column, cut := st.Where.(*syntax.Binary).Left.Pos(), part.span.Start+len(head)
	if key == nil || cut < column.End || strings.TrimSpace(part.Text[column.End:cut]) != "=" { // else the sign is in a string or a comment
		return
	}
	p := &r.engine.prepared
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state != planned || len(p.byText) == maxPrepared {
		p.state, p.byText = planned, map[string]preparedPull{}
	}
	kept := *d
	kept.overrides = maps.Clone(r.properties)
	p.byText[head] = preparedPull{pull, kept}
}

// recall returns a statement's prepared plan with its own key, or nil.
func (s *Session) recall(sql string) (*plan.TablePull, *definition) {
	head, key := cutAtKey(sql)
	p := &s.engine.prepared
	p.mu.Lock()
	found, ok := p.byText[head]
	ok = ok && p.state == s.engine.state.Load()
	p.mu.Unlock()
	if !ok || key == nil || len(s.variables) > 0 || !maps.Equal(found.definition.overrides, s.properties) {
		return nil, nil
	}
	d := found.definition
	d.id, d.sql = newPullID(), sql
	return found.pull.WithKey(key), &d
}
