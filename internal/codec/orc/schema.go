package orc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/yt/schema"
)

// The fields of a type, and of one of its attributes.
const (
	typeKind       = 1
	typeParts      = 2
	typeNames      = 3
	typePrecision  = 5
	typeScale      = 6
	typeAttributes = 7

	attributeKey   = 1
	attributeValue = 2
)

// kind is a type of ORC.
type kind uint64

const (
	kindBoolean kind = iota
	kindByte
	kindShort
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindTimestamp // a wall-clock time, stored as the moment that it is in the writer's zone
	kindList
	kindMap
	kindStruct
	kindUnion
	kindDecimal
	kindDate
	kindVarchar
	kindChar
	kindInstant
)

var fieldTypes = []schema.Type{
	kindBoolean: schema.TypeBoolean, kindByte: schema.TypeInt8, kindShort: schema.TypeInt16,
	kindInt: schema.TypeInt32, kindLong: schema.TypeInt64, kindFloat: schema.TypeFloat32, kindDouble: schema.TypeFloat64,
	kindString: schema.TypeString, kindVarchar: schema.TypeString, kindChar: schema.TypeString, kindBinary: schema.TypeBytes,
	kindDate: schema.TypeDate32, kindTimestamp: schema.TypeTimestamp64, kindInstant: schema.TypeTimestamp64,
	kindDecimal: field.Decimal, kindList: field.List, kindMap: field.Map, kindStruct: field.Struct, kindUnion: schema.TypeAny,
}

// node is a type of the schema, which ORC calls a column whatever its depth.
type node struct {
	field.Field // without its Parts
	kind        kind
	column      int // its place in preorder
	parts       []*node
	unread      string // names a type that is refused when it is read
}

// describe returns the field with its parts.
func (n *node) describe() field.Field {
	f := n.Field
	for _, part := range n.parts {
		if n.Composite() {
			f.Parts = append(f.Parts, part.describe())
		}
	}
	return f
}

// appendTree adds the node and all below it.
func (n *node) appendTree(nodes []*node) []*node {
	nodes = append(nodes, n)
	for _, part := range n.parts {
		nodes = part.appendTree(nodes)
	}
	return nodes
}

var acidColumns = []string{"operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"}

// parseSchema returns the members of the root.
func parseSchema(types [][]byte) ([]*node, error) {
	p := &schemaParser{types: types}
	root, err := p.node(0)
	switch {
	case err != nil:
		return nil, err
	case root.kind != kindStruct:
		return nil, errors.New("the rows of the ORC file are not structs, so it has no columns")
	case slices.EqualFunc(root.parts, acidColumns, func(n *node, name string) bool { return n.Name == name }):
		return nil, errors.New("it is a file of a transactional (ACID) Hive table, which cannot be read")
	}
	return root.parts, nil
}

type schemaParser struct {
	parser
	types [][]byte
	taken int
}

// node parses the next type, and those below it.
func (p *schemaParser) node(depth int) (*node, error) {
	if depth > field.MaxDepth {
		return nil, fmt.Errorf("the ORC schema is nested more than %d deep", field.MaxDepth)
	}
	if p.taken == len(p.types) {
		return nil, damaged("its schema lacks a type")
	}
	n := &node{Field: field.Field{Nullable: true}, column: p.taken}
	p.taken++
	parts, names, attributes := p.readType(n)
	if p.failed {
		return nil, damaged("its schema is malformed")
	}
	for _, number := range parts {
		if number != uint64(p.taken) {
			return nil, damaged("its schema is not a tree")
		}
		part, err := p.node(depth + 1)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, part)
	}
	if err := n.setType(attributes); err != nil {
		return nil, err
	}
	return n, n.nameParts(names)
}

// The attributes that Iceberg and Spark give a type.
const (
	icebergID     = "iceberg.id"
	icebergLong   = "iceberg.long-type"
	icebergBinary = "iceberg.binary-type"
	icebergStruct = "iceberg.struct-type"
	sparkType     = "spark.sql.catalyst.type"
)

func (p *schemaParser) readType(n *node) (parts []uint64, names []string, attributes map[string]string) {
	attributes = map[string]string{}
	for number, v := range p.fields(p.types[n.column]) {
		switch number {
		case typeKind:
			n.kind = kind(v.number)
		case typeParts:
			parts = p.appendNumbers(parts, v, maxTypes)
		case typeNames:
			names = append(names, string(v.bytes))
			p.failed = len(names) > maxTypes
		case typePrecision:
			n.Precision = int(min(v.number, decimal.MaxDigits+1))
		case typeScale:
			n.Scale = int(min(v.number, decimal.MaxDigits+1))
		case typeAttributes:
			key, _ := p.find(v.bytes, attributeKey)
			text, _ := p.find(v.bytes, attributeValue)
			switch name := string(key.bytes); name {
			case icebergID, icebergLong, icebergBinary, icebergStruct, sparkType:
				attributes[name] = string(text.bytes)
			}
		}
	}
	return parts, names, attributes
}

func (n *node) setType(attributes map[string]string) error {
	n.ID, _ = strconv.Atoi(attributes[icebergID])
	if n.kind >= kind(len(fieldTypes)) {
		n.Type, n.unread = schema.TypeAny, fmt.Sprint("number ", n.kind)
		return nil
	}
	n.Type = fieldTypes[n.kind]
	if n.kind != kindDecimal {
		n.Precision, n.Scale = 0, 0
	}
	switch spark := attributes[sparkType]; {
	case n.kind == kindUnion:
		n.unread = "UNION"
	case n.kind == kindStruct && attributes[icebergStruct] == "VARIANT":
		n.unread = "VARIANT"
	case n.kind == kindDecimal && n.Precision == 0: // Hive 0.12 and older; Java's reader takes them so
		n.Precision, n.Scale = decimal.MaxDigits, 10
	case n.kind == kindDecimal && (n.Precision > decimal.MaxDigits || n.Scale > n.Precision):
		return damaged("a decimal has precision %d and scale %d", n.Precision, n.Scale)
	case n.kind == kindBinary && attributes[icebergBinary] == "UUID":
		n.Type = field.UUID
	case n.kind == kindLong && attributes[icebergLong] == "TIME":
		n.Type = field.Time
	case n.kind == kindLong && spark == "timestamp_ntz":
		n.Type = schema.TypeTimestamp64
	}
	return nil
}

func (n *node) nameParts(names []string) error {
	switch {
	case n.kind == kindList:
		names = []string{"element"}
	case n.kind == kindMap:
		names = []string{"key", "value"}
	case n.kind == kindStruct:
	case n.unread != "":
		return nil
	default:
		names = nil
	}
	if len(names) != len(n.parts) {
		return damaged("a type has %d parts in place of %d", len(n.parts), len(names))
	}
	seen := make(map[string]bool, len(names))
	for i, name := range names {
		if seen[name] {
			return fmt.Errorf("the ORC file has two fields named %.64q", name)
		}
		n.parts[i].Name, seen[name] = name, true
	}
	if n.kind == kindMap {
		n.parts[0].Nullable = false
	}
	return nil
}
