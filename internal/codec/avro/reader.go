package avro

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Reader is a [field.RowReader]. A map comes in the order of its keys.
type Reader struct {
	file     *ocf.Reader
	columns  []field.Field
	exact    map[string]string // the exact field of a column, by name
	calendar field.Calendar
}

// NewReader reads the header of a file, and checks the file against its checksum if it has one.
func NewReader(in io.ReaderAt, size int64) (*Reader, error) {
	file, err := ocf.NewReader(io.NewSectionReader(in, 0, size),
		ocf.WithMaxBlockBytes(maxBlock), ocf.WithMaxDecompressedBlockBytes(maxBlock))
	if err != nil {
		return nil, fmt.Errorf("it is not a readable Avro file: %v", err) // not wrapped: its io.EOF is no end of rows
	}
	if err := verify(in, size, file.Metadata()[checksumKey]); err != nil {
		return nil, errors.Join(damaged(err), file.Close())
	}
	p := schemaParser{named: map[string]*avro.SchemaNode{}}
	node := file.Schema().Root()
	root := p.parse(node, field.Field{}, 0)
	if root.Type != field.Struct {
		return nil, errors.Join(errors.New("the Avro file does not hold records"), file.Close())
	}
	header := map[string]string{}
	for key, value := range file.Metadata() {
		header[key] = string(value)
	}
	r := &Reader{file: file, columns: root.Parts, exact: map[string]string{}, calendar: field.CalendarOf(header, false)}
	for _, member := range node.Fields {
		if member.Props[exactProperty] != nil {
			r.exact[strings.TrimPrefix(member.Name, exactPrefix)] = member.Name
			r.columns = slices.DeleteFunc(r.columns, func(f field.Field) bool { return f.Name == member.Name })
		}
	}
	return r, nil
}

func damaged(cause error) error { return fmt.Errorf("the Avro file is damaged: %v", cause) }

// Close releases the codec. It does not close the input.
func (r *Reader) Close() error { return r.file.Close() }

// Fields implements [field.RowReader].
func (r *Reader) Fields() []field.Field { return r.columns }

// ReadRow implements [field.RowReader].
func (r *Reader) ReadRow(columns []int, values []row.Value) (err error) {
	var record map[string]any
	if err := r.file.Decode(&record); err == io.EOF {
		return err
	} else if err != nil {
		return damaged(err)
	}
	for i, c := range columns {
		f := &r.columns[c]
		decoded := record[f.Name]
		if name, ok := r.exact[f.Name]; ok && record[name] != nil {
			decoded = record[name]
		}
		if values[i], err = r.valueOf(f, decoded); err != nil {
			return fmt.Errorf("column %s: %w", f.Name, err)
		}
	}
	return nil
}

// valueOf converts what the library decodes.
func (r *Reader) valueOf(f *field.Field, decoded any) (row.Value, error) {
	switch v := decoded.(type) {
	case nil:
		return row.Value{}, nil
	case bool:
		return row.Boolean(v), nil
	case int32:
		return row.Int64(int64(v)), nil
	case int64:
		return row.Int64(v), nil
	case float32:
		return row.Double(float64(v)), nil
	case float64:
		return row.Double(v), nil
	case string:
		return row.String(v), nil
	case []byte:
		return row.String(string(v)), nil
	case [16]byte:
		return row.String(string(v[:])), nil
	case time.Duration:
		return row.Int64(v.Nanoseconds()), nil
	case time.Time:
		if f.Unit() != 0 {
			n, err := r.calendar.Rebase(f.FromTime(v), f.Unit())
			return row.Int64(n), err
		}
	case *big.Rat:
		if f.Type == field.Decimal {
			return f.ParseDecimal(v.FloatString(f.Scale))
		}
	case []any:
		if f.Type == field.List {
			return join(len(v), func(i int) (row.Value, error) { return r.valueOf(f.Item(), v[i]) })
		}
	case map[string]any:
		if f.Type == field.Struct {
			return join(len(f.Parts), func(i int) (row.Value, error) { return r.valueOf(&f.Parts[i], v[f.Parts[i].Name]) })
		}
		if keys := slices.Sorted(maps.Keys(v)); f.Type == field.Map {
			return join(len(keys), func(i int) (row.Value, error) {
				value, err := r.valueOf(&f.Parts[1], v[keys[i]])
				return field.Join(row.String(keys[i]), value), err
			})
		}
	}
	return row.Value{}, fmt.Errorf("values of type %v cannot be read", f)
}

