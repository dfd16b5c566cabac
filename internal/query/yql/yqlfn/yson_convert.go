package yqlfn

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

type reader func(node row.Value) (row.Value, error)

// reader returns the conversion of a node to a type. It gives null for a node that does not fit, if it does not fail.
func (c *Call) reader(t yqlval.Type) reader {
	t = yqlval.Bare(t)
	parts, names := yqlval.PartsOf(t)
	readers := make([]reader, len(parts))
	for i, part := range parts {
		readers[i] = c.reader(part)
	}
	if dict, isDict := t.(schema.Dict); isDict && !yqlval.IsText(dict.Key) {
		c.Unsupported(c.Name + " to " + yqlval.NameOf(t))
	}
	switch t.(type) {
	case schema.List, schema.Dict, schema.Struct:
		return func(node row.Value) (row.Value, error) { return c.readParts(node, t, parts, names, readers) }
	}
	if !yqlval.IsNumber(t) && !yqlval.IsText(t) && t != yqlval.Bool && t != yqlval.YSON {
		c.Unsupported(c.Name + " to " + yqlval.NameOf(t))
	}
	return func(node row.Value) (row.Value, error) {
		if v, fits := readScalar(node, t); fits {
			return v, nil
		}
		return c.mismatch(node, yqlval.NameOf(t))
	}
}

func readScalar(node row.Value, t yqlval.Type) (_ row.Value, fits bool) {
	if t == yqlval.YSON {
		return node, true
	}
	node = fn.Bare(node)
	isInteger := node.Kind() == row.KindInt64 || node.Kind() == row.KindUint64
	switch {
	case yqlval.IsInteger(t) && isInteger:
		return yqlval.FitInteger(node, t)
	case t == yqlval.Double:
		return row.Double(yqlval.ToDouble(node)), isInteger || node.Kind() == row.KindDouble
	case t == yqlval.Float:
		return row.Double(float64(float32(yqlval.ToDouble(node)))), isInteger || node.Kind() == row.KindDouble
	}
	return node, node.Kind() == yqlval.Carrier(t).Kind()
}

// readParts converts a node to a list, a dict or a struct.
func (c *Call) readParts(node row.Value, t yqlval.Type, parts []yqlval.Type, names []string, readers []reader) (row.Value, error) {
	cells, fits := sqlval.Members(node)
	_, isList := t.(schema.List)
	if isList {
		var items []row.Value
		items, fits = row.AppendItems(nil, node)
		cells = make(row.Row, len(items))
		for i, item := range items {
			cells[i].Value = item
		}
	}
	if !fits {
		return c.mismatch(node, yqlval.NameOf(t))
	}
	if names != nil {
		return c.readStruct(cells, parts, names, readers)
	}
	var items []row.Value
	last := len(parts) - 1
	for _, cell := range cells {
		item, err := readers[last](orEntity(cell.Value))
		if err == nil && item.IsNull() && !yqlval.MayBeNull(parts[last]) {
			continue
		}
		if err == nil && !isList {
			item, err = yqlval.Pack([]row.Value{row.String(cell.Name), item})
		}
		if err != nil {
			return item, err
		}
		items = append(items, item)
	}
	return yqlval.Pack(items)
}

func (c *Call) readStruct(cells row.Row, parts []yqlval.Type, names []string, readers []reader) (_ row.Value, err error) {
	members := make([]row.Value, len(parts))
	for i, name := range names {
		given, _ := cells.Get(name)
		if members[i], err = readers[i](orEntity(given)); err != nil {
			return row.Value{}, err
		}
		if members[i].IsNull() && !yqlval.MayBeNull(parts[i]) {
			return c.mismatch(row.String(name), "a struct with no such member")
		}
	}
	return yqlval.Pack(members)
}

// from makes a node of a value, as a format shows a column of its type.
func from(c *Call) value {
	t := c.Args[0].Type
	c.checkPlain(t)
	column := typecheck.CompileColumn(schema.Column{Name: "value", ComplexType: t})
	options := typecheck.Options{ComplexTypeMode: typecheck.Named, StringKeyedDictMode: typecheck.Named}
	return yqlval.ApplyToNulls(c.Name, yqlval.YSON, func(args []row.Value) (row.Value, error) {
		node, err := column.Present(args[0], options)
		return orEntity(node), err
	}, c.Args[0])
}

// checkPlain refuses a type that YSON has no plain form for.
func (c *Call) checkPlain(t yqlval.Type) {
	t = yqlval.Bare(t)
	parts, _ := yqlval.PartsOf(t)
	dict, isDict := t.(schema.Dict)
	_, nested := t.(schema.Optional)
	scalar := yqlval.IsNumber(t) || yqlval.IsText(t) || t == yqlval.Bool || t == yqlval.YSON || schema.Nullable(t)
	if nested || isDict && dict.Key != yqlval.String || parts == nil && !scalar {
		c.Unsupported(c.Name + " of " + yqlval.NameOf(t))
	}
	for _, part := range parts {
		c.checkPlain(part)
	}
}
