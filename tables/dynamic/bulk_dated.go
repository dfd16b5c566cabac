package dynamic

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	// maxDatedBytes bounds a bulk insert that brings its own timestamps, which is applied from memory.
	maxDatedBytes = 32 << 20
	// datedOverhead is about what each of its distinct timestamps takes.
	datedOverhead = 256
)

// datedWrites are the writes of a bulk insert by their timestamps. [Latest] stands for that of the commit.
type datedWrites struct {
	byTime map[store.Timestamp]*sorted.Change
	size   int
}

// LoadDated is [Bulk.Load] for rows that bring their timestamps: each value has that of its column
// "$timestamp:NAME", or else at, or else if that is 0 the commit's.
func (b *Bulk) LoadDated(rows row.Source, at store.Timestamp) error {
	l, p := b.batch.table.Format.layout(), &b.batch.parser
	p.start(l, len(l.columns), rows)
	typecheck.Bind(rows, l.stamped)
	p.internal = true
	b.dated = &datedWrites{byTime: map[store.Timestamp]*sorted.Change{}}
	stamps := make([]store.Timestamp, len(l.stored))
	return unmarked(eachRow(rows, math.MaxInt, nil, func(cells row.Row) error {
		for _, c := range l.columns[l.keys:] {
			stamps[c.position] = cmp.Or(at, Latest)
		}
		if err := p.parseDated(cells, stamps); err != nil {
			return err
		}
		return b.dated.add(b.batch, stamps)
	}))
}

// parseDated takes a row, and sets the timestamps that it has by storage position.
func (p *parser) parseDated(cells row.Row, stamps []store.Timestamp) error {
	p.reset()
	for _, cell := range cells {
		name, isStamp := strings.CutPrefix(cell.Name, timestampPrefix)
		if !isStamp {
			if err := p.set(name, cell.Value); err != nil {
				return err
			}
			continue
		}
		c, err := p.find(name)
		switch {
		case err != nil:
			return err
		case cell.Value.IsNull():
		case c.index < p.keys || cell.Value.Kind() != row.KindUint64 || cell.Value.Uint64() == 0:
			return yterrors.Errorf(yterrors.CodeSchemaViolation, "Column %.256q must hold the timestamp of a value", cell.Name)
		default:
			stamps[c.position] = store.Timestamp(cell.Value.Uint64())
		}
	}
	if err := p.finish(len(p.values)); err != nil {
		return err
	}
	_, err := p.weight()
	return err
}

// add takes the row that b has just parsed, as one update for each of its timestamps.
func (d *datedWrites) add(b *Batch, stamps []store.Timestamp) error {
	p := &b.parser
	b.key = sorted.AppendKey(b.key[:0], p.values[:p.keys])
	for position, ts := range stamps {
		if ts == 0 || slices.Index(stamps, ts) < position {
			continue
		}
		b.cells = b.cells[:0]
		for _, c := range p.stored {
			b.cells = packed.AppendCell(b.cells, c.cell(c.in(p.values), stamps[c.position] != ts, false))
		}
		if d.byTime[ts] == nil {
			d.byTime[ts] = &sorted.Change{}
			d.size += datedOverhead
		}
		d.byTime[ts].Writes.Add(sorted.Update, b.key, b.cells)
		d.size += len(b.key) + len(b.cells)
	}
	if d.size > maxDatedBytes {
		return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
			"miniyt writes at most %d bytes with their own timestamps to table %s in one operation", maxDatedBytes, b.table.Path)
	}
	return nil
}

// earliest returns the least timestamp of the writes, which is at most that of txn.
func (d *datedWrites) earliest(txn *store.Txn) store.Timestamp {
	least := txn.Timestamp()
	if d != nil {
		for ts := range d.byTime {
			least = min(least, ts)
		}
	}
	return least
}

// commit makes txn apply the writes, oldest first. Replacing the rows of a table drops their history, as on a cluster.
func (d *datedWrites) commit(txn *store.Txn, t *Table, replace bool) error {
	rows := sorted.Layers{Active: sorted.New()}
	if replace {
		dropRows(txn, t.ID)
		sortedMemtables.Put(txn, t.ID, rows.Active)
	} else {
		rows, _ = sortedRows(txn, t.ID)
	}
	txn.Adds()
	for _, ts := range slices.Sorted(maps.Keys(d.byTime)) {
		change := d.byTime[ts]
		if ts != Latest {
			change.Timestamp = ts
		}
		err := checkDate(txn, t, &rows, change)
		if change.Retention.Covers = rows.Deep(); err == nil && rows.Deep() {
			change.Bases, err = rows.Under().AppendBases(nil, change.Writes, rows.Active, Latest)
		}
		if err != nil {
			return err
		}
		sortedMemtables.Change(txn, t.ID, change)
	}
	return nil
}

// checkDate refuses writes of the future, and those that belong beneath a version that their rows have.
func checkDate(txn *store.Txn, t *Table, rows *sorted.Layers, change *sorted.Change) error {
	if change.Timestamp == 0 {
		return nil
	}
	if change.Timestamp > txn.Timestamp() {
		return errs.Generic("miniyt does not write to table %s at timestamp %d, which is in the future", t.Path, change.Timestamp)
	}
	for w := range change.Writes.All() {
		key, _ := w.Content()
		head, err := rows.Find(key, Latest)
		if err != nil {
			return err
		}
		if head != nil && head.Timestamp() > change.Timestamp {
			return errs.Generic("miniyt does not append to table %s at timestamp %d, since a row has been written after that",
				t.Path, change.Timestamp).With("key", t.Format.layout().plainKey(key))
		}
	}
	return nil
}
