package row

import (
	"io"

	"github.com/miniyt/miniyt/yt/schema"
)

// Cell is a named value.
type Cell struct {
	Name  string
	Value Value
}

// Row is a list of cells with distinct names. An absent column and a null one differ.
type Row []Cell

// Get returns the value of a column, or null and false if the row lacks it.
func (r Row) Get(name string) (Value, bool) {
	for i := range r {
		if r[i].Name == name {
			return r[i].Value, true
		}
	}
	return Value{}, false
}

// Weight returns upstream's data weight of the row.
func (r Row) Weight() int64 {
	weight := int64(1)
	for i := range r {
		weight += r[i].Value.Weight()
	}
	return weight
}

// RecordType tells a data row from the other things that a tabular stream holds.
type RecordType uint8

// The records of a tabular stream.
const (
	RecordRow     RecordType = iota
	RecordMissing            // the entity that keep_missing_rows gives for an absent key
	RecordTableIndex
	RecordRangeIndex
	RecordRowIndex
	RecordTabletIndex
	RecordKeySwitch
	RecordEndOfStream
)

// Record is one item of a tabular stream: a row or a control record.
type Record struct {
	Type  RecordType
	Index int64 // of the index records
	Row   Row
	Attrs Row // attributes on the row itself, which only versioned rows have
}

// Source is a tabular stream. One goroutine uses it at a time.
type Source interface {
	// Next returns the next record, or io.EOF after the last. The record and its slices are valid
	// until the next call; the values in them are immutable and may be kept.
	Next() (*Record, error)
}

// Stream is a source that holds something, such as a pinned chunk or a connection, until closed.
type Stream interface {
	Source
	// Schema returns the schema that the rows follow, or nil if they have none.
	Schema() *schema.Schema
	// Close releases the stream. It may be called at any point, and again.
	Close() error
}

// Sink takes a tabular stream. It keeps neither the record nor its slices.
type Sink interface {
	Write(*Record) error
}

// Copy writes every record of src to dst.
func Copy(dst Sink, src Source) error {
	for {
		record, err := src.Next()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = dst.Write(record)
		}
		if err != nil {
			return err
		}
	}
}

// StreamOf returns a stream over rows. The schema may be nil.
func StreamOf(s *schema.Schema, rows ...Row) Stream { return &sliceStream{schema: s, rows: rows} }

type sliceStream struct {
	schema *schema.Schema
	rows   []Row
	record Record
}

func (s *sliceStream) Next() (*Record, error) {
	if len(s.rows) == 0 {
		return nil, io.EOF
	}
	s.record.Row, s.rows = s.rows[0], s.rows[1:]
	return &s.record, nil
}

func (s *sliceStream) Schema() *schema.Schema { return s.schema }
func (s *sliceStream) Close() error           { return nil }

// ColumnNames returns the names of the columns of a schema, in order.
func ColumnNames(s *schema.Schema) []string {
	names := make([]string, len(s.Columns))
	for i := range s.Columns {
		names[i] = s.Columns[i].Name
	}
	return names
}
