// Package fieldtest makes random columns and values for the tests of file formats.
package fieldtest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

var primitives = []schema.Type{
	schema.TypeInt8, schema.TypeInt16, schema.TypeInt32, schema.TypeInt64, schema.TypeFloat32, schema.TypeFloat64, field.Decimal,
	schema.TypeString, schema.TypeBytes, schema.TypeBoolean, schema.TypeDate32, schema.TypeTimestamp64,
}

// Columns returns n fields of the catalog's types, nested at most depth deep.
func Columns(r *rand.Rand, n, depth int) (columns []field.Field) {
	for i := range n {
		f := field.Field{Name: fmt.Sprint("c", n-i), Type: primitives[r.IntN(len(primitives))], Nullable: r.IntN(3) > 0}
		switch shape := r.IntN(6); {
		case depth > 0 && shape == 0:
			f.Type, f.Parts = field.List, Columns(r, 1, depth-1)
		case depth > 0 && shape == 1:
			f.Type, f.Parts = field.Map, append(Columns(r, 1, 0), Columns(r, 1, depth-1)...)
			f.Parts[0].Name, f.Parts[0].Nullable, f.Parts[1].Name = "key", false, "value"
		case depth > 0 && shape == 2:
			f.Type, f.Parts = field.Struct, Columns(r, 1+r.IntN(3), depth-1)
		case f.Type == field.Decimal:
			f.Precision = 1 + r.IntN(38)
			f.Scale = r.IntN(f.Precision + 1)
		}
		columns = append(columns, f)
	}
	return columns
}

// Rows returns n rows of the columns. The keys of a map are distinct and ascending.
func Rows(r *rand.Rand, columns []field.Field, n int) [][]row.Value {
	rows := make([][]row.Value, n)
	for i := range rows {
		for j := range columns {
			rows[i] = append(rows[i], value(r, &columns[j]))
		}
	}
	return rows
}

func value(r *rand.Rand, f *field.Field) row.Value {
	if f.Nullable && r.IntN(4) == 0 {
		return row.Value{}
	}
	bits := map[schema.Type]int{schema.TypeInt8: 8, schema.TypeInt16: 16, schema.TypeInt32: 32, schema.TypeInt64: 64, schema.TypeDate32: 18, schema.TypeTimestamp64: 55}
	switch f.Type {
	case field.Struct:
		return field.Join(Rows(r, f.Parts, 1)[0]...)
	case field.List:
		return field.Join(slices.Concat(Rows(r, f.Parts, r.IntN(4))...)...)
	case field.Map:
		pairs := Rows(r, f.Parts, r.IntN(4))
		slices.SortFunc(pairs, func(a, b []row.Value) int { return row.Compare(a[0], b[0]) })
		var items []row.Value
		for _, pair := range slices.CompactFunc(pairs, func(a, b []row.Value) bool { return a[0] == b[0] }) {
			items = append(items, field.Join(pair...))
		}
		return field.Join(items...)
	case field.Decimal:
		var digits []byte
		for range f.Precision {
			digits = append(digits, '0'+byte(r.Int64N(10)))
		}
		v, _ := f.ParseDecimal(fmt.Sprintf("%c%se-%d", "+-"[r.Int64N(2)], digits, f.Scale))
		return v
	case schema.TypeFloat32:
		return row.Double(float64(float32(r.NormFloat64())))
	case schema.TypeFloat64:
		return row.Double(r.NormFloat64() * 1e9)
	case schema.TypeBoolean:
		return row.Boolean(r.IntN(2) == 0)
	case schema.TypeString, schema.TypeBytes:
		return row.String([]string{"a", "b\x01\x02\x03", "\\N", "line\r\n", "表"}[r.IntN(5)] + fmt.Sprint(r.IntN(1<<r.IntN(30))))
	}
	return row.Int64(int64(r.Uint64()) >> (64 - bits[f.Type]))
}

// Read returns the rows of a file as a table of these columns, or the first error.
func Read(t testing.TB, file field.File, columns []field.Field) (rows [][]row.Value, err error) {
	splits, err := field.Scan(t.Context(), file, columns, nil, &scan.Request{Columns: field.Columns(columns), Splits: 3})
	for _, split := range splits {
		for err == nil {
			var b *row.Batch
			b, err = split.Next()
			for i := 0; err == nil && i < b.Len; i++ {
				values := make([]row.Value, len(columns))
				for j := range values {
					values[j] = b.Cols[j].Value(i)
				}
				rows = append(rows, values)
			}
		}
		if closeErr := split.Close(); err == io.EOF {
			err = closeErr
		}
	}
	return rows, err
}

// Expect fails the test unless the file has these rows.
func Expect(t testing.TB, file field.File, columns []field.Field, want [][]row.Value) {
	t.Helper()
	got, err := Read(t, file, columns)
	if err != nil || len(got) != len(want) {
		t.Fatalf("%v: read %d rows of %d: %v", field.Schema(columns), len(got), len(want), err)
	}
	for i := range want {
		for j := range columns {
			if got[i][j] != want[i][j] {
				t.Fatalf("row %d, %v: got %#v, want %#v", i, &columns[j], got[i][j], want[i][j])
			}
		}
	}
}

// Write fills and closes a new file, whose making may have failed with err.
func Write(t testing.TB, w field.RowWriter, err error, rows [][]row.Value) {
	t.Helper()
	for i := 0; err == nil && i < len(rows); i++ {
		err = w.WriteRow(rows[i])
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
}
