package sql

import (
	"context"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/recent"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// The bounds of a [Cache]. A larger statement mostly costs more to run than to plan.
const (
	cachedScripts = 256
	cachedText    = 128 << 10 // in all
	maxCachedText = 16 << 10
	// A plan is kept if it has at most so many terms, columns and bytes of arguments beyond the bytes of its text.
	maxPlanExcess = 1024
)

// Cache keeps recent scripts, parsed, and the last plan of each of their queries. It keeps no result.
// The zero value is ready, and safe for concurrent use.
type Cache struct {
	scripts   recent.Map[string, *Script]
	distincts exec.Distincts
}

// Script is a parsed text, which nobody changes.
type Script struct {
	*ast.Script
	cache *Cache
	plans map[*ast.Statement]*atomic.Pointer[reuse] // of the statements whose plans may be kept
}

// Parse returns the script that a text spells.
func (c *Cache) Parse(text string) (*Script, error) {
	if s, found := c.scripts.Get(text); found {
		return s, nil
	}
	parsed, err := ast.Parse(text)
	s := &Script{Script: parsed, cache: c}
	// A file may be a stream, and has no columns but those that a read finds.
	if err != nil || len(text) > maxCachedText || parsed.Files != nil {
		return s, err
	}
	s.plans = map[*ast.Statement]*atomic.Pointer[reuse]{}
	for _, statement := range parsed.Statements {
		if _, isQuery := statement.Action.(*ast.Query); isQuery && !statement.Explain {
			s.plans[statement] = new(atomic.Pointer[reuse])
		}
	}
	c.scripts.Put(text, s, max(1.0/cachedScripts, float64(len(text))/cachedText))
	return s, nil
}

// reuse is the plan of a query, with all that binding it has looked at. Every run opens the tables
// again, with its own user's rights, and plans anew unless it finds the same. It is immutable once kept.
type reuse struct {
	answer  *answer
	program *exec.Prepared

	folder string
	names  []locatedName
	views  []seenView
	tables []seenTable
	fixed  []fixedParameter
	slots  []slot
	// checked is the last version in which the names and the views were found the same.
	checked *atomic.Pointer[Version]
}

// locatedName is a bare name, and the path that it had, or "" if none.
type locatedName struct {
	folder string
	parts  []ast.Ident
	path   string
}

type seenView struct {
	path string
	view *View
}

type seenTable struct {
	name    Name
	schema  *schema.Schema
	order   []string
	indexes []scan.Index
	rows    int64 // negative if the plan does not depend on them
}

type fixedParameter struct {
	*ast.Param
	value row.Value
}

func orderOf(t scan.Table) []string {
	reordered, _ := t.(Reordered)
	return reordered.Order
}

// keep completes what the binder has gathered, and returns it if it can serve another run.
func (b *binder) keep(s *Statement, sampler *exec.Sampler) *reuse {
	r := b.reuse
	r.answer, r.program, r.folder = s.answer, s.program, b.Folder
	r.checked = new(atomic.Pointer[Version])
	size := b.terms
	for i, table := range b.tables {
		seen := seenTable{name: b.opened[i], schema: table.Schema(), order: orderOf(table), indexes: indexesOf(table), rows: -1}
		if sampler.Asked {
			seen.rows = table.EstimateRows()
		}
		r.tables = append(r.tables, seen)
		size += len(seen.schema.Columns)
	}
	for i := 0; i < len(r.slots) && sampler.Tuned; i++ {
		v, _ := b.argument(r.slots[i].Param)
		r.fixed = append(r.fixed, fixedParameter{r.slots[i].Param, v.Clone()})
	}
	for _, p := range r.fixed {
		size += len(p.value.Bytes())
	}
	if b.fleeting || size > len(b.Text)+maxPlanExcess {
		return nil
	}
	return &r
}

// serve returns the statement that the plan makes of a request, or nil if something has changed.
func (r *reuse) serve(ctx context.Context, request *Request) *Statement {
	if r == nil || r.folder != request.Folder || !r.meansTheSame(request) {
		return nil
	}
	s := &Statement{parsed: request.Parsed, options: request.Options, program: r.program, answer: r.answer}
	s.options.Params, s.options.Tables = s.room.params[:0], s.room.tables[:0]
	for _, slot := range r.slots {
		argument, _ := request.argument(slot.Param)
		v, fits := slot.valueOf(argument)
		if !fits {
			return nil
		}
		s.options.Params = append(s.options.Params, v)
	}
	for i := range r.tables {
		table, err := request.Source.Open(ctx, r.tables[i].name)
		if err != nil || table == nil || !r.tables[i].isLike(table) {
			return nil
		}
		s.options.Tables = append(s.options.Tables, table)
	}
	return s
}

func (r *reuse) meansTheSame(request *Request) bool {
	for _, p := range r.fixed {
		if v, given := request.argument(p.Param); !given || v != p.value {
			return false
		}
	}
	version := request.Target.Version()
	if last := r.checked.Load(); last != nil && *last == version && version.Number != 0 {
		return true
	}
	for _, name := range r.names {
		if request.pathOf(name.folder, name.parts) != name.path {
			return false
		}
	}
	for _, seen := range r.views {
		if view, err := request.Target.View(seen.path); err != nil || !reflect.DeepEqual(view, seen.view) {
			return false
		}
	}
	r.checked.Store(new(version))
	return true
}

// isLike reports whether a table has the same columns, and rows enough for the same order of joins.
func (t *seenTable) isLike(table scan.Table) bool {
	const few = 64
	if s := table.Schema(); s != t.schema && !reflect.DeepEqual(s, t.schema) || !slices.Equal(orderOf(table), t.order) {
		return false
	}
	if !slices.Equal(indexesOf(table), t.indexes) {
		return false
	}
	if t.rows < 0 {
		return true
	}
	rows := table.EstimateRows()
	return max(rows, t.rows) <= 2*min(rows, t.rows)+few
}
