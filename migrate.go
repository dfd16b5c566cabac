package miniyt

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/client/migrate"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Renamed gives a column another name, once. From then on [EnsureTable] refuses a struct that has only the old name.
//
// Like [Dropped] and [Migrate], it copies the table, which meanwhile serves reads and takes no writes. Such options
// apply in their order, so list the oldest first.
func Renamed(from, to string) TableOption { return change{From: from, To: to, renames: true} }

// Dropped removes a column and its values, once: a column that gets the name later stays.
func Dropped(column string) TableOption { return change{From: column} }

type change struct {
	From, To string
	renames  bool
}

func (c change) apply(p *migrate.Plan) error {
	if c.renames && c.To == "" {
		return errs.Generic("Column %q of table %s cannot be renamed to the empty name", c.From, p.Path)
	}
	p.Changes = append(p.Changes, migrate.Change{From: c.From, To: c.To})
	return nil
}

// Migrate replaces each row by what convert makes of it, which may have other columns, types and keys. The table
// remembers the name, so this happens once, and never to a table that was created with the option. The columns
// that Old lacks are kept.
//
// If convert fails, or gives two rows one key or one value of a [Unique] index, the table stays as it was. After a
// crash convert sees the rows again. If it changes what a column means, change its name too, to keep older programs out.
func Migrate[Old, New any](name string, convert func(Old) (New, error)) TableOption {
	return conversion[Old, New]{name, convert}
}

type conversion[Old, New any] struct {
	name    string
	convert func(Old) (New, error)
}

func (c conversion[Old, New]) apply(p *migrate.Plan) (err error) {
	planned := &migrate.Conversion{Name: c.name, Bind: c.bind}
	if planned.Old, err = wantedBy[Old](); err != nil {
		return err
	}
	planned.New, err = wantedBy[New]()
	p.Changes = append(p.Changes, migrate.Change{Conversion: planned})
	return err
}

func (c conversion[Old, New]) bind(from, to schema.Schema) (func(keyed.Rows) (row.Row, error), error) {
	reader, err := newTableCodec[Old](from)
	if err != nil {
		return nil, err
	}
	writer, err := newTableCodec[New](to)
	return func(rows keyed.Rows) (cells row.Row, _ error) {
		var old Old
		if err := reader.decode(rows, &old); err != nil {
			return nil, err
		}
		converted, err := c.convert(old)
		if err != nil {
			return nil, err
		}
		err = writer.encode(&cells, &converted)
		return cells, err
	}, err
}
