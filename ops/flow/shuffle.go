package flow

import (
	"hash/crc32"
	"math"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/spill/extsort"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// partitionColumn holds a row's partition while it is sorted. It is the row's first cell, and no
// key column has its name.
const partitionColumn = ""

// Shuffle is the [Destination] of the rows that the mappers of a map_reduce send to its reducers.
// Each job sorts its own rows by partition and key into a table, so that a job that fails leaves
// nothing, and a reducer, which merges its share of those tables, can run again.
type Shuffle struct {
	// Rows has the key of the reducers. ReduceBy of its columns choose the partition.
	Rows     *schema.Schema
	ReduceBy int
	// Count is the number of partitions, unless there are pivots.
	Count  int
	Pivots Pivots
	Limits static.Limits
}

// Partition is the rows of a [Written] that go to one reducer.
type Partition struct {
	Index int
	Rows  chunk.Span
}

// Schema implements [Destination].
func (s *Shuffle) Schema() *schema.Schema { return s.Rows }

// Open implements [Destination].
func (s *Shuffle) Open(env Env, spelling typecheck.Options) Sink {
	order := Order(s.Rows.SortColumns())
	sink := &shuffleSink{
		Shuffle: s, env: env, spelling: spelling, order: order, checker: typecheck.Compile(s.Rows),
		values:  make([]row.Value, len(s.Rows.Columns)),
		sorter:  extsort.New(env.Context, extsort.Config{Space: env.Space, Workers: 1}),
		packing: extsort.NewRows(append([]extsort.SortColumn{{Name: partitionColumn}}, order.sortColumns()...)),
	}
	sink.unsorted = sink.packing.Sink(sink.sorter.Writer())
	return sink
}

type shuffleSink struct {
	*Shuffle
	env      Env
	spelling typecheck.Options
	order    Order
	checker  *typecheck.Checker
	sorter   *extsort.Sorter
	packing  *extsort.Rows
	unsorted row.Sink

	values []row.Value
	others row.Row
	record row.Record
	key    []byte
}

func (s *shuffleSink) WriteRow(cells row.Row) (err error) {
	if s.others, err = s.checker.Row(cells, s.spelling, s.values, s.others[:0]); err != nil {
		return err
	}
	for i := range s.order {
		if err := typecheck.CheckKey(s.values[i]); err != nil {
			return yterrors.Errorf(yterrors.CodeSchemaViolation, "Error validating key column %q: %w", s.order[i].Name, err)
		}
	}
	packed := append(s.record.Row[:0], row.Cell{Name: partitionColumn, Value: row.Int64(int64(s.partition()))})
	for i, v := range s.values {
		packed = append(packed, row.Cell{Name: s.Rows.Columns[i].Name, Value: v})
	}
	s.record.Row = append(packed, s.others...)
	return s.unsorted.Write(&s.record)
}

func (s *shuffleSink) partition() int {
	if len(s.Pivots) > 0 {
		return s.Pivots.rangeOf(s.order, s.values)
	}
	s.key = s.key[:0]
	for _, v := range s.values[:s.ReduceBy] {
		s.key = row.AppendKeyValue(s.key, v, false)
	}
	// A CRC is linear, so the product mixes it before its high bits choose.
	const golden = 0x9e3779b1
	return int(uint64(crc32.ChecksumIEEE(s.key)*golden) * uint64(s.Count) / (math.MaxUint32 + 1))
}

func (s *shuffleSink) Finish() (Written, error) {
	cursors, err := s.sorter.Sort()
	if err != nil {
		return Written{}, err
	}
	out := Table{Rows: new(s.Rows.WithKey()), Limits: s.Limits, Intermediate: true}.Open(s.env, typecheck.Stored())
	defer out.Close()
	var partitions []Partition
	var count int64
	err = drain(s.env.Context, s.packing.Source(cursors...), func(cells row.Row) error {
		if index := int(cells[0].Value.Int64()); count == 0 || partitions[len(partitions)-1].Index != index {
			partitions = append(partitions, Partition{index, chunk.Span{From: count}})
		}
		count++
		partitions[len(partitions)-1].Rows.To = count
		return out.WriteRow(cells[1:])
	})
	if err != nil {
		return Written{}, err
	}
	written, err := out.Finish()
	written.Partitions = partitions
	return written, err
}

func (s *shuffleSink) Close() { _ = s.sorter.Close() } // it only removes scratch files
