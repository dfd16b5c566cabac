package dynamic

import (
	"math"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/ordered"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// The columns and values of upstream's "unversioned_update" rows, each of which is a write or a
// deletion. Operations write them, and replicas receive them.
const (
	changeTypeColumn = "$change_type"
	valuePrefix      = "$value:"
	flagsPrefix      = "$flags:"

	changeWrite, changeDelete  = 0, 1
	flagMissing, flagAggregate = 1, 2
)

// UpdateSchema returns the schema of the rows that [Batch.Load] takes as changes.
func (t *Table) UpdateSchema() schema.Schema { return UpdateSchema(t.Schema()) }

// UpdateSchema is [Table.UpdateSchema] for any sorted schema.
func UpdateSchema(rows *schema.Schema) schema.Schema {
	keys := rows.KeyCount()
	s := schema.Schema{UniqueKeys: true, Columns: rows.Columns[:keys]}
	columns := []schema.Column{{Name: changeTypeColumn, Type: schema.TypeUint64, Required: true}}
	for _, c := range rows.Columns[keys:] {
		value := schema.Column{Name: valuePrefix + c.Name, ComplexType: c.LogicalType()}
		if c.Required {
			value.ComplexType = schema.Optional{Item: value.ComplexType}
		}
		columns = append(columns, value, schema.Column{Name: flagsPrefix + c.Name, Type: schema.TypeUint64})
	}
	return s.Append(columns...).Normalize()
}

// Load adds any number of rows that come from a table or a job: whole rows, or changes of a sorted
// table in the schema of [Table.UpdateSchema].
func (b *Batch) Load(rows row.Source, changes bool) error {
	l := b.table.Format.layout()
	b.parser.start(l, len(l.columns), rows)
	b.parser.internal = true
	flags := make([]uint64, len(l.columns))
	return unmarked(eachRow(rows, math.MaxInt, nil, func(cells row.Row) error {
		switch {
		case l.keys == 0:
			return b.append(cells, 0)
		case changes:
			return b.change(cells, flags)
		default:
			return b.write(cells, sorted.Put, InsertMode{})
		}
	}))
}

func (b *Batch) change(cells row.Row, flags []uint64) error {
	p := &b.parser
	changeType, err := p.parseChange(cells, flags)
	if err != nil {
		return err
	}
	if changeType == changeDelete {
		err := p.finish(p.keys)
		b.add(sorted.Delete, nil)
		return err
	}
	if err := p.finish(len(p.columns)); err != nil {
		return err
	}
	b.cells = b.cells[:0]
	for _, c := range p.stored {
		f := flags[c.index]
		if f&flagMissing != 0 && c.Required {
			return yterrors.Errorf(yterrors.CodeSchemaViolation, "Flags for required column %q cannot have \"missing\" bit set", c.Name)
		}
		b.cells = packed.AppendCell(b.cells, c.cell(p.values[c.index], f&flagMissing != 0, f&flagAggregate != 0))
	}
	b.add(sorted.Update, b.cells)
	_, err = p.weight()
	return err
}

// parseChange takes the key and the values of a change, and sets flags by schema index.
func (p *parser) parseChange(cells row.Row, flags []uint64) (changeType uint64, err error) {
	p.reset()
	clear(flags)
	given, _ := cells.Get(changeTypeColumn)
	changeType, err = smallNumber(changeTypeColumn, given, changeDelete)
	if err != nil || given.IsNull() {
		return 0, yterrors.Errorf(yterrors.CodeSchemaViolation, "Column %q must be 0u (write) or 1u (delete)", changeTypeColumn)
	}
	for _, cell := range cells {
		name, isValue := strings.CutPrefix(cell.Name, valuePrefix)
		flagged, isFlags := strings.CutPrefix(cell.Name, flagsPrefix)
		switch {
		case cell.Name == changeTypeColumn, (isValue || isFlags) && cell.Value.IsNull():
		case (isValue || isFlags) && changeType == changeDelete:
			err = yterrors.Errorf(yterrors.CodeSchemaViolation, "Column %.256q must be null in a deletion", cell.Name)
		case isFlags:
			var c *column
			if c, err = p.find(flagged); err == nil {
				flags[c.index], err = smallNumber(cell.Name, cell.Value, flagMissing|flagAggregate)
			}
		default:
			err = p.set(name, cell.Value)
		}
		if err != nil {
			return 0, err
		}
	}
	return changeType, nil
}

func smallNumber(name string, v row.Value, most uint64) (uint64, error) {
	if (v.Kind() != row.KindUint64 && v.Kind() != row.KindInt64) || v.Bits() > most {
		return 0, yterrors.Errorf(yterrors.CodeSchemaViolation, "Column %.256q must be an integer from 0 to %d", name, most)
	}
	return v.Bits(), nil
}

// asChanges undoes [Batch.Load] of changes, for the writes to a sorted table or the rows appended to
// an ordered one. The rows are spelt with default options, as any cluster reads them.
func (l *layout) asChanges(encoded []byte) row.Source {
	var rows []row.Row
	if l.keys > 0 {
		for w := range sorted.Writes(encoded).All() {
			rows = append(rows, l.writeAsChange(w))
		}
		return row.StreamOf(nil, rows...)
	}
	for a := range ordered.Appends(encoded).All() {
		cells, rest := row.Row{{Name: TabletIndexColumn, Value: row.Int64(int64(a.Tablet))}}, a.Cells
		for _, c := range l.stored {
			var v row.Value
			v, rest = packed.CutValue(rest)
			if !v.IsNull() && !strings.HasPrefix(c.Name, "$") {
				cells = append(cells, row.Cell{Name: c.Name, Value: c.present(v)})
			}
		}
		rows = append(rows, cells)
	}
	return row.StreamOf(nil, rows...)
}

// present spells a stored value, which has passed the column's check, with default options.
func (c *column) present(v row.Value) row.Value {
	v, _ = c.check.Present(v, typecheck.Options{})
	return v
}

func (l *layout) writeAsChange(w sorted.Write) row.Row {
	key, rest := w.Content()
	cells := row.Row{{Name: changeTypeColumn, Value: row.Uint64(changeWrite)}}
	for _, c := range l.columns[:l.keys] {
		var v row.Value
		v, key = row.CutKeyValue(key)
		if c.computed == nil {
			cells = append(cells, row.Cell{Name: c.Name, Value: c.present(v)})
		}
	}
	if w.Op == sorted.Delete {
		cells[0].Value = row.Uint64(changeDelete)
		return cells
	}
	for _, c := range l.stored {
		var cell packed.Cell
		cell, rest = packed.CutCell(rest)
		switch cell.Flags {
		case packed.Absent:
			cells = append(cells, row.Cell{Name: flagsPrefix + c.Name, Value: row.Uint64(flagMissing)})
		case packed.Folded:
			cells, cell.Value = append(cells, row.Cell{Name: flagsPrefix + c.Name, Value: row.Uint64(flagAggregate)}), cell.Delta
		}
		cells = append(cells, row.Cell{Name: valuePrefix + c.Name, Value: c.present(cell.Value)})
	}
	return cells
}

// CheckBulkInsert says why an operation cannot write to the table, if it cannot.
func (t *Table) CheckBulkInsert() error {
	switch state := t.State(); {
	case !t.Sorted():
		return yterrors.Errorf(yterrors.CodeTableMustBeSorted, "Only sorted dynamic table can be updated by an operation, and %s is ordered", t.Path)
	case t.Replicated || !t.Upstream.IsZero():
		return errs.Generic("An operation cannot write to replicated table or replica %s", t.Path)
	case state != yt.TabletMounted && state != yt.TabletFrozen:
		return t.stateError("Output table %s tablet state %q does not allow to write into it", t.Path, state)
	}
	return nil
}

// BulkInsert makes txn write what [Batch.Load] put into b, flushed, after deleting all rows if
// replace is set. The batch must not be released until txn has committed.
func (m *Manager) BulkInsert(txn *store.Txn, b *Batch, replace bool) error {
	t, err := b.current(txn)
	if err != nil {
		return err
	}
	if err := t.CheckBulkInsert(); err != nil {
		return err
	}
	if replace {
		sortedHeaps.Change(txn, t.ID, &sorted.Change{Action: sorted.Clear, Upper: row.KeyEnd})
	}
	next := t.edit(txn)
	for i := range next.Tablets {
		next.Tablets[i].Flushed = txn.Timestamp()
	}
	txn.OnVisible(m.ScheduleMaintenance)
	return m.stage(txn, t, b, m.oldestRead(txn.Now()))
}

// Import is the heap of a table that is yet to be created.
type Import struct {
	sorted  *sorted.Heap
	ordered *ordered.Heap
}

func (t *Table) emptyHeap() *Import {
	if t.hasSortedHeap() {
		return &Import{sorted: sorted.New()}
	}
	return &Import{ordered: ordered.New(1)}
}

// Import reads the rows of a static table, and gives them a timestamp. It needs no lock.
func (f *Format) Import(rows row.Source, ts store.Timestamp) (*Import, error) {
	t := &Table{Format: f, Tablets: make([]Tablet, 1)}
	b, heap := t.NewBatch(), t.emptyHeap()
	defer b.Release()
	if err := b.Load(rows, false); err != nil {
		return nil, err
	}
	if heap.sorted != nil {
		heap.sorted.Apply(ts, &b.sorted)
	} else {
		heap.ordered.Apply(ts, &b.ordered)
		heap.ordered.Apply(ts, &ordered.Change{Action: ordered.Flush})
	}
	return heap, nil
}

// Rebuild replaces an unmounted sorted table by one of the same id and tablets, with another format and
// rows that were imported at a timestamp. It fails if the table has been written since then. Earlier
// timestamps can no longer be read.
func (t *Table) Rebuild(txn *store.Txn, f *Format, rows *Import, at store.Timestamp) error {
	if v := t.View(txn); v.lastWrite(0) > at {
		return yterrors.Errorf(yterrors.CodeTransactionLockConflict, "Table %s was written while it was being altered", t.Path)
	}
	rows.sorted.Apply(at, &sorted.Change{Action: sorted.Compact, Retention: sorted.Retention{Horizon: txn.Timestamp()}})
	spec := Spec{ID: t.ID, Path: t.Path, Format: f, Rows: rows}
	for _, tablet := range t.Tablets {
		spec.Pivots = append(spec.Pivots, tablet.PivotKey())
	}
	t.Drop(txn)
	_, err := Create(txn, spec)
	return err
}
