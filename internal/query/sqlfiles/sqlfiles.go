// Package sqlfiles applies what a statement says of a file, in COPY or in a function such as read_csv.
package sqlfiles

import (
	"cmp"
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// Options returns those of an instance, with the statement's own in their place.
func Options(o datafile.Options, name sql.Name) datafile.Options {
	f := name.Reading
	if f == nil {
		return o
	}
	named, _ := datafile.FormatOf(name.File)
	if f.Format != datafile.CSV || named != datafile.TSV { // to SQL, all delimited text is CSV
		o.Format = cmp.Or(f.Format, o.Format)
	}
	o.Delimiter = cmp.Or(f.Delimiter, o.Delimiter)
	if f.Header != nil {
		o.NoHeader = !*f.Header
	}
	if f.Null != nil {
		o.Nulls = []string{*f.Null}
	}
	if name.Into != nil && !datafile.HasTypes(cmp.Or(o.Format, named)) {
		o.Schema = name.Into
	}
	return o
}

// Writer returns what writes the rows of a COPY to its file.
func Writer(o datafile.Output, f *ast.File, columns *schema.Schema, rows row.Source) (func(io.Writer) error, error) {
	o.Format, o.Delimiter = f.Format, f.Delimiter
	o.NoHeader = f.Header != nil && !*f.Header
	if f.Null != nil {
		o.Null = *f.Null
	}
	o, zipped, err := o.Named(f.Name)
	o.Format = cmp.Or(o.Format, datafile.CSV)
	if err := cmp.Or(err, o.Validate()); err != nil {
		return nil, errs.Generic("Cannot write %.256q: %w", f.Name, err)
	}
	return datafile.Zipped(zipped, func(w io.Writer) error {
		_, err := o.Write(w, columns, rows)
		return err
	}), nil
}
