package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

// Survey opens a file for which nobody has declared types. Each column gets one that holds all its
// values, and notice is told where that is not the usual one. To find out, it reads the columns that
// count nanoseconds or months.
func Survey(ctx context.Context, r io.ReaderAt, size int64, notice func(string)) (_ *File, err error) {
	defer guard(&err)
	f, err := openUndeclared(r, size, nil)
	if err != nil {
		return nil, err
	}
	for _, column := range f.columns {
		for _, n := range column.appendLeaves(nil) {
			if n.divisor == 0 && n.physical != format.Int96 && !n.interval {
				continue
			}
			n.exact = true
			err := f.readAll(ctx, n)
			if errors.Is(err, errFinerThanMicros) || errors.Is(err, errMonths) {
				f.inexact = append(f.inexact, n.first)
				notice(fmt.Sprintf("column %q is read as %s, because %v", column.Name, n.keepWhole(), err))
			} else if err != nil {
				return nil, err
			}
		}
	}
	f.listFields()
	return f, nil
}

// Reopener returns a function that opens a surveyed file again with the same types. It does not hold on to f.
func (f *File) Reopener() func(io.ReaderAt, int64) (field.File, error) {
	inexact := f.inexact
	return func(r io.ReaderAt, size int64) (field.File, error) { return openUndeclared(r, size, inexact) }
}

// openUndeclared opens a file with the types that its metadata notes, and keeps the leaves of the given
// numbers whole. A catalog table has neither, since its other readers see the plain types.
func openUndeclared(r io.ReaderAt, size int64, inexact []int) (_ *File, err error) {
	defer guard(&err)
	f, err := Open(r, size)
	if err != nil {
		return nil, err
	}
	var leaves []*node
	for _, column := range f.columns {
		leaves = column.appendLeaves(leaves)
	}
	for i, unit := range f.footer.durationUnits(len(leaves)) {
		if n := leaves[i]; unit != 0 && n.Type == schema.TypeInt64 {
			n.setTime(schema.TypeInterval64, unit)
		}
	}
	f.restoreOwnTypes()
	for _, i := range inexact {
		leaves[i].keepWhole()
	}
	f.listFields()
	return f, nil
}

// keepWhole gives a leaf whose values are not all whole microseconds a type that holds them, and describes it.
func (n *node) keepWhole() string {
	n.divisor = 0
	switch {
	case n.interval:
		n.Type = schema.TypeString
	case n.Type == schema.TypeInterval64:
		n.Type = schema.TypeInt64
		return "a count of nanoseconds"
	default:
		n.Type = field.FineTimestamp
	}
	return "text"
}

// readAll decodes every value of a leaf.
func (f *File) readAll(ctx context.Context, n *node) error {
	l := &leaf{node: n, kind: n.Kind()}
	defer l.close()
	for i := range f.footer.RowGroups {
		err := l.open(f, &f.footer.RowGroups[i].Columns[n.first])
		for err == nil && ctx.Err() == nil {
			err = l.fill()
			if err == nil && !l.coded { // fill has decoded the dictionary
				_, err = l.values(l.count)
			}
			l.at = l.size
		}
		if err == nil {
			return ctx.Err()
		} else if err != io.EOF {
			return err
		}
	}
	return nil
}

// Blank reports whether the footer shows that a column has nothing but nulls. Writers give such a
// column whatever type they like.
func (f *File) Blank(column int) bool {
	n := f.columns[column]
	for i := range f.footer.RowGroups {
		group := &f.footer.RowGroups[i]
		if group.NumRows > 0 && (n.Composite() || !n.stats(&group.Columns[n.first].MetaData).AllNulls) {
			return false
		}
	}
	return true
}