func join(n int, item func(int) (row.Value, error)) (_ row.Value, err error) {
	items := make([]row.Value, n)
	for i := 0; err == nil && i < n; i++ {
		items[i], err = item(i)
	}
	return field.Join(items...), err
}

var (
	plainTypes = map[string]schema.Type{
		"null": schema.TypeNull, "boolean": schema.TypeBoolean, "int": schema.TypeInt32, "long": schema.TypeInt64,
		"float": schema.TypeFloat32, "double": schema.TypeFloat64, "string": schema.TypeString, "enum": schema.TypeString,
		"bytes": schema.TypeBytes, "fixed": schema.TypeBytes,
	}
	// These convert to no type, so only a read of such a field fails.
	unionType, endlessType schema.Type = "a union of several types", "a recursive or too large type"
)

// maxFields bounds what a schema grows to once each use of a name is spelt out.
const maxFields = 1 << 18

type schemaParser struct {
	named  map[string]*avro.SchemaNode
	fields int
}

func idOf(props map[string]any, key string) int {
	id, _ := props[key].(int64)
	return int(id)
}

// parse returns f with the type that n describes.
func (p *schemaParser) parse(n *avro.SchemaNode, f field.Field, depth int) field.Field {
	p.fields++
	if depth > field.MaxDepth || p.fields > maxFields {
		f.Type = endlessType
		return f
	}
	if defined := p.named[n.Type]; defined != nil {
		n = defined
	} else if n.Name != "" {
		p.named[n.Name], p.named[n.Namespace+"."+n.Name] = n, n
	}
	switch n.Type {
	case "union":
		return p.parseUnion(n, f, depth)
	case "record", "error":
		f.Type = field.Struct
		for i := range n.Fields {
			member := &n.Fields[i]
			f.Parts = append(f.Parts, p.parse(&member.Type, field.Field{Name: member.Name, ID: idOf(member.Props, "field-id")}, depth+1))
		}
	case "array":
		f.Type, f.Parts = field.List, []field.Field{p.parse(n.Items, field.Field{Name: "element", ID: idOf(n.Props, "element-id")}, depth+1)}
	case "map":
		f.Type, f.Parts = field.Map, []field.Field{{Name: "key", Type: schema.TypeString}, p.parse(n.Values, field.Field{Name: "value"}, depth+1)}
	default:
		setPrimitive(n, &f)
	}
	return f
}

func (p *schemaParser) parseUnion(n *avro.SchemaNode, f field.Field, depth int) field.Field {
	result, branches := f, 0
	result.Type = schema.TypeNull
	for i := range n.Branches {
		if n.Branches[i].Type != "null" {
			result, branches = p.parse(&n.Branches[i], f, depth), branches+1
		}
	}
	result.Nullable = branches < len(n.Branches)
	if branches > 1 {
		result.Type, result.Parts = unionType, nil
	}
	return result
}

func setPrimitive(n *avro.SchemaNode, f *field.Field) {
	plain, known := plainTypes[n.Type]
	switch logical := n.LogicalType; {
	case !known:
		f.Type = schema.Type(n.Type)
	case logical == "decimal" && n.Precision > 0 && n.Precision <= field.MaxPrecision:
		f.Type, f.Precision, f.Scale = field.Decimal, n.Precision, n.Scale
	case logical == "uuid" && n.Type == "fixed":
		f.Type = field.UUID
	case logical == "date" && n.Type == "int":
		f.Type = schema.TypeDate32
	case n.Type == "long" && slices.Contains([]string{"timestamp-millis", "timestamp-micros", "timestamp-nanos"}, strings.TrimPrefix(logical, "local-")):
		f.Type = schema.TypeTimestamp64
	case logical == "time-millis" && n.Type == "int", logical == "time-micros" && n.Type == "long":
		f.Type = field.Time
	default:
		f.Type = plain
	}
}
