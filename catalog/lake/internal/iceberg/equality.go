package iceberg

import (
	"context"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// filters returns the tests by which equality deletes take rows out of a data file.
func (r *reading) filters(ctx context.Context, data *entry, sets []*equalitySet) (filters []fileset.Filter, _ error) {
	for n, set := range sets {
		columns, err := r.keyColumns(set, n)
		if err != nil {
			return nil, fmt.Errorf("the equality deletes of %s: %w", path.Base(set.files[0].uri), err)
		}
		newest, err := remember(&r.loaded, set, func() (map[string]int64, int64, error) { return r.readKeys(ctx, set, columns) })
		if err != nil {
			return nil, err
		}
		r.fillFromPartition(columns, data)
		keep := func(vectors []row.Vector, rows []uint32) ([]uint32, error) {
			var key []byte
			return slices.DeleteFunc(rows, func(i uint32) bool {
				key = appendKey(key[:0], columns, vectors, int(i))
				sequence, deleted := newest[string(key)]
				return deleted && sequence > data.sequence
			}), nil
		}
		filters = append(filters, fileset.Filter{Columns: columns, Keep: keep})
	}
	return filters, nil
}

// keyColumns returns a column for each field that a set compares. A member of a struct is the only one of its column.
// The fields have their types in the metadata, since the catalog may lack them or may round their values.
func (r *reading) keyColumns(set *equalitySet, n int) (columns []field.Field, _ error) {
	if len(set.ids) == 0 {
		return nil, fmt.Errorf("they have no equality_ids")
	}
	for i, id := range set.ids {
		members := r.m.pathTo(int(id.Int64()))
		if members == nil {
			return nil, fmt.Errorf("no schema has the field of id %d outside a list or a map", id.Int64())
		}
		column, err := keyField(members)
		if err != nil {
			return nil, err
		}
		column.Name = fmt.Sprintf("\x00key %d.%d", n, i)
		columns = append(columns, column)
	}
	return columns, nil
}

// keyField returns the first of some members, with only the next one in it, and so on.
func keyField(members []member) (f field.Field, err error) {
	m := members[0]
	switch f = nativeField(m); {
	case len(members) > 1:
		inner, err := keyField(members[1:])
		if err != nil {
			return f, err
		}
		f.Type, f.Parts = field.Struct, []field.Field{inner}
	case m.Type.name == "uuid":
		f.Type = schema.TypeBytes
	case f.Type == typeOpaque:
		return f, fmt.Errorf("deletes by %s, of type %.64s, cannot be read", m.Name, toJSON(m.Type))
	}
	f.Default, err = valueOfJSON(&f, &m.Type, m.InitialDefault)
	return f, err
}

// fillFromPartition gives a column that a data file may lack the value that its partition has for it.
func (r *reading) fillFromPartition(columns []field.Field, data *entry) {
	for _, sf := range r.m.specFields(data.partition.spec) {
		for i := range columns {
			if sf.Transform.Name != "identity" || sf.SourceID != columns[i].ID {
				continue
			}
			result, v := data.tuple.get(sf.FieldID)
			if v, ok := convertValue(result, &columns[i], v); ok {
				columns[i].Default = v
			}
		}
	}
}

// readKeys returns the sequence number of the newest delete of each key, and about the memory that they take.
func (r *reading) readKeys(ctx context.Context, set *equalitySet, columns []field.Field) (newest map[string]int64, size int64, _ error) {
	const perKey = 48
	newest = map[string]int64{}
	var key []byte
	for _, e := range set.files {
		err := r.readDeletes(ctx, e, columns, r.label, func(b *row.Batch) error {
			for i := range b.Len {
				key = appendKey(key[:0], columns, b.Cols, i)
				known, seen := newest[string(key)]
				if !seen {
					size += perKey + int64(len(key))
				}
				newest[string(key)] = max(known, e.sequence)
				if err := r.loaded.check(size); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
	}
	return newest, size, nil
}

// appendKey appends the key of a row. Nulls are equal. As in Java, a struct that is null differs from one of nulls.
func appendKey(key []byte, columns []field.Field, vectors []row.Vector, at int) []byte {
	var room [1]row.Value
	for i := range columns {
		v := vectors[i].Value(at)
		for f := &columns[i]; f.Composite() && !v.IsNull(); f = &f.Parts[0] {
			key = row.AppendKey(key, row.Boolean(true))
			room[0] = row.Value{}
			row.AppendItems(room[:0], v)
			v = room[0]
		}
		key = row.AppendKey(key, v)
		if v.Kind() == row.KindDouble && v.Double() == 0 { // Iceberg tells -0 from 0
			key = row.AppendKey(key, row.Boolean(math.Signbit(v.Double())))
		}
	}
	return key
}
