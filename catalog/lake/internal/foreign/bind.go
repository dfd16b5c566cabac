package foreign

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

// Column is a field of a table's own schema.
type Column struct {
	// Name is the one that users see. Key is the same in every version of the schema, whatever the name.
	Name, Key string
	// Stored has the type, and the name or the id by which [field.Find] finds it in a data file.
	Stored field.Field
	// Parts are as those of a [field.Field].
	Parts []Column
	// Unreadable names its type if that cannot be read.
	Unreadable string
}

// ByName returns the schema of a table in which a column is known by its name alone.
func ByName(fields []field.Field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i] = Column{Name: f.Name, Key: strings.ToLower(f.Name), Stored: f, Parts: ByName(f.Parts)}
		columns[i].Stored.ID = 0
	}
	return columns
}

// Binding says where the values of a field of the catalog are.
type Binding struct {
	Declared *field.Field
	// Source is nil if the table did not have the field at the time that is read.
	Source *Column
	parts  []Binding
}

// Bind matches the catalog's columns with the schema of the snapshot that is read. A column that the
// present schema has is followed back through its renames. One that neither has is an error, since
// its nulls would hide a rename or a misspelling.
func Bind(declared []field.Field, present, snapshot []Column) ([]Binding, error) {
	return bindMembers("", declared, present, snapshot)
}

func bindMembers(prefix string, declared []field.Field, present, snapshot []Column) ([]Binding, error) {
	now, byName := matchNames(declared, present), matchNames(declared, snapshot)
	byKey := make(map[string]*Column, len(snapshot))
	for i := range snapshot {
		byKey[snapshot[i].Key] = &snapshot[i]
	}
	bindings, taken := make([]Binding, len(declared)), map[*Column]bool{}
	for i := range declared {
		bindings[i].Declared = &declared[i]
		if now[i] != nil {
			bindings[i].Source = byKey[now[i].Key]
			taken[bindings[i].Source] = true
		}
	}
	for i := range bindings {
		b := &bindings[i]
		if b.Source == nil && !taken[byName[i]] {
			b.Source = byName[i]
		}
		if b.Source == nil && now[i] == nil {
			return nil, fmt.Errorf("the table's own schema has no %s%s, but %.512s; change the definition to match it",
				prefix, b.Declared.Name, namesOf(present))
		}
		if err := b.bindParts(prefix+b.Declared.Name, now[i]); err != nil {
			return nil, err
		}
	}
	return bindings, nil
}

// bindParts takes the column of the present schema, or nil.
func (b *Binding) bindParts(name string, now *Column) (err error) {
	declared, source := b.Declared, b.Source
	switch {
	case source == nil || source.Stored.Type == schema.TypeNull:
		return nil
	case source.Unreadable != "":
		return fmt.Errorf("column %s has the type %.64s, which cannot be read; leave it out of the definition", name, source.Unreadable)
	case !declared.Composite() && !source.Stored.Composite():
		return nil
	case declared.Type != source.Stored.Type:
		return fmt.Errorf("column %s is %s in the table's own schema, and %s in the definition", name, source.Stored.Type, declared.Type)
	case now == nil || now.Stored.Type != declared.Type:
		now = source
	}
	if declared.Type == field.Struct {
		b.parts, err = bindMembers(name+".", declared.Parts, now.Parts, source.Parts)
		return err
	}
	b.parts = make([]Binding, len(declared.Parts))
	for i := 0; err == nil && i < len(b.parts); i++ {
		b.parts[i] = Binding{Declared: &declared.Parts[i], Source: &source.Parts[i]}
		err = b.parts[i].bindParts(name, &now.Parts[i])
	}
	return err
}

// spellings are the ways to compare names, from the strictest. The catalog cannot spell "Order Date".
var spellings = []func(string) string{func(name string) string { return name }, strings.ToLower, lettersOf}

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// matchNames returns the column that has the name of each field, or nil if none has, or several do.
func matchNames(declared []field.Field, columns []Column) []*Column {
	matches, taken := make([]*Column, len(declared)), map[*Column]bool{}
	for _, spell := range spellings {
		free := map[string][]*Column{}
		for i := range columns {
			if c := &columns[i]; !taken[c] {
				free[spell(c.Name)] = append(free[spell(c.Name)], c)
			}
		}
		for i := range declared {
			if found := free[spell(declared[i].Name)]; matches[i] == nil && len(found) == 1 && !taken[found[0]] {
				matches[i] = found[0]
				taken[found[0]] = true
			}
		}
	}
	return matches
}

// Named returns the position of the catalog's column that stands for one of this name, or -1.
func Named(declared []field.Field, name string) int {
	return slices.IndexFunc(matchNames(declared, []Column{{Name: name}}), func(c *Column) bool { return c != nil })
}

func namesOf(columns []Column) string {
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	return strings.Join(names, ", ")
}

// Label gives the columns of a data file the catalog's names, and leaves the others with none.
func Label(bindings []Binding, inFile []field.Field) ([]field.Field, error) {
	labelled := slices.Clone(inFile)
	for i := range labelled {
		labelled[i].Name, labelled[i].ID = "", 0
	}
	for _, b := range bindings {
		if b.Source == nil {
			continue
		}
		if i := field.Find(inFile, &b.Source.Stored); i >= 0 {
			if err := b.label(&labelled[i]); err != nil {
				return nil, err
			}
		}
	}
	return labelled, nil
}

func (b *Binding) label(f *field.Field) (err error) {
	f.Name, f.ID = b.Declared.Name, 0
	isText := b.Source.Stored.Type == schema.TypeString
	switch {
	case isText && f.SignedBits() > 0: // the column's type was changed
		f.Type = schema.TypeAny // which converts to its text
	case isText && f.Unit() != 0:
		return fmt.Errorf("column %s was changed from %v to a string, which cannot be read", f.Name, f)
	case !f.Composite() || b.parts == nil:
	case f.Type != b.Declared.Type:
		return fmt.Errorf("column %s is %s in the file, and %s in the table's own schema", f.Name, f.Type, b.Declared.Type)
	case f.Type == field.Struct:
		f.Parts, err = Label(b.parts, f.Parts)
	default:
		f.Parts = slices.Clone(f.Parts)
		for i := 0; err == nil && i < len(f.Parts); i++ {
			err = b.parts[i].label(&f.Parts[i])
		}
	}
	return err
}
