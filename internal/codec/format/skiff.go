package format

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// The special fields of a Skiff row.
const (
	skiffKeySwitch      = "$key_switch"
	skiffRowIndex       = "$row_index"
	skiffRangeIndex     = "$range_index"
	skiffRemainingBytes = "$remaining_row_bytes"
	skiffSparseColumns  = "$sparse_columns"
	skiffOtherColumns   = "$other_columns"
)

// wire is a node of a Skiff schema. Nodes from the registry are shared.
type wire struct {
	Name     string  `yson:"name"`
	Type     string  `yson:"wire_type"`
	Children []*wire `yson:"children"`

	reference string   // the name in the registry that stands for the node, until it is resolved
	kind      row.Kind // of a simple type
	size      int      // in bytes: of a number, or of a variant's tag
	resolved  bool
}

// UnmarshalYSON implements [yson.StreamUnmarshaler].
func (w *wire) UnmarshalYSON(r *yson.Reader) error {
	event, err := r.Next(true)
	if err != nil {
		return err
	}
	r.Undo(event)
	if event == yson.EventLiteral {
		return r.Decode(&w.reference)
	}
	type fields wire
	return r.Decode((*fields)(w))
}

// classify sets the kind and size, and checks that the node has the children that its type needs.
func (w *wire) classify() error {
	family := strings.TrimRight(w.Type, "0123456789")
	if at := slices.Index([]string{"8", "16", "32", "64", "128", "256"}, w.Type[len(family):]); at >= 0 {
		w.size = 1 << at
	}
	switch {
	case w.Type == "nothing":
	case w.Type == "double":
		w.kind, w.size = row.KindDouble, 8
	case w.Type == "boolean":
		w.kind, w.size = row.KindBoolean, 1
	case w.Type == "string32":
		w.kind = row.KindString
	case w.Type == "yson32":
		w.kind = row.KindAny
	case family == "int" && w.size > 0:
		w.kind = row.KindInt64
	case family == "uint" && w.size > 0:
		w.kind = row.KindUint64
	case w.Type != "tuple" && !w.isVariant() && !w.isRepeated():
		return errs.Generic("Invalid wire type %q", w.Type)
	case w.Children == nil:
		return errs.Generic("Complex type %q lacks children", w.Type)
	case w.size > 0 && len(w.Children) > int(w.endTag()):
		return errs.Generic("Type %q has too many children", w.Type)
	default:
		return nil
	}
	w.Children = nil
	return nil
}

func (w *wire) isSimple() bool  { return w.Children == nil }
func (w *wire) isVariant() bool { return w.Type == "variant8" || w.Type == "variant16" }
func (w *wire) isRepeated() bool {
	return w.Type == "repeated_variant8" || w.Type == "repeated_variant16"
}

// endTag returns the tag that ends a repeated variant.
func (w *wire) endTag() uint64 { return 1<<(8*w.size) - 1 }

// deoptionalize returns the item of an optional, or else w.
func (w *wire) deoptionalize() (item *wire, optional bool) {
	if w.Type == "variant8" && len(w.Children) == 2 && w.Children[0].Type == "nothing" {
		return w.Children[1], true
	}
	return w, false
}

type skiffOptions struct {
	Tables       []*wire          `yson:"table_skiff_schemas"`
	Registry     map[string]*wire `yson:"skiff_schema_registry"`
	Intermediate *schema.Schema   `yson:"override_intermediate_table_schema"`

	layouts []skiffLayout
}

// skiffLayout is the fields of a table's rows.
type skiffLayout struct {
	dense, sparse []*wire
	hasOther      bool
}

// Spelling takes both forms of composites, which are positional on the wire but named inside YSON fields.
func (*skiffOptions) Spelling(typecheck.Options) typecheck.Options { return typecheck.Options{} }

func (o *skiffOptions) Check() error {
	if len(o.Tables) == 0 {
		return errs.Generic(`Missing required parameter "table_skiff_schemas"`)
	}
	if o.Intermediate != nil {
		if _, err := typecheck.ValidateSchema(*o.Intermediate); err != nil {
			return err
		}
	}
	for _, table := range o.Tables {
		table, err := o.resolve(table, 0)
		if err != nil {
			return err
		}
		layout, err := layoutOf(table)
		if err != nil {
			return err
		}
		o.layouts = append(o.layouts, layout)
	}
	return nil
}

// resolve returns the node that w stands for, classified and with no reference below it.
func (o *skiffOptions) resolve(w *wire, depth int) (_ *wire, err error) {
	switch {
	case w == nil:
		return nil, errs.Generic("Invalid type for Skiff schema description: expected a map or a string")
	case depth > yson.MaxDepth:
		return nil, errs.Generic("Skiff schema is recursive or too deep")
	case w.resolved:
		return w, nil
	case w.reference != "":
		name, ok := strings.CutPrefix(w.reference, "$")
		if !ok || o.Registry[name] == nil {
			return nil, errs.Generic("Cannot resolve type reference %q", w.reference)
		}
		return o.resolve(o.Registry[name], depth+1)
	}
	err = w.classify()
	for i := 0; err == nil && i < len(w.Children); i++ {
		w.Children[i], err = o.resolve(w.Children[i], depth+1)
	}
	w.resolved = true
	return w, err
}

func layoutOf(table *wire) (l skiffLayout, err error) {
	if table.Type != "tuple" {
		return l, errs.Generic(`Invalid wire type for table row: expected "tuple", found %q`, table.Type)
	}
	l.dense = table.Children
	if last := len(l.dense) - 1; last >= 0 && l.dense[last].Name == skiffOtherColumns && l.dense[last].Type == "yson32" {
		l.dense, l.hasOther = l.dense[:last], true
	}
	if last := len(l.dense) - 1; last >= 0 && l.dense[last].Name == skiffSparseColumns && l.dense[last].Type == "repeated_variant16" {
		l.dense, l.sparse = l.dense[:last], l.dense[last].Children
	}
	var names []string
	for i, field := range slices.Concat(l.dense, l.sparse) {
		if field.Name == "" {
			return l, errs.Generic("Element #%d of row Skiff schema must have a name", i)
		}
		if special, valid := checkSpecial(field); special && (!valid || i >= len(l.dense)) {
			return l, errs.Generic("Special column %q has an invalid placement or Skiff type", field.Name)
		}
		names = append(names, field.Name)
	}
	_, err = indexNames("table_skiff_schemas", names)
	return l, err
}

// checkSpecial reports whether a field is special, and whether it is then valid as a dense one.
func checkSpecial(field *wire) (special, valid bool) {
	switch field.Name {
	case skiffKeySwitch:
		return true, field.Type == "boolean"
	case skiffRemainingBytes:
		return true, field.Type == "int32"
	case skiffRowIndex, skiffRangeIndex:
		// A third alternative stands for an index that the reader did not give.
		want := []string{"nothing", "int64", "nothing"}
		n := len(field.Children)
		return true, field.Type == "variant8" && (n == 2 || n == 3) &&
			slices.EqualFunc(field.Children, want[:n], func(w *wire, name string) bool { return w.Type == name })
	}
	return field.Name == skiffSparseColumns || field.Name == skiffOtherColumns, false
}

// schemaOf returns the schema that gives a table's types.
func (o *skiffOptions) schemaOf(table int, s *schema.Schema) *schema.Schema {
	switch {
	case table == 0 && o.Intermediate != nil:
		return o.Intermediate
	case s == nil:
		return &schema.Schema{}
	}
	return s
}
