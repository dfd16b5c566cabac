package exec

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// storedKind returns the kind in which a source gives a column of a type.
func storedKind(t expr.Type) row.Kind {
	if t.IsDecimal() {
		return row.KindString
	}
	return t.Kind()
}

// decimalLoader turns the stored decimals of a scan's batches into those of [expr.Decimal].
type decimalLoader struct {
	batch   row.Batch
	columns []loadedColumn
}

type loadedColumn struct {
	bits    []uint64
	dict    *row.Dictionary
	entries []uint64 // of dict
}

func (l *decimalLoader) load(b *row.Batch, layout []*expr.Column) (*row.Batch, error) {
	l.columns = row.Sized(l.columns, len(layout))
	l.batch.Len = b.Len
	l.batch.Cols = append(l.batch.Cols[:0], b.Cols...)
	for i, c := range layout {
		v := &l.batch.Cols[i]
		if !c.Type.IsDecimal() || c.Type.Precision() > decimal.MaxDigits {
			continue
		}
		finite := false
		if c.Type.Kind() == row.KindInt64 {
			finite = l.columns[i].load(v, c.Type)
			*v = row.Vector{Kind: row.KindInt64, Nulls: v.Nulls, Bits: l.columns[i].bits}
		}
		if !finite {
			if err := checkFinite(&b.Cols[i], c); err != nil {
				return nil, err
			}
		}
	}
	return &l.batch, nil
}

// load fills c.bits, and reports whether every slot is in the range of t.
func (c *loadedColumn) load(v *row.Vector, t expr.Type) (inRange bool) {
	c.bits = row.Sized(c.bits, v.Len())
	if v.Dict == nil {
		return loadNarrow(c.bits, v.Strs, t)
	}
	inRange = true
	if c.dict != v.Dict {
		c.entries = row.Sized(c.entries, len(v.Dict.Strs))
		c.dict = nil
		inRange = loadNarrow(c.entries, v.Dict.Strs, t)
		if inRange {
			c.dict = v.Dict
		}
	}
	bits, entries := c.bits, c.entries
	for i, code := range v.Codes {
		bits[i] = entries[code]
	}
	return inRange
}

func loadNarrow(bits []uint64, stored []string, t expr.Type) (inRange bool) {
	limit, highest := decimal.Pow10(t.Precision()).Low, uint64(0)
	for i, s := range stored {
		bits[i] = uint64(decimal.LoadNarrow(s))
		highest = max(highest, bits[i]+limit-1)
	}
	return highest < 2*limit-1
}

// checkFinite refuses NaN and the infinities, which a table's decimals may be and SQL's may not.
func checkFinite(v *row.Vector, c *expr.Column) error {
	for i := range v.Len() {
		if !v.IsNull(i) && !decimal.Load(v.Str(i)).Fits(c.Type.Precision()) {
			return errs.Generic("Column %q holds %s, which is no value of SQL's %s; read_table and export can read it",
				c.Name, decimal.StoredText(v.Str(i), c.Type.Scale()), c.Type)
		}
	}
	return nil
}
