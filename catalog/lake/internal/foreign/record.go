package foreign

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

func optional(name string, t schema.Type, parts ...field.Field) field.Field {
	return field.Field{Name: name, Type: t, Nullable: true, Parts: parts}
}

// Text describes a string for [ReadRecords].
func Text(name string) field.Field { return optional(name, schema.TypeString) }

// Integer describes an integer for [ReadRecords].
func Integer(name string) field.Field { return optional(name, schema.TypeInt64) }

// List describes a list for [ReadRecords].
func List(name string, item field.Field) field.Field { return optional(name, field.List, item) }

// TextMap describes a map from strings for [ReadRecords].
func TextMap(name string, value field.Field) field.Field {
	return optional(name, field.Map, Text("key"), value)
}

// Struct describes a struct for [ReadRecords].
func Struct(name string, members ...field.Field) field.Field {
	return optional(name, field.Struct, members...)
}

// ReadRecords visits the rows of a file of metadata, with these columns and members in this order. What
// the file lacks is null. A record is valid only during its visit.
func ReadRecords(file field.File, columns []field.Field, visit func(Items) error) (err error) {
	splits, err := field.Scan(context.Background(), file, columns, nil, &scan.Request{Columns: field.Columns(columns), Splits: 1})
	for _, split := range splits {
		if err == nil {
			err = readSplit(split, visit)
		}
		err = errors.Join(err, split.Close())
	}
	return err
}

func readSplit(split row.BatchStream, visit func(Items) error) error {
	for {
		batch, err := split.Next()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		record := make(Items, len(batch.Cols))
		for at := range batch.Len {
			for i := range record {
				record[i] = batch.Cols[i].Value(at)
			}
			if err := visit(record); err != nil {
				return err
			}
		}
	}
}

// Items are the columns of a record, the members of a struct or the items of a list. Its methods take a
// position, and give the zero value for a null.
type Items []row.Value

func (s Items) at(i int) row.Value {
	if i >= len(s) {
		return row.Value{}
	}
	return s[i]
}

// Integer returns an integer.
func (s Items) Integer(i int) int64 { return s.at(i).Int64() }

// Text returns a copy of a string.
func (s Items) Text(i int) string { return strings.Clone(s.at(i).Bytes()) }

// Nested returns a struct or a list.
func (s Items) Nested(i int) Items {
	list, _ := row.AppendItems(nil, s.at(i))
	return list
}

// Each yields the structs of a list, or the pairs of a map.
func (s Items) Each(i int) iter.Seq[Items] {
	return func(yield func(Items) bool) {
		list := s.Nested(i)
		for j := range list {
			if !yield(list.Nested(j)) {
				return
			}
		}
	}
}

// Texts returns a list of strings.
func (s Items) Texts(i int) []string {
	list := s.Nested(i)
	all := make([]string, len(list))
	for j := range list {
		all[j] = list.Text(j)
	}
	return all
}

// TextMap returns a map of strings.
func (s Items) TextMap(i int) map[string]string {
	all := map[string]string{}
	for pair := range s.Each(i) {
		all[pair.Text(0)] = pair.Text(1)
	}
	return all
}
