// Package hivetype parses the column types of the catalog, which are spelt as Hive's.
package hivetype

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/base/ptr"
)

// Type is a parsed type.
type Type struct {
	Name string // upper case, such as "BIGINT" or "MAP"
	// Precision and Scale are those of a DECIMAL. For CHAR and VARCHAR, Precision is the length or 0.
	Precision, Scale int
	// Fields hold the element of an ARRAY, the key and value of a MAP, or the members of a STRUCT.
	Fields []Field
}

// Field is a part of a complex type.
type Field struct {
	Name string // "element", "key", "value" or the member's name
	Type Type
}

// The limits of types.
const (
	MaxPrecision     = 38
	DefaultPrecision = 10
	maxDepth         = 15 // each level takes two of the 32 that a YT schema may nest
)

var primitives = []string{
	"TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL",
	"STRING", "VARCHAR", "CHAR", "BOOLEAN", "BYTES", "DATE", "TIMESTAMP",
}

// IsComplex reports whether the type of this upper-case name has parts.
func IsComplex(name string) bool { return name == "ARRAY" || name == "MAP" || name == "STRUCT" }

// Of returns the type of a column from its fields in the catalog. Nil means not given.
func Of(name string, precision, scale *int, detail string) (Type, error) {
	name = strings.ToUpper(name)
	if !IsComplex(name) {
		return primitive(name, precision, scale)
	}
	p := parser{rest: strings.TrimSpace(detail)}
	if p.rest == "" {
		return Type{}, fmt.Errorf("%s needs complexTypeDetail", name)
	}
	if written := p.word(); written != "" && !strings.EqualFold(written, name) {
		return Type{}, fmt.Errorf("complexTypeDetail describes %.32q, not %s", written, name)
	}
	t, err := p.complex(name, 1)
	if err == nil && p.rest != "" {
		err = p.expected("the end")
	}
	if err != nil {
		return Type{}, fmt.Errorf("complexTypeDetail: %w", err)
	}
	return t, nil
}

func primitive(name string, precision, scale *int) (Type, error) {
	t := Type{Name: name}
	switch {
	case !slices.Contains(primitives, name):
		return t, fmt.Errorf("unknown type %.32q", name)
	case name == "DECIMAL":
		t.Precision, t.Scale = ptr.Or(precision, DefaultPrecision), ptr.Value(scale)
		if t.Precision < 1 || t.Precision > MaxPrecision || t.Scale < 0 || t.Scale > t.Precision {
			return t, fmt.Errorf("DECIMAL(%d,%d) needs a precision of 1 to %d and a scale of 0 to the precision", t.Precision, t.Scale, MaxPrecision)
		}
	case (name == "CHAR" || name == "VARCHAR") && precision != nil:
		t.Precision = *precision
		if t.Precision < 1 {
			return t, fmt.Errorf("the length of %s must be positive", name)
		}
	}
	return t, nil
}

// Widens reports whether Iceberg lets a column of type t become one of type to.
func (t Type) Widens(to Type) bool {
	if IsComplex(t.Name) {
		return t.Name == to.Name && !slices.ContainsFunc(t.Fields, func(f Field) bool {
			i := slices.IndexFunc(to.Fields, func(g Field) bool { return g.Name == f.Name })
			return i >= 0 && !f.Type.Widens(to.Fields[i].Type)
		})
	}
	if t.Name == "DECIMAL" {
		return to.Name == t.Name && to.Scale == t.Scale && to.Precision >= t.Precision
	}
	for _, chain := range [][]string{{"TINYINT", "SMALLINT", "INT", "BIGINT"}, {"FLOAT", "DOUBLE"}, {"CHAR", "VARCHAR", "STRING"}} {
		if from := slices.Index(chain, t.Name); from >= 0 {
			return slices.Contains(chain[from:], to.Name) && (to.Precision == 0 || t.Precision != 0 && t.Precision <= to.Precision)
		}
	}
	return t.Name == to.Name
}

// parser reads a type. rest never starts with a space.
type parser struct{ rest string }

var wordPattern = regexp.MustCompile(`^\w*`)

func (p *parser) word() string {
	word := wordPattern.FindString(p.rest)
	p.take(word)
	return word
}

func (p *parser) take(token string) bool {
	rest, ok := strings.CutPrefix(p.rest, token)
	p.rest = strings.TrimSpace(rest)
	return ok
}

func (p *parser) expected(what string) error {
	return fmt.Errorf("expected %s at %.32q", what, p.rest)
}

func (p *parser) anyType(depth int) (Type, error) {
	name := strings.ToUpper(p.word())
	if IsComplex(name) {
		return p.complex(name, depth+1)
	}
	if name == "BINARY" { // Hive's name for it
		name = "BYTES"
	}
	var arguments [2]*int
	if p.take("(") {
		for i := 0; i == 0 || i == 1 && p.take(","); i++ {
			n, err := strconv.Atoi(p.word())
			if err != nil {
				return Type{}, p.expected("a number")
			}
			arguments[i] = &n
		}
		if !p.take(")") {
			return Type{}, p.expected(`")"`)
		}
	}
	return primitive(name, arguments[0], arguments[1])
}

func (p *parser) complex(name string, depth int) (Type, error) {
	t := Type{Name: name}
	if depth > maxDepth {
		return t, fmt.Errorf("types nest deeper than %d", maxDepth)
	}
	if !p.take("<") {
		return t, p.expected(`"<"`)
	}
	seen := map[string]bool{}
	for more := true; more; more = p.take(",") {
		field, err := p.fieldName(t)
		if err != nil {
			return t, err
		}
		if seen[strings.ToLower(field)] {
			return t, fmt.Errorf("%s has more than one %.32q", name, field)
		}
		seen[strings.ToLower(field)] = true
		part, err := p.anyType(depth)
		if err != nil {
			return t, err
		}
		t.Fields = append(t.Fields, Field{field, part})
	}
	switch {
	case !p.take(">"):
		return t, p.expected(`">"`)
	case name == "MAP" && (len(t.Fields) != 2 || IsComplex(t.Fields[0].Type.Name)):
		return t, fmt.Errorf("MAP needs a primitive key and a value")
	}
	return t, nil
}

// fieldName names the next part of t.
func (p *parser) fieldName(t Type) (string, error) {
	switch {
	case t.Name == "ARRAY":
		return "element", nil
	case t.Name == "MAP" && len(t.Fields) == 0:
		return "key", nil
	case t.Name == "MAP":
		return "value", nil
	}
	name := p.word()
	if name == "" || !p.take(":") {
		return "", p.expected(`a member's name and ":"`)
	}
	return name, nil
}
