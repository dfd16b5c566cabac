package iceberg

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// This file reads the statistics of manifests and files. What it does not understand, it takes for unknown.

// decodeBound returns a bound as a value of f, or null. Its length tells the type that f had when it was written.
func decodeBound(f *field.Field, bound row.Value) row.Value {
	b := []byte(bound.Bytes())
	switch kind := f.Kind(); {
	case bound.Kind() != row.KindString || f.Type == typeOpaque:
	case f.Type == field.Decimal:
		if stored, err := f.AppendDecimal(nil, b); err == nil {
			return row.String(string(stored))
		}
	case kind == row.KindString:
		return bound
	case kind == row.KindBoolean && len(b) == 1:
		return row.Boolean(b[0] != 0)
	case kind == row.KindDouble && len(b) == 4:
		return row.Double(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
	case kind == row.KindInt64 && len(b) == 4 && f.Type != schema.TypeTimestamp64: // which was a date then
		return row.Int64(int64(int32(binary.LittleEndian.Uint32(b))))
	case (kind == row.KindInt64 || kind == row.KindDouble) && len(b) == 8:
		return row.FromBits(kind, binary.LittleEndian.Uint64(b))
	}
	return row.Value{}
}

// extent returns the bounds of the values of a field, in the type of a column that reads it.
func extent(native, column *field.Field, lower, upper row.Value, noNaN bool) (s scan.Stats) {
	if native.Type == typeOpaque || native.Kind() != column.Kind() || (native.Type == field.Decimal) != (column.Type == field.Decimal) {
		return s // the column may order them otherwise
	}
	bound := func(encoded row.Value) row.Value {
		if v, ok := convertValue(native, column, decodeBound(native, encoded)); ok {
			return v
		}
		return row.Value{}
	}
	s.Min, s.Max = bound(lower), bound(upper)
	if native.Kind() != row.KindDouble {
		return s
	}
	if math.IsNaN(s.Min.Double()) || math.IsNaN(s.Max.Double()) { // early writers let a NaN spoil them
		return scan.Stats{}
	}
	if !noNaN { // bounds leave it out, and here it is the greatest value
		s.Max = row.Value{}
	}
	return s
}

// primitive returns a column and its field in the metadata, unless it is composite or absent from either.
func (r *reading) primitive(name string) (column, native field.Field, ok bool) {
	at := field.Index(r.columns, name)
	if at < 0 || r.columns[at].Composite() {
		return column, native, false
	}
	m := withID(r.m.fields(), r.columns[at].ID)
	return field.Optional(r.columns[at : at+1])[0], nativeField(m), m.ID != 0 && m.Type.nested == nil
}

// fileStats returns what the entry of a data file says of a column.
func (r *reading) fileStats(e *entry, name string) scan.Stats {
	column, native, ok := r.primitive(name)
	if !ok {
		return scan.Stats{}
	}
	none := row.Int64(0)
	noNaN := native.Type != typeOpaque && native.Kind() == row.KindDouble && e.ofColumn(idNaNCounts, column.ID) == none
	s := extent(&native, &column, e.ofColumn(idLowerBounds, column.ID), e.ofColumn(idUpperBounds, column.ID), noNaN)
	nulls := e.ofColumn(idNullCounts, column.ID)
	s.NoNulls, s.AllNulls = nulls == none, nulls == row.Int64(e.rows())
	return s
}

// manifestStats returns what the bounds of the partitions of a manifest say of a column.
func (r *reading) manifestStats(mf *manifest, name string) (s scan.Stats) {
	column, native, ok := r.primitive(name)
	list, _ := mf.get(idPartitionBounds)
	spec, summaries := r.m.specFields(mf.spec()), mf.list(idPartitionBounds)
	if !ok || list.Type != field.List || list.Item().Type != field.Struct || len(summaries) != len(spec) {
		return s
	}
	for i, sf := range spec {
		if sf.SourceID != column.ID {
			continue
		}
		values, err := list.Item().Split(summaries[i])
		summary := record{list.Item().Parts, values}
		switch {
		case err != nil:
		case sf.Transform.Name == "identity":
			noNaN := summary.value(idContainsNaN) == row.Boolean(false)
			own := extent(&native, &column, summary.value(idLowerBound), summary.value(idUpperBound), noNaN)
			own.NoNulls = summary.value(idContainsNull) == row.Boolean(false)
			s = fileset.Both(s, own)
		case r.transformsAlike(column):
			s = fileset.Both(s, r.sourceStats(sf, &column, summary))
		}
	}
	return s
}

// sourceStats returns what the bounds of the results of a transform say of its column.
func (r *reading) sourceStats(sf specField, column *field.Field, summary record) scan.Stats {
	result := r.m.resultOf(sf)
	lower, upper := decodeBound(&result, summary.value(idLowerBound)), decodeBound(&result, summary.value(idUpperBound))
	if slices.ContainsFunc([]row.Value{lower, upper}, row.Value.IsNull) {
		return scan.Stats{}
	}
	first, last := sf.Transform.bounds(column, &result, lower), sf.Transform.bounds(column, &result, upper)
	if last.Max.IsNull() { // as when the least numbers may have wrapped around to it
		return scan.Stats{}
	}
	return scan.Stats{Min: first.Min, Max: last.Max, NoNulls: summary.value(idContainsNull) == row.Boolean(false)}
}
