package protobuf

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// field is a field of a message, matched with the type of its column or member.
// It has room for the value under way, so it serves one stream.
type field struct {
	*fieldConfig
	optional bool
	asLabel  bool     // an enum is read as its label
	message  *message // of a structured or embedded message, or of a oneof
	// unmatched says that the schema has no place for its values.
	unmatched bool
	// oneof is the field that it is an alternative of, and position is its place there.
	oneof    *field
	position int

	values []row.Value // those that the decoder has met
}

// message is the fields of a row, a struct or a variant.
type message struct {
	members  []*field // by position in the schema's type, nil where no field matches; for a row, all
	byNumber map[protowire.Number]*field

	encoded []byte      // what the encoder has for a row or an embedded message
	items   []row.Value // of the struct under way
}

func newMessage(members int) *message {
	return &message{members: make([]*field, members), byNumber: map[protowire.Number]*field{}}
}

// index lets the decoder find f, or for a oneof its alternatives.
func (m *message) index(f *field) {
	if f.ProtoType != typeOneof {
		m.byNumber[f.Number] = f
		return
	}
	for _, config := range f.Fields {
		alternative := &field{fieldConfig: config, unmatched: true}
		if f.message != nil {
			alternative = f.message.byNumber[config.Number]
		}
		m.byNumber[config.Number] = alternative
	}
}

// column is a field that holds a column, and the row or embedded message that has it.
type column struct {
	*field
	in *message
}

// layout is the message of one table's rows.
type layout struct {
	schema  *schema.Schema
	root    *message
	columns map[string]column
	other   column // has no field if there is no other_columns

	presenter *typecheck.Presenter // of the other columns
	checker   *typecheck.Checker   // likewise
}

func (o *options) newLayout(table int, s *schema.Schema) (l *layout, err error) {
	if table < 0 || table >= len(o.Tables) {
		return nil, errs.Generic("Protobuf format does not have table with index %d", table)
	}
	if s == nil {
		s = &schema.Schema{Strict: new(false)}
	}
	l = &layout{schema: s, columns: map[string]column{}, presenter: typecheck.NewPresenter(s, o.Options), checker: typecheck.Compile(s)}
	l.root, err = l.addColumns(o.Tables[table].Columns)
	return l, err
}

func (l *layout) addColumns(configs []*fieldConfig) (*message, error) {
	m := newMessage(len(configs))
	for i, config := range configs {
		f, err := l.addColumn(config, m)
		if err != nil {
			return nil, err
		}
		m.members[i] = f
		m.index(f)
	}
	return m, nil
}

func (l *layout) addColumn(config *fieldConfig, in *message) (f *field, err error) {
	f = &field{fieldConfig: config, optional: true, asLabel: config.ProtoType == typeEnumString}
	at := l.checker.Index(config.Name)
	switch {
	case config.ProtoType == typeEmbedded:
		f.message, err = l.addColumns(config.Fields)
		return f, err
	case config.ProtoType == typeOther && (at >= 0 || l.other.field != nil):
		return nil, errs.Generic("Protobuf field %q of type %q must be the only one, and should not match actual column in schema", config.Name, typeOther)
	case config.ProtoType == typeOther:
		l.other = column{f, in}
		return f, nil
	case l.columns[config.Name].field != nil:
		return nil, errs.Generic("Multiple fields with same column name %q are forbidden in protobuf format", config.Name)
	case at >= 0:
		f, err = match(config, l.schema.Columns[at].LogicalType(), config.Name)
	default:
		f.unmatched = config.Repeated || config.scalar == nil
	}
	l.columns[config.Name] = column{f, in}
	return f, err
}

// needsSchema is the error for a value of an unmatched column, or nil if that is dropped. A cluster
// always drops it, so that messages may have fields that a table lacks; but this table takes any column.
func (l *layout) needsSchema(f *field) error {
	if l.schema.IsStrict() {
		return nil
	}
	return errs.Generic("Field %q is repeated or structured, and requires a corresponding schematized column", f.Name)
}

func mismatch(path string, config *fieldConfig, t schema.ComplexType) error {
	repeated := ""
	if config.Repeated {
		repeated = "repeated "
	}
	return errs.Generic("Table schema and protobuf format config mismatch at %s: a %sfield of type %q cannot match type %v",
		path, repeated, config.ProtoType, t)
}

// match returns the field of a column or member of some type. The path is for errors.
func match(config *fieldConfig, declared schema.ComplexType, path string) (f *field, err error) {
	f = &field{fieldConfig: config, optional: schema.Nullable(declared)}
	t := typecheck.ValueType(declared)
	if config.Repeated {
		if t = itemOf(t, config); t == nil {
			return nil, mismatch(path, config, declared)
		}
	}
	switch t := t.(type) {
	case schema.Type:
		if f.takes(t) {
			f.asLabel = config.ProtoType == typeEnumString && typecheck.Kind(t) != row.KindInt64
			return f, nil
		}
	case schema.Struct:
		if config.ProtoType == typeStructured {
			f.message, err = matchMembers(f, t.Members, path)
			return f, err
		}
	case schema.Variant:
		if config.ProtoType == typeOneof && t.Members != nil {
			f.message, err = matchMembers(f, t.Members, path)
			return f, err
		}
	}
	return nil, mismatch(path, config, declared)
}

// itemOf returns the type of each value of a repeated field, or nil if it cannot hold a t.
func itemOf(t schema.ComplexType, config *fieldConfig) schema.ComplexType {
	switch t := t.(type) {
	case schema.Dict:
		if len(config.Fields) == 2 {
			return schema.Struct{Members: []schema.StructMember{{Name: "key", Type: t.Key}, {Name: "value", Type: t.Value}}}
		}
	case schema.List:
		if config.ProtoType == typeAny || !schema.Nullable(t.Item) {
			return typecheck.ValueType(t.Item)
		}
	}
	return nil
}

func (f *field) takes(t schema.Type) bool {
	switch kind := typecheck.Kind(t); {
	case f.scalar == nil:
		return false
	case kind == row.KindAny, f.ProtoType == typeAny:
		return true
	case kind == row.KindString && f.ProtoType == typeEnumString:
		return true
	default:
		return kind == f.scalar.kind
	}
}

// matchMembers matches by name. As on a cluster, a field that the type lacks is dropped.
func matchMembers(parent *field, members []schema.StructMember, path string) (*message, error) {
	m := newMessage(len(members))
	for _, config := range parent.Fields {
		at := slices.IndexFunc(members, func(m schema.StructMember) bool { return m.Name == config.Name })
		if at < 0 {
			m.index(&field{fieldConfig: config, unmatched: true})
			continue
		}
		f, err := match(config, members[at].Type, path+"."+config.Name)
		if err != nil {
			return nil, err
		}
		if parent.ProtoType == typeOneof {
			f.oneof, f.position = parent, at
		}
		m.members[at] = f
		m.index(f)
	}
	return m, nil
}
