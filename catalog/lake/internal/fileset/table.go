// Package fileset reads many data files as one table, and writes rows to the files of their partitions.
package fileset

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// Partition is what some files have in common.
type Partition struct {
	// Path is the partition as Hive names folders, and Values are its values, unescaped, in text.
	Path   string
	Values row.Row
	// Constants are the columns that have one value in it, and Bounds what is known of others.
	Constants row.Row
	Bounds    map[string]scan.Stats
	// Excludes, if set, reports that no row has this value in a column, where Bounds cannot tell.
	Excludes func(row.Cell) bool
}

// File is a data file.
type File struct {
	*Partition
	Name   string // in the table's folder
	Format Format
	Size   int64
	Rows   int64 // 0 if only reading it would tell. Deleted rows count.

	// Stats, if set, returns what is known of a column, in the column's own type. A scan passes over a
	// file that they rule out. Bounds need not be tight, but a NaN counts as the greatest value.
	Stats func(column string) scan.Stats
	// Deleted, if set, returns the positions of the rows that are no longer the table's, counted from 0.
	// Each scan that opens the file calls it once, perhaps beside others, and does not change the result.
	Deleted func(context.Context) (*roaring64.Bitmap, error)
	// Filters, if set, returns the tests that the other rows must pass. It is called as Deleted is.
	Filters func(context.Context) ([]Filter, error)
}

// Group is files that are listed only if a scan cannot rule them all out.
type Group struct {
	Rows int64
	// Stats is as that of a [File], and Files lists them in a new slice.
	Stats func(column string) scan.Stats
	Files func(context.Context) ([]File, error)
}

// Source is what a table needs of its [storage.Folder].
type Source interface {
	URI() string
	OpenFile(name string) (storage.File, int64, error)
}

// In a scan of a table that has no groups, [field.PositionColumn] numbers the rows of the whole table, with gaps.
const positionBits = 40

// Locate takes such a number to the row's file, among [Table.Files], and to its position there.
func Locate(number uint64) (file int, position uint64) {
	return int(number >> positionBits), number & (1<<positionBits - 1)
}

// Table is a [scan.Table] of files, which it opens only while it reads them. Every column may be
// null, whatever is declared, since a file may be older than the column.
type Table struct {
	Folder  Source
	Columns []field.Field
	Files   []File
	Groups  []Group // of further files
}

// List moves the files of the groups to Files.
func (t *Table) List(ctx context.Context) (err error) {
	t.Files, err = t.listed(ctx, &scan.Request{})
	t.Groups = nil
	return err
}

// Exclude drops the files whose partitions say that no row has this value in a column.
func (t *Table) Exclude(cell row.Cell) {
	excluded := func(f File) bool { return f.Excludes != nil && f.Excludes(cell) }
	t.Files = slices.DeleteFunc(t.Files, excluded)
	for i, g := range t.Groups {
		t.Groups[i].Files = func(ctx context.Context) ([]File, error) {
			files, err := g.Files(ctx)
			return slices.DeleteFunc(files, excluded), err
		}
	}
}

// listed returns the files, less the groups that a request rules out.
func (t *Table) listed(ctx context.Context, req *scan.Request) ([]File, error) {
	files := slices.Clip(t.Files)
	for _, g := range t.Groups {
		if skips(req, g.Stats) {
			continue
		}
		more, err := g.Files(ctx)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}

// skips reports whether statistics rule out all the rows that they describe.
func skips(req *scan.Request, of func(column string) scan.Stats) bool {
	if req.Skip == nil {
		return false
	}
	stats := make([]scan.Stats, len(req.Columns))
	for i, c := range req.Columns {
		stats[i] = of(c.Name)
	}
	return req.Skip(stats)
}

// Schema implements [scan.Table].
func (t *Table) Schema() *schema.Schema { return field.Schema(field.Optional(t.Columns)) }

// EstimateRows implements [scan.Table].
func (t *Table) EstimateRows() (rows int64) {
	const bytesPerValue = 4
	for _, g := range t.Groups {
		rows += g.Rows
	}
	for _, f := range t.Files {
		rows += f.Rows
		if f.Rows == 0 {
			rows += 1 + f.Size/int64(bytesPerValue*len(t.Columns))
		}
	}
	return rows
}

// minSplitBytes is the least that is worth a goroutine.
const minSplitBytes = 256 << 10

// Scan implements [scan.Table]. It cuts large files into parts, and joins small ones into runs.
func (t *Table) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	listed, err := t.listed(ctx, req)
	if err != nil {
		return nil, err
	}
	var files []*openFile
	var total int64
	columns := field.Optional(t.Columns)
	for i, f := range listed {
		o := &openFile{File: f, number: i, ctx: ctx, folder: t.Folder, columns: columns, req: req}
		if !o.skipped() {
			files = append(files, o)
			total += f.Size
		}
	}
	share := max(minSplitBytes, total/int64(max(req.Splits, 1))+1)
	var splits []row.BatchStream
	var current *run
	var offset, end int64
	for _, o := range files {
		o.parts = 1
		if o.Format.Splittable() {
			o.parts = int(max(1, (o.Size+share/2)/share))
		}
		o.users = o.parts
		for i := range o.parts {
			size := o.Size / int64(o.parts)
			if middle := offset + size/2; middle >= end {
				current, end = new(run), (middle/share+1)*share
				splits = append(splits, current)
			}
			current.parts = append(current.parts, part{o, i})
			offset += size
		}
	}
	return splits, nil
}

// stats returns what a file and its partition together tell of a column.
func (f *File) stats(column string) scan.Stats {
	if v, ok := f.Constants.Get(column); ok {
		return field.Exactly(v)
	}
	if f.Stats == nil {
		return f.Bounds[column]
	}
	return Both(f.Bounds[column], f.Stats(column))
}

// Both returns what two descriptions of the same values say together.
func Both(known, own scan.Stats) scan.Stats {
	if !own.Min.IsNull() && row.Compare(own.Min, known.Min) > 0 {
		known.Min = own.Min
	}
	if !own.Max.IsNull() && (known.Max.IsNull() || row.Compare(own.Max, known.Max) < 0) {
		known.Max = own.Max
	}
	known.NoNulls = known.NoNulls || own.NoNulls
	known.AllNulls = known.AllNulls || own.AllNulls
	return known
}
