package keyed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// IndexInfo describes a secondary index.
type IndexInfo struct {
	// Name is the one that it was given, or else that of its holder.
	Name  string
	Named bool
	index.Definition
	Object ypath.Path
	// Holder names the table of its rows by id, so that an index which has taken its place is never read for it.
	Holder ypath.Path
	Schema schema.Schema
	State  string // of its tablets
}

// ListIndexes returns the indexes of a table, by name. It leaves out those whose holders the user may not read.
func ListIndexes(ctx context.Context, c yt.CypressClient, path ypath.Path) (list []IndexInfo, _ error) {
	var table struct {
		Indexes map[string]any `yson:"secondary_indices,attr"`
	}
	if err := c.GetNode(ctx, path, &table, &yt.GetNodeOptions{Attributes: []string{"secondary_indices"}}); err != nil {
		return nil, err
	}
	for id := range table.Indexes {
		x, err := describeIndex(ctx, c, ypath.Path("#"+id))
		if err == nil {
			list = append(list, x)
		} else if !errors.Is(err, yterrors.CodeResolveError) && !errors.Is(err, yterrors.CodeAuthorizationError) {
			return nil, err
		}
	}
	slices.SortFunc(list, func(a, b IndexInfo) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

func describeIndex(ctx context.Context, c yt.CypressClient, object ypath.Path) (IndexInfo, error) {
	var tie struct {
		index.Definition
		Holder yt.NodeID `yson:"index_table_id"`
	}
	if err := c.GetNode(ctx, object.Attrs(), &tie, nil); err != nil {
		return IndexInfo{}, err
	}
	var holder struct {
		Key    string        `yson:"key,attr"`
		Name   string        `yson:"miniyt_index,attr"`
		Schema schema.Schema `yson:"schema,attr"`
		State  string        `yson:"tablet_state,attr"`
	}
	names := []string{"key", index.NameAttribute, "schema", "tablet_state"}
	err := c.GetNode(ctx, tie.Holder.YPath(), &holder, &yt.GetNodeOptions{Attributes: names})
	return IndexInfo{
		Name: cmp.Or(holder.Name, holder.Key), Named: holder.Name != "", Definition: tie.Definition,
		Object: object, Holder: tie.Holder.YPath(), Schema: holder.Schema.Normalize(), State: holder.State,
	}, err
}

// Index is an index that can be read.
type Index struct {
	IndexInfo
	table   *Table // in the order of its own key
	mapping *index.Mapping
}

// Index returns that which orders the table, or nil.
func (t *Table) Index() *Index { return t.index }

// By returns the table in the order of an index, with only the rows that it has.
func (t *Table) By(ctx context.Context, c yt.CypressClient, name string) (*Table, error) {
	if known, found := t.byName.Load(name); found {
		return known.(*Table), nil
	}
	list, err := ListIndexes(ctx, c, t.Path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list, func(x IndexInfo) bool { return x.Name == name })
	if i < 0 {
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "Table %s has no index %.256q that this user may read", t.Path, name)
	}
	ordered, err := t.orderedBy(list[i])
	if err == nil {
		t.byName.Store(name, ordered)
	}
	return ordered, err
}

// Forget makes the next [Table.By] ask the cluster again.
func (t *Table) Forget(name string) { t.byName.Delete(name) }

func (t *Table) orderedBy(x IndexInfo) (*Table, error) {
	key := x.Schema.Columns[:x.Schema.KeyCount()]
	notCopied := func(c schema.Column) bool { return c.Expression != "" || t.Schema.Index(c.Name) < 0 }
	switch {
	case x.Correspondence == index.Invalid:
		return nil, errs.Generic("Index %q of table %s is not built yet", x.Name, t.Path)
	case x.Kind == index.Unfolding || x.Evaluated != nil || slices.ContainsFunc(key, notCopied):
		return nil, errs.Generic("Index %q of table %s unfolds a list or has a computed key: query it by WITH INDEX", x.Name, t.Path)
	}
	mapping, err := index.Compile(x.Definition, &t.Schema, &x.Schema)
	if err != nil {
		return nil, errs.Generic("Index %q does not fit table %s as it was when it was opened: %w", x.Name, t.Path, err)
	}
	return &Table{
		Path: t.Path, Home: t.Home, Schema: t.Schema, Order: key, Expiry: t.Expiry,
		named: t.named, retention: t.retention, layout: t.layout, index: &Index{x, t, mapping},
	}, nil
}

// First starts to read the rows whose keys start with some values, for the sake of the first or the last. Of
// a unique index the key must be whole, and is guarded.
func (t *Table) First(ctx context.Context, s *Session, key row.Row, reverse bool) (Rows, error) {
	unique := t.index != nil && t.index.Kind == index.Unique
	if unique && s.Tx == nil {
		if rows, err := t.lookupUnique(ctx, s, key); rows != nil || err != nil {
			return rows, err
		}
	} else if unique {
		s.Journal.Guard(t.index.Holder, slices.Clone(key))
	}
	values := t.KeyOf(key)[:len(key)]
	return t.Scan(ctx, s, Range{From: values, To: values, Through: true, Reverse: reverse, Expected: 2})
}

// lookupUnique reads the index and then the table, which needs no snapshot. It returns nil if the row has changed in between.
func (t *Table) lookupUnique(ctx context.Context, s *Session, key row.Row) (Rows, error) {
	found, err := s.Client.LookupRows(ctx, t.index.Holder, []any{&key}, nil)
	if err != nil {
		return nil, err
	}
	entries, err := Collect(found, 1)
	if len(entries) == 0 || err != nil {
		return &listed{}, err
	}
	rows, err := t.index.table.Lookup(ctx, s, t.KeysOf(entries))
	if err != nil {
		return nil, err
	}
	same := &chosen{Rows: rows, choose: func(cells row.Row) (bool, error) { return t.SameKey(cells, entries[0]), nil }}
	if !same.Next() {
		return nil, cmp.Or(same.Err(), same.Close())
	}
	return &resumed{Rows: same}, nil
}

// resumed is [Rows] whose first has been reached already.
type resumed struct {
	Rows
	begun bool
}

func (r *resumed) Next() bool {
	first := !r.begun
	r.begun = true
	return first || r.Rows.Next()
}

// Entry returns the row that an index has for a row of its table, or nil. The index unfolds nothing.
func Entry(m *index.Mapping, table *schema.Schema, cells row.Row) (entry row.Row, err error) {
	values := make([]row.Value, len(table.Columns))
	for i := range values {
		values[i], _ = cells.Get(table.Columns[i].Name)
	}
	err = m.Rows(new(row.Row), values, func(made row.Row) error {
		entry = made
		return nil
	})
	return entry, err
}
