package dynamic

import (
	"cmp"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
)

// TypeIndex is the type code of the id of an [Index].
const TypeIndex store.ObjectType = 434

// Index is the record that ties a table to the one that holds an index of it. It never changes.
type Index struct {
	ID     guid.GUID `yson:"id"`
	Table  guid.GUID `yson:"table"`
	Holder guid.GUID `yson:"holder"`
	index.Definition
	// Since is when its correspondence was last set. A read of an earlier timestamp may find rows missing.
	Since store.Timestamp `yson:"since"`

	compiled atomic.Pointer[compiledIndex]
}

type compiledIndex struct {
	table, holder *Format
	mapping       *index.Mapping
}

var indexes = store.NewCollection[guid.GUID, *Index]("dynamic.indexes", guid.GUID.Compare)

// GetIndex returns an index.
func GetIndex(r store.Reader, id guid.GUID) (*Index, bool) { return indexes.Get(r, id) }

// Indexes yields every index.
func Indexes(r store.Reader) iter.Seq2[guid.GUID, *Index] { return indexes.All(r) }

// IndexList yields the indexes of t, each with its holder.
func (t *Table) IndexList(r store.Reader) iter.Seq2[*Index, *Table] {
	return func(yield func(*Index, *Table) bool) {
		for _, id := range t.Indexes {
			x, _ := indexes.Get(r, id)
			holder, _ := Get(r, x.Holder)
			if !yield(x, holder) {
				return
			}
		}
	}
}

// Tied reports whether the table has an index or holds one.
func (t *Table) Tied() bool { return len(t.Indexes) > 0 || !t.IndexOf.IsZero() }

// Mapping returns that of the index between its two tables.
func (x *Index) Mapping(table, holder *Table) (*index.Mapping, error) {
	if c := x.compiled.Load(); c != nil && c.table == table.Format && c.holder == holder.Format {
		return c.mapping, nil
	}
	mapping, err := index.Compile(x.Definition, table.Schema(), holder.Schema())
	if err != nil {
		return nil, errs.Generic("Table %s cannot be an index of table %s: %w", holder.Path, table.Path, err)
	}
	x.compiled.Store(&compiledIndex{table.Format, holder.Format, mapping})
	return mapping, nil
}

// AddIndex makes later writes to an unmounted table reach holder too.
func (t *Table) AddIndex(txn *store.Txn, holder *Table, d index.Definition) (guid.GUID, error) {
	x := &Index{ID: txn.NewID(TypeIndex), Table: t.ID, Holder: holder.ID, Definition: d, Since: txn.Timestamp()}
	if err := cmp.Or(t.checkIndexable(holder), d.Correspondence.Validate()); err != nil {
		return guid.GUID{}, err
	}
	if _, err := x.Mapping(t, holder); err != nil {
		return guid.GUID{}, err
	}
	for other := range t.IndexList(txn) {
		if err := d.CheckAgrees(other.Definition); err != nil {
			return guid.GUID{}, err
		}
	}
	indexes.Put(txn, x.ID, x)
	t.edit(txn).Indexes = append(slices.Clone(t.Indexes), x.ID)
	holder = holder.edit(txn)
	holder.IndexOf = x.ID
	if holder.State() == yt.TabletUnmounted {
		return x.ID, nil
	}
	return x.ID, holder.checkIndexSettings()
}

func (t *Table) checkIndexable(holder *Table) error {
	switch {
	case t.ID == holder.ID:
		return errs.Generic("Table cannot be an index to itself")
	case !t.IndexOf.IsZero():
		return errs.Generic("Cannot create secondary index for a secondary index")
	case !holder.IndexOf.IsZero():
		return errs.Generic("Index cannot have multiple primary tables")
	case len(holder.Indexes) > 0:
		return errs.Generic("Cannot use a table with indices as an index")
	case !t.Upstream.IsZero() || !holder.Upstream.IsZero():
		return errReplicatedIndex()
	case t.Replicated != holder.Replicated:
		return errs.Generic("Table type mismatch: a table and its index must be both replicated, or neither")
	case t.Replicated && (t.Collocation.IsZero() || t.Collocation != holder.Collocation):
		return errs.Generic("Table and index table must belong to the same non-null collocation")
	case t.State() != yt.TabletUnmounted:
		return t.stateError("Cannot create index on a mounted table %s", t.Path)
	}
	return nil
}

func errReplicatedIndex() error {
	return errs.Generic("miniyt does not support secondary indexes of replicas: index the replicated table")
}

// checkIndexSettings refuses a retention that would take rows out of one of two tables alone.
func (t *Table) checkIndexSettings() error {
	if t.Tied() && t.Settings.MinVersions == 0 {
		return errs.Generic("Table %s has or holds a secondary index, so it cannot have min_data_versions=0: "+
			"its rows would expire without those of the other table", t.Path)
	}
	return nil
}

// checkIndexedColumnsStay refuses a schema that lacks a column which an index uses. The index would keep its values.
func (t *Table) checkIndexedColumnsStay(r store.Reader, next schema.Schema) error {
	for x, holder := range t.IndexList(r) {
		mapping, err := x.Mapping(t, holder)
		if err != nil {
			return err
		}
		for i, c := range t.Schema().Columns {
			if mapping.Uses(i) && next.Index(c.Name) < 0 {
				return errs.Generic("Column %q cannot be deleted or renamed while a secondary index uses it", c.Name)
			}
		}
	}
	return nil
}

// checkTies fails unless t, which has just been altered, still fits the tables that it is tied to.
func (t *Table) checkTies(r store.Reader) error {
	if t.Tied() && !t.Upstream.IsZero() {
		return errReplicatedIndex()
	}
	if x, found := indexes.Get(r, t.IndexOf); found {
		t, _ = Get(r, x.Table)
	}
	for x, holder := range t.IndexList(r) {
		if _, err := x.Mapping(t, holder); err != nil {
			return err
		}
	}
	return nil
}

// Vouch sets the correspondence.
func (x *Index) Vouch(txn *store.Txn, c index.Correspondence) error {
	next := &Index{ID: x.ID, Table: x.Table, Holder: x.Holder, Definition: x.Definition, Since: txn.Timestamp()}
	next.Correspondence = c
	indexes.Put(txn, x.ID, next)
	return c.Validate()
}

// Remove unties the two tables, and leaves their rows as they are.
func (x *Index) Remove(txn *store.Txn) {
	indexes.Delete(txn, x.ID)
	table, _ := Get(txn, x.Table)
	table.edit(txn).Indexes = slices.DeleteFunc(slices.Clone(table.Indexes), func(id guid.GUID) bool { return id == x.ID })
	holder, _ := Get(txn, x.Holder)
	holder.edit(txn).IndexOf = guid.GUID{}
}

// untie removes the indexes that t has or holds.
func (t *Table) untie(txn *store.Txn) {
	for _, id := range append(slices.Clone(t.Indexes), t.IndexOf) {
		if x, found := indexes.Get(txn, id); found {
			x.Remove(txn)
		}
	}
}
