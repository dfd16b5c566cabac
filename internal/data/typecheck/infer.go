package typecheck

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// InferColumns reads all of src, and returns the columns that its rows have and declared lacks, in
// the order met. One whose values are all of one kind gets that type, and any other the type any.
func InferColumns(declared *schema.Schema, src row.Source) (columns []schema.Column, _ error) {
	found := &kindFinder{kinds: map[string]row.Kind{}}
	if err := row.Copy(found, src); err != nil {
		return nil, err
	}
	for _, name := range found.names {
		if declared.Index(name) < 0 {
			columns = append(columns, schema.Column{Name: name, Type: schema.Type(cmp.Or(found.kinds[name], row.KindAny).String())})
		}
	}
	return columns, nil
}

// kindFinder notes the columns of rows, and the kind that holds the values of each.
type kindFinder struct {
	names []string
	kinds map[string]row.Kind
}

func (f *kindFinder) Write(record *row.Record) error {
	for _, c := range record.Row {
		known, seen := f.kinds[c.Name]
		if !seen {
			f.names = append(f.names, c.Name)
		}
		if kind := c.Value.Kind(); known == row.KindNull {
			f.kinds[c.Name] = kind
		} else if kind != known && kind != row.KindNull {
			f.kinds[c.Name] = row.KindAny
		}
	}
	if len(f.names) > row.MaxCells {
		return errs.Generic("The table has over %d columns: name those to read, as in //table{a,b}", row.MaxCells)
	}
	return nil
}
