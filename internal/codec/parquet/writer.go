package parquet

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"github.com/miniyt/miniyt/internal/codec/blocksum"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	// A row group is the unit of both pruning and parallel reads, and is held in memory until it ends.
	groupRows, groupWeight = 128 << 10, 32 << 20
	// Rows are handed to the library a run at a time.
	runRows, runWeight = row.BatchRows, 1 << 20
	dictionaryBytes    = 256 << 10 // beyond it, a column chunk goes on without a dictionary
)

// Writer writes a Parquet file, compressed with Snappy. After an error it must be dropped.
type Writer struct {
	options  Options
	out      sealer
	fields   []field.Field
	metadata map[string]string
	columns  []row.Column

	// These are set by the first run, which shows what columns repeat their values.
	file      *parquet.GenericWriter[any]
	shredders []*shredder
	leaves    int

	// The rows of WriteRow that are not yet in the group, and that.
	run       row.Batch
	runWeight int64
	group     *groupWriter
}

// Options choose the older spellings of types, which are all that Hive reads before version 4.
type Options struct {
	FixedDecimals   bool // no decimal is an integer
	Int96Timestamps bool
}

// NewWriter starts a file with these columns. An any is written as YSON text.
func NewWriter(out io.Writer, columns []field.Field) (*Writer, error) {
	return Options{}.NewWriter(out, columns)
}

// NewWriter is [NewWriter] with these options.
func (o Options) NewWriter(out io.Writer, columns []field.Field) (*Writer, error) {
	if len(columns) == 0 {
		return nil, errors.New("a Parquet file needs at least one column")
	}
	w := &Writer{options: o, out: sealer{out: out}, fields: columns, metadata: map[string]string{}}
	w.columns = field.Columns(columns)
	w.run.Reset(w.columns)
	if o != (Options{}) { // without these, Hive shifts timestamps by its own zone, and takes old dates for Julian
		w.metadata["writer.time.zone"] = "UTC"
		w.metadata["writer.date.proleptic"] = "true"
	}
	return w, nil
}

func (w *Writer) start(first *row.Batch) {
	root := w.addStruct(w.fields, &w.shredders, 0, func(i int) bool { return w.fields[i].Composite() || repeats(&first.Cols[i]) })
	// Hive 2 takes a count of nulls without the deprecated bounds for bounds of 0. It would misorder the
	// bounds of strings, but passes over them as long as it cannot parse the writer's name, as here.
	hive := w.options != Options{}
	w.file = parquet.NewGenericWriter[any](&w.out, parquet.NewSchema("schema", root), parquet.Compression(&quickSnappy{}),
		parquet.DataPageVersion(1), parquet.DictionaryMaxBytes(dictionaryBytes), parquet.DataPageStatistics(false),
		parquet.CreatedBy(application, "1.0.0", blocksum.Blank), parquet.DeprecatedDataPageStatistics(hive))
	for _, key := range slices.Sorted(maps.Keys(w.metadata)) {
		w.file.SetKeyValueMetadata(key, w.metadata[key])
	}
}

// repeats reports whether a column may have few enough values for a dictionary, going by its first ones.
func repeats(first *row.Vector) bool {
	const fewest, rarest = 256, 30
	seen, values := map[row.Value]bool{}, 0
	for i := range first.Len() {
		if v := first.Value(i); !v.IsNull() {
			seen[v] = true
			values++
		}
	}
	return values < fewest || (values-len(seen))*rarest > values
}

// quickSnappy is the library's codec at half the effort, for files a few percent larger.
type quickSnappy struct{ snappy.Codec }

func (*quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

// WriteRow adds a row of valid values in stored form, one for each column.
func (w *Writer) WriteRow(values []row.Value) error {
	w.run.AppendRow(values)
	for _, v := range values {
		w.runWeight += v.Weight()
	}
	if w.run.Len < runRows && w.runWeight < runWeight {
		return nil
	}
	if err := w.endRun(); err != nil || !w.group.full() {
		return err
	}
	return w.group.commit()
}

func (w *Writer) endRun() error {
	if w.file == nil {
		w.start(&w.run)
	}
	if w.group == nil {
		w.group = w.newGroup()
	}
	w.group.count(w.run.Len, w.runWeight)
	err := w.group.add(&w.run)
	w.run.Reset(w.columns)
	w.runWeight = 0
	return err
}

// Close writes the footer. It does not close the output.
func (w *Writer) Close() error {
	if err := w.endRun(); err != nil {
		return err
	}
	if err := w.group.commit(); err != nil {
		return err
	}
	return w.out.finish(w.file.Close)
}

// groupWriter encodes one row group after another. Several may do so at once, but only one commits at a time.
type groupWriter struct {
	groupSize
	out       *parquet.ConcurrentRowGroupWriter
	shredders []*shredder
	leaves    [][]parquet.Value
}

type groupSize struct{ rows, weight int64 }

func (s *groupSize) count(rows int, weight int64) {
	s.rows, s.weight = s.rows+int64(rows), s.weight+weight
}

func (s *groupSize) full() bool { return s.rows >= groupRows || s.weight >= groupWeight }

func (w *Writer) newGroup() *groupWriter {
	return &groupWriter{out: w.file.BeginRowGroup(), shredders: w.shredders, leaves: make([][]parquet.Value, w.leaves)}
}

// add encodes valid values in stored form.
func (g *groupWriter) add(b *row.Batch) error {
	for c := 0; c < len(g.shredders) && b.Len > 0; c++ {
		s := g.shredders[c]
		if err := g.shredAll(s, &b.Cols[c]); err != nil {
			return fmt.Errorf("column %s: %w", s.Name, err)
		}
		for i := s.first; i < s.end; i++ {
			if _, err := g.out.ColumnWriters()[i].WriteRowValues(g.leaves[i]); err != nil {
				return err
			}
			g.leaves[i] = g.leaves[i][:0]
		}
	}
	return nil
}

func (g *groupWriter) commit() error {
	g.groupSize = groupSize{}
	_, err := g.out.Commit()
	return err
}
