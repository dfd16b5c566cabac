package dynamic

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/schema"
)

// outlineStep is how many rows of a sorted table an outline keeps one key for, at least.
const outlineStep = 1024

// Outline numbers the rows of a [Selection], and is their [static.Outline]. It keeps a key for every
// thousand rows or so, and reads the others again when it needs them, so it is good only while the
// selection's pin is held. It takes all rows to weigh the same. It is not safe for concurrent use.
type Outline struct {
	// Spans are the rows of each range of the selection, in its order.
	Spans []static.Span
	// Runs say where the rows of an ordered table are.
	Runs Runs

	ctx          context.Context //nolint:containedctx // it lives as long as one command
	view         *View
	ranges       []scan.Range // sorted and disjoint, in a sorted table
	rows, weight int64
	marks        []mark

	loaded int           // the mark that keys begins at
	keys   [][]row.Value // up to the next mark; nil before the first use
}

// mark is a row whose key an outline keeps.
type mark struct {
	index int64
	key   []row.Value
}

// Outline reads the rows once. If visit is not nil, it gets each batch, which starts with all the
// columns of the table. A row of a sorted table comes once, however many ranges it is in.
func (s *Selection) Outline(ctx context.Context, visit func(*row.Batch) error) (*Outline, error) {
	o := &Outline{ctx: ctx, view: &s.View, ranges: s.distinct()}
	columns := AnyColumns(s.withPlace(row.ColumnNames(s.View.shownSchema())))
	for i := range o.ranges {
		err := s.View.eachBatch(ctx, o.ranges[i:i+1], columns, func(batch *row.Batch) error {
			o.add(i, batch)
			if visit == nil {
				return nil
			}
			return visit(batch)
		})
		if err != nil {
			return nil, err
		}
	}
	if s.View.Sorted() {
		return o, o.findSpans(s.Ranges)
	}
	for _, run := range o.Runs {
		o.Spans = append(o.Spans, run.Span)
	}
	return o, nil
}

// shownSchema returns the table's own columns, with their timestamps if the view has them.
func (v *View) shownSchema() *schema.Schema {
	if v.Stamped {
		return v.StampedSchema()
	}
	return v.Schema()
}

// add takes the next batch, which is of the range with this index.
func (o *Outline) add(ofRange int, batch *row.Batch) {
	width := len(o.view.shownSchema().Columns)
	if !o.view.Sorted() {
		o.Runs.add(ofRange, o.rows, &batch.Cols[width], &batch.Cols[width+1])
	} else if len(o.marks) == 0 || o.rows-o.marks[len(o.marks)-1].index >= outlineStep {
		o.marks = append(o.marks, mark{o.rows, o.keyOf(batch, 0)})
	}
	o.rows += int64(batch.Len)
	o.weight += int64(batch.Len) // a row weighs one more than its values
	for i := range width {
		o.weight += batch.Cols[i].Weight()
	}
}

func (o *Outline) findSpans(ranges []scan.Range) error {
	for i, keys := range ranges {
		from, fromErr := o.Seek(keys.Lower)
		to, toErr := o.Seek(keys.Upper.Opposite())
		if err := cmp.Or(fromErr, toErr); err != nil {
			return err
		}
		if from < to {
			o.Spans = append(o.Spans, static.Span{Span: chunk.Span{From: from, To: to}, Range: i})
		}
	}
	return nil
}

// keyOf returns a copy of the key of a row.
func (o *Outline) keyOf(batch *row.Batch, i int) []row.Value {
	key := make([]row.Value, o.view.Schema().KeyCount())
	for c := range key {
		v := batch.Cols[c].Value(i)
		if !v.IsNull() && !v.Kind().Fixed() {
			v = row.FromBytes(v.Kind(), strings.Clone(v.Bytes()))
		}
		key[c] = v
	}
	return key
}

// WeightBefore implements [static.Outline].
func (o *Outline) WeightBefore(index int64) int64 {
	if index >= o.rows {
		return o.weight
	}
	return int64(float64(o.weight) * float64(index) / float64(o.rows))
}

// KeyAt implements [static.Outline].
func (o *Outline) KeyAt(index int64) ([]row.Value, error) {
	at := sort.Search(len(o.marks), func(i int) bool { return o.marks[i].index > index }) - 1
	if err := o.load(at); err != nil {
		return nil, err
	}
	return o.keys[index-o.marks[at].index], nil
}

// Seek implements [static.Outline].
func (o *Outline) Seek(lower scan.Bound) (int64, error) {
	takes := func(key []row.Value) bool {
		c := slices.CompareFunc(key[:len(lower.Prefix)], lower.Prefix, row.Compare)
		return c > 0 || c == 0 && !lower.Exclusive
	}
	at := sort.Search(len(o.marks), func(i int) bool { return takes(o.marks[i].key) }) - 1
	if at < 0 {
		return 0, nil
	}
	if err := o.load(at); err != nil {
		return 0, err
	}
	within := sort.Search(len(o.keys), func(i int) bool { return takes(o.keys[i]) })
	return o.marks[at].index + int64(within), nil
}

// load reads the keys from a mark up to the next.
func (o *Outline) load(at int) error {
	if o.keys != nil && o.loaded == at {
		return nil
	}
	block := scan.Range{Lower: scan.Bound{Prefix: o.marks[at].key}}
	if at+1 < len(o.marks) {
		block.Upper = scan.Bound{Prefix: o.marks[at+1].key, Exclusive: true}
	}
	var keys [][]row.Value
	ranges := overlaps(o.ranges, []scan.Range{block})
	err := o.view.eachBatch(o.ctx, ranges, AnyColumns(o.view.Schema().KeyColumns()), func(batch *row.Batch) error {
		for i := range batch.Len {
			keys = append(keys, o.keyOf(batch, i))
		}
		return nil
	})
	if err == nil {
		o.loaded, o.keys = at, keys
	}
	return err
}

// Runs are the stretches of an [Outline] that are consecutive rows of one tablet.
type Runs []tabletRun

type tabletRun struct {
	static.Span
	tablet, first int64
}

// add takes the tablets and indexes of rows, of which the first has the number next.
func (r *Runs) add(ofRange int, next int64, tablets, indexes *row.Vector) {
	for i := range tablets.Len() {
		tablet := tablets.Value(i).Int64()
		last := len(*r) - 1
		if last < 0 || (*r)[last].Range != ofRange || (*r)[last].tablet != tablet {
			span := static.Span{Span: chunk.Span{From: next}, Range: ofRange}
			*r = append(*r, tabletRun{span, tablet, indexes.Value(i).Int64()})
			last++
		}
		next++
		(*r)[last].To = next
	}
}

// Place returns the tablet of the row with this number, and its index there.
func (r Runs) Place(number int64) (tablet, index int64) {
	found := r[sort.Search(len(r), func(i int) bool { return r[i].To > number })]
	return found.tablet, found.first + number - found.From
}
