// Package hivetext reads and writes Hive's TEXTFILE: a row to a line, columns by position, no quoting.
package hivetext

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/field"
)

// Dialect is how one table spells its rows.
type Dialect struct {
	columns    []field.Field
	separators []byte // by depth of nesting
	null       string
	escape     string // one byte, or none
	header     int    // lines
	strict     bool   // what Hive would read as null is an error
	unread     error  // names a property that describes other programs' files in a way that is not followed
}

// maxHeader bounds the header lines, which every file must be given.
const maxHeader = 1000

// NewDialect returns the dialect of a table from its field, collection and map key delimiters, any
// of which may be empty, and its properties.
func NewDialect(columns []field.Field, delimiters [3]string, properties map[string]string) (*Dialect, error) {
	d := &Dialect{columns: columns, separators: []byte{1, 2, 3, 4, 5, 6, 7, 8}, null: `\N`, escape: properties["escape.delim"]}
	for i, given := range delimiters {
		if given == `\t` {
			d.separators[i] = '\t'
		} else if given != "" {
			d.separators[i] = given[0]
		}
	}
	if null, ok := properties["serialization.null.format"]; ok {
		d.null = null
	}
	var err error
	if d.strict, err = strconv.ParseBool(cmp.Or(properties["miniyt.strict"], "true")); err != nil {
		return nil, fmt.Errorf("miniyt.strict must be true or false")
	}
	d.header, err = strconv.Atoi(cmp.Or(properties["skip.header.line.count"], "0"))
	if err != nil || d.header < 0 || d.header > maxHeader {
		return nil, fmt.Errorf("skip.header.line.count must be a number from 0 to %d", maxHeader)
	}
	if cmp.Or(properties["skip.footer.line.count"], "0") != "0" {
		return nil, fmt.Errorf("files with skip.footer.line.count cannot be read or written")
	}
	d.unread = d.checkSerDe(properties)
	return d, d.check()
}

// checkSerDe refuses the properties under which Hive would read a file in another way.
func (d *Dialect) checkSerDe(properties map[string]string) error {
	for _, known := range [][2]string{
		{"field.delim", string(d.separators[0])}, {"collection.delim", string(d.separators[1])},
		{"mapkey.delim", string(d.separators[2])}, {"line.delim", "\n"},
		{"serialization.encoding", "UTF-8"}, {"serialization.last.column.takes.rest", "false"},
		{"timestamp.formats", ""}, {"separatorChar", string(d.separators[0])}, {"quoteChar", ""}, {"escapeChar", ""},
	} {
		value := properties[known[0]]
		plain := strings.NewReplacer(`\t`, "\t", `\n`, "\n", "UTF8", "UTF-8", "utf8", "UTF-8").Replace(value)
		if value != "" && !strings.EqualFold(plain, known[1]) {
			return fmt.Errorf("text with the table property %s = %.64q cannot be read", known[0], value)
		}
	}
	return nil
}

func (d *Dialect) check() error {
	depth := depthOf(&field.Field{Type: field.Struct, Parts: d.columns})
	switch {
	case depth > len(d.separators):
		return fmt.Errorf("the columns need %d levels of separators, and TEXTFILE has %d", depth, len(d.separators))
	case len(d.escape) > 1 || d.escape == "n" || d.escape == "r":
		return fmt.Errorf("escape.delim must be one ASCII character other than n and r")
	}
	special := slices.Concat(d.separators[:depth], []byte(d.escape), []byte("\r\n"))
	for i, b := range special {
		if slices.Contains(special[:i], b) {
			return fmt.Errorf("%q has two meanings among the delimiters, escape.delim and the line end", b)
		}
	}
	for _, b := range []byte(d.null) {
		if string(b) != d.escape && slices.Contains(special, b) {
			return fmt.Errorf("serialization.null.format holds the separator %q", b)
		}
	}
	return nil
}

// depthOf returns how many levels of separators a value of f takes.
func depthOf(f *field.Field) (depth int) {
	switch f.Type {
	case field.List, field.Map:
		return 1 + depthOf(f.Item())
	case field.Struct:
		for i := range f.Parts {
			depth = max(depth, 1+depthOf(&f.Parts[i]))
		}
	}
	return depth
}
