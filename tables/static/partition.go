package static

import (
	"context"
	"errors"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Partition is a share of some inputs: a selection of each, which may have no rows.
type Partition []*Selection

// Weight returns the data weight of the partition.
func (p Partition) Weight() (weight int64) {
	for _, s := range p {
		weight += s.Weight()
	}
	return weight
}

// Rows returns the number of rows in the partition.
func (p Partition) Rows() (rows int64) {
	for _, s := range p {
		rows += s.Rows()
	}
	return rows
}

// CommonKey returns how many first key columns all the tables share.
func (p Partition) CommonKey() int {
	if len(p) == 0 {
		return 0
	}
	key := p[0].renamed.SortColumns()
	for _, s := range p {
		for !hasPrefix(s.renamed.SortColumns(), key) {
			key = key[:len(key)-1]
		}
	}
	return len(key)
}

// PartitionInOrder cuts the rows of the inputs, one after another, into partitions of at least the
// given weight, but for the last. As on a cluster, a chunk that is no heavier stays whole.
func PartitionInOrder(inputs []*Selection, weight int64) []Partition {
	var all []Partition
	var room int64 // in the last partition
	for i, rest := range inputs {
		for len(rest.Spans) > 0 {
			if room <= 0 {
				empty := make(Partition, len(inputs))
				for j, input := range inputs {
					empty[j] = input.Slice(0, 0)
				}
				all, room = append(all, empty), weight
			}
			last := all[len(all)-1]
			last[i], rest = rest.takeChunks(room, weight)
			room -= last[i].Weight()
		}
	}
	return all
}

// PartitionByKey cuts sorted inputs into partitions of about the given weight, in key order. Rows
// that agree in their first columns, which must be key columns of every input, stay together.
func PartitionByKey(ctx context.Context, inputs []*Selection, columns int, weight int64) ([]Partition, error) {
	if columns == 0 {
		return nil, errs.Generic("Sorted partitioning needs sorted tables with a common key prefix")
	}
	keys, err := cutKeys(ctx, inputs, columns, weight)
	if err != nil {
		return nil, err
	}
	var all []Partition
	from := make([]int64, len(inputs))
	// The empty prefix comes last, and the cut after it is the end of every table.
	for _, key := range append(keys, nil) {
		p := make(Partition, len(inputs))
		for i, input := range inputs {
			to, err := input.seek(scan.Bound{Prefix: key, Exclusive: true})
			if err != nil {
				return nil, err
			}
			p[i], from[i] = input.Within(chunk.Span{From: from[i], To: to}), to
		}
		if p.Weight() > 0 {
			all = append(all, p)
		}
	}
	return all, nil
}

// cutKeys returns, in order, the keys after which partitions end. It samples the last key of each
// of some slices per partition, so a partition is off by less than a slice of each input.
func cutKeys(ctx context.Context, inputs []*Selection, columns int, weight int64) (keys [][]row.Value, err error) {
	type sample struct {
		key    []row.Value
		weight int64
	}
	var samples []sample
	var key order
	for _, rest := range inputs {
		key = orderOf(rest.Table.Schema)
		for len(rest.Spans) > 0 {
			if ctx.Err() != nil {
				return nil, yterrors.Convert(ctx.Err())
			}
			var slice *Selection
			slice, rest = rest.Take(weight / int64(4*len(inputs)))
			last, err := slice.KeyAt(slice.Spans[len(slice.Spans)-1].To - 1)
			if err != nil {
				return nil, err
			}
			samples = append(samples, sample{last[:columns], slice.Weight()})
		}
	}
	slices.SortFunc(samples, func(a, b sample) int { return key.compare(a.key, b.key) })
	var filled int64
	for i, s := range samples {
		filled += s.weight
		if filled >= weight && i+1 < len(samples) && key.compare(s.key, samples[i+1].key) < 0 {
			keys, filled = append(keys, s.key), 0
		}
	}
	return keys, nil
}

// Outline stands for the chunks of a table that has none, as far as partitioning needs them. It numbers
// the rows from 0.
type Outline interface {
	// WeightBefore returns the data weight of the rows before an index.
	WeightBefore(index int64) int64
	// KeyAt and Seek are those of [Table].
	KeyAt(index int64) ([]row.Value, error)
	Seek(lower scan.Bound) (int64, error)
}

// Outlined returns a selection of the same columns and these rows of an outline. It can be weighed and
// partitioned, but not read.
func (s *Selection) Outlined(outline Outline, spans []Span) *Selection {
	outlined := *s
	outlined.outline, outlined.Spans = outline, spans
	return &outlined
}

func (s *Selection) seek(lower scan.Bound) (int64, error) {
	if s.outline != nil {
		return s.outline.Seek(lower)
	}
	return s.Table.Seek(s.cache, lower)
}

// KeyAt returns the key of the row with this index in the table.
func (s *Selection) KeyAt(index int64) ([]row.Value, error) {
	if s.outline != nil {
		return s.outline.KeyAt(index)
	}
	return s.Table.KeyAt(s.cache, index)
}

// KeyAt returns the key of the row with this index.
func (t *Table) KeyAt(cache *chunk.Cache, index int64) ([]row.Value, error) {
	key := orderOf(t.Schema)
	rows := chunk.NewRows(t.Chunks, cache, func(stored string) (string, bool) {
		return stored, slices.ContainsFunc(key, func(c schema.SortColumn) bool { return c.Name == stored })
	})
	rows.Seek(chunk.Span{From: index, To: index + 1})
	cells, err := rows.Next()
	values := make([]row.Value, len(key))
	for i, c := range key {
		values[i], _ = cells.Get(c.Name)
	}
	return values, errors.Join(err, rows.Close())
}
