package migrate

import (
	"cmp"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt/schema"
)

// Change is a conversion, or else gives column From the name To, or drops it if that is empty.
type Change struct {
	From, To   string
	Conversion *Conversion
}

// Conversion makes new rows of old ones, once.
type Conversion struct {
	Name     string
	Old, New *rowcodec.Wanted
	// Bind returns what turns the current row of a table into cells of another.
	Bind func(from, to schema.Schema) (func(keyed.Rows) (row.Row, error), error)
}

// complete checks a plan before anything is changed, and adds the index of its expiry.
func (p *Plan) complete() error {
	if ptr.Value(p.Retention) < 0 {
		return errs.Generic("The retention of table %s cannot be negative", p.Path)
	}
	if err := cmp.Or(p.checkChanges(), p.checkNames()); err != nil {
		return err
	}
	want := p.Want.Schema.Normalize()
	want.UniqueKeys = want.KeyCount() > 0
	if column := ptr.Value(p.ExpiresAt); column != "" {
		if _, err := index.ExpiryUnit(&want, column); err != nil {
			return err
		}
		p.Indexes = slices.Insert(p.Indexes, 0, Index{Name: index.ExpiryName, Columns: []string{column}})
	} else if p.ExpiresAt != nil {
		p.DroppedIndexes = append(p.DroppedIndexes, index.ExpiryName)
	}
	for _, x := range p.Indexes {
		layout, _, err := index.Over(&want, x.Columns, x.Unique)
		if err == nil {
			_, err = dynamic.NewFormat(layout)
		}
		if err != nil {
			return errs.Generic("Table %s cannot have index %q: %w", p.Path, x.Name, err)
		}
	}
	return nil
}

func (p *Plan) checkChanges() error {
	for i, c := range p.Changes {
		switch earlier := p.Changes[:i]; {
		case c.Conversion == nil && p.Want.Schema.Index(c.From) >= 0:
			return errs.Generic("Column %q of table %s is renamed or dropped, but the struct still has it", c.From, p.Path)
		case c.Conversion == nil && c.To != "" && slices.ContainsFunc(earlier, func(e Change) bool { return e.From == c.To }):
			return errs.Generic("Column %q of table %s gets its name after it has lost it: list the changes from the oldest", c.To, p.Path)
		case c.Conversion == nil && (c.From == "" || c.From == c.To):
			return errs.Generic("A column of table %s is renamed or dropped, but has no name or keeps it", p.Path)
		case c.To != "" && !p.usesColumn(c.To, p.Changes[i+1:]):
			return errs.Generic("Column %q of table %s is renamed to %q, which neither the struct nor a later change has", c.From, p.Path, c.To)
		}
	}
	return nil
}

// usesColumn reports whether the struct has a column, or one of some changes takes it.
func (p *Plan) usesColumn(name string, changes []Change) bool {
	return p.Want.Schema.Index(name) >= 0 || slices.ContainsFunc(changes, func(c Change) bool {
		return c.From == name || c.Conversion != nil && c.Conversion.Old.Schema.Index(name) >= 0
	})
}

func (p *Plan) checkNames() error {
	indexes := append([]string{"", index.ExpiryName, stagingName}, p.DroppedIndexes...)
	for _, x := range p.Indexes {
		if slices.Contains(indexes, x.Name) {
			return errs.Generic("An index of table %s cannot be named %q: that is empty, reserved, dropped or given twice", p.Path, x.Name)
		}
		indexes = append(indexes, x.Name)
	}
	names := p.conversionNames()
	for i, name := range names {
		if name == "" || slices.Contains(names[:i], name) {
			return errs.Generic("A migration of table %s cannot be named %q: that is empty or given twice", p.Path, name)
		}
	}
	return nil
}

func (p *Plan) conversionNames() (names []string) {
	for _, c := range p.Changes {
		if c.Conversion != nil {
			names = append(names, c.Conversion.Name)
		}
	}
	return names
}
