package rpcwire

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// valueType is the physical type of a value on the wire.
type valueType uint8

const (
	typeMin       valueType = 0x00
	typeNull      valueType = 0x02
	typeInt64     valueType = 0x03
	typeUint64    valueType = 0x04
	typeDouble    valueType = 0x05
	typeBoolean   valueType = 0x06
	typeString    valueType = 0x10
	typeAny       valueType = 0x11
	typeComposite valueType = 0x12
	typeMax       valueType = 0xef
)

var typeOfKind = [...]valueType{
	row.KindNull: typeNull, row.KindInt64: typeInt64, row.KindUint64: typeUint64, row.KindDouble: typeDouble,
	row.KindBoolean: typeBoolean, row.KindString: typeString, row.KindAny: typeAny,
}

func (t valueType) hasBytes() bool { return typeString <= t && t <= typeComposite }

func typeOfColumn(c schema.Column) valueType {
	column := typecheck.CompileColumn(c)
	if column.Composite {
		return typeComposite
	}
	return typeOfKind[column.Kind]
}

// TableSchema returns a schema as a message. Nil stands for one that takes every row.
func TableSchema(s *schema.Schema) *pb.TableSchema {
	if s == nil {
		return &pb.TableSchema{Strict: new(false)}
	}
	m := &pb.TableSchema{Strict: new(s.IsStrict()), UniqueKeys: new(s.UniqueKeys)}
	for _, c := range s.Columns {
		m.Columns = append(m.Columns, columnSchema(c.Normalize()))
	}
	return m
}

func columnSchema(c schema.Column) *pb.TableSchema_Column {
	var spelt struct {
		Type yson.RawValue `yson:"type_v3"`
	}
	node, _ := c.MarshalYSON() // a valid column has a YSON form
	_ = yson.Unmarshal(node, &spelt)
	m := &pb.TableSchema_Column{
		Name:              &c.Name,
		Type:              new(int32(min(typeOfColumn(c), typeAny))),
		TypeV3:            spelt.Type,
		Required:          &c.Required,
		Lock:              unlessZero(c.Lock),
		Expression:        unlessZero(c.Expression),
		Aggregate:         unlessZero(string(c.Aggregate)),
		Group:             unlessZero(c.Group),
		MaxInlineHunkSize: unlessZero(c.MaxInlineHunkSize),
		Materialized:      c.Materialized,
		StableName:        unlessZero(c.StableName),
	}
	switch c.SortOrder {
	case schema.SortAscending:
		m.SortOrder = new(int32(0))
	case schema.SortDescending:
		m.SortOrder = new(int32(1))
	}
	return m
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
