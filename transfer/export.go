package transfer

import (
	"cmp"
	"context"
	"io"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/client/wholetable"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/yt/ypath"
)

// ExportOptions are those of [Export].
type ExportOptions struct {
	// Format is "csv", the default, "tsv", "json" (an object to a line), "json-array", "yson" or "parquet".
	Format string
	// Raw leaves the text of CSV and TSV as it is. Otherwise text that a spreadsheet would run as a
	// formula gets an apostrophe in front. Other formats refuse it.
	Raw bool
	// Notice, if set, is told how many values of each column got such an apostrophe.
	Notice func(message string)
	// Progress, if set, is told how many rows are written. The total is 0 if it is unknown.
	Progress func(done, total int64)
}

// Export writes the rows of a static or dynamic table, and returns their number. The path may select
// columns and ranges of a static table. The options may be nil.
func Export(ctx context.Context, c miniyt.Client, path ypath.YPath, w io.Writer, options *ExportOptions) (rows int64, err error) {
	o := ptr.Value(options)
	output := datafile.Output{Format: cmp.Or(o.Format, datafile.CSV), Raw: o.Raw, Notice: o.Notice}
	if err := output.Validate(); err != nil {
		return 0, errs.Generic("Cannot export: %w", err)
	}
	src, err := wholetable.Open(ctx, c, path)
	if err != nil {
		return 0, err
	}
	defer src.Close()
	s, err := src.Columns(ctx, output.NeedsColumns())
	if err != nil {
		return 0, err
	}
	stream, err := src.Rows(ctx)
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	counted := &tally{src: stream}
	if o.Progress != nil {
		counted.report = func(rows int64) { o.Progress(rows, src.RowCount) }
	}
	if rows, err = output.Write(w, &s, counted); err != nil {
		return rows, errs.Generic("Cannot export %s: %w", path.YPath(), err)
	}
	return rows, nil
}
