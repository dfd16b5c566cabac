package exec

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// storedColumn returns the column that a source is asked for, to give values of a type.
func storedColumn(name string, t expr.Type) row.Column {
	switch {
	case !t.IsDecimal():
		return row.Column{Name: name, Kind: t.Kind()}
	case t.Kind() == row.KindInt64:
		return row.Column{Name: name, Kind: row.KindString, Digits: t.Precision()}
	}
	return row.Column{Name: name, Kind: row.KindString}
}

// decimalLoader turns the stored decimals of a source into those of [expr.Decimal], unless the source has.
type decimalLoader struct {
	source  row.Lazy
	layout  []*expr.Column
	columns []loadedColumn
}

type loadedColumn struct {
	bits    []uint64
	dict    *row.Dictionary
	entries []uint64 // of dict
}

func (l *decimalLoader) over(source row.Lazy, layout []*expr.Column) row.Lazy {
	l.source, l.layout = source, layout
	l.columns = row.Sized(l.columns, len(layout))
	return l
}

// Packed implements [row.Lazy].
func (l *decimalLoader) Packed(column int) (row.Packed, bool, error) {
	p, ok, err := l.source.Packed(column)
	return p, ok && (p.Dict == nil || !l.layout[column].Type.IsDecimal()), err
}

// Read implements [row.Lazy].
func (l *decimalLoader) Read(buf *row.Vector, column int, rows []uint32) (row.Vector, error) {
	v, err := l.source.Read(buf, column, rows)
	c, loaded := l.layout[column], &l.columns[column]
	switch {
	case err != nil || v.Kind != row.KindString || !c.Type.IsDecimal() || c.Type.Precision() > decimal.MaxDigits:
		return v, err
	case c.Type.Kind() != row.KindInt64:
		return v, checkFinite(&v, c)
	case !loaded.load(&v, c.Type):
		err = checkFinite(&v, c)
	}
	return row.Vector{Kind: row.KindInt64, Nulls: v.Nulls, Bits: loaded.bits}, err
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
