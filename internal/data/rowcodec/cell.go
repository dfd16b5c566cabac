package rowcodec

import (
	"database/sql/driver"
	"encoding"
	"reflect"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// form is what a Go type means to a column.
type form uint8

const (
	formPlain    form = iota
	formPointer       // null, or its inner value
	formNullable      // sql.NullString and the like: null, or the inner value of its first field
	formAny
	formTime     // time.Time, or a struct that only embeds one
	formCount    // schema.Date and its kin, which count units since 1970
	formDuration // time.Duration or yson.Duration
)

// cell is a Go type compiled as the value of a column.
type cell struct {
	typ   reflect.Type
	form  form
	inner *cell
	plain *plan
	unit  int64 // of a formCount, in microseconds

	readsText bool // it is an encoding.TextUnmarshaler
	scans     bool // it is a sql.Scanner
	number    bool // it is written as text, but has a method Cmp
	watched   bool // some values would lose a part, so each is checked
	counts    bool // it has counts of time inside it
}

// sqlScanner is sql.Scanner, whose package a program may otherwise do without.
type sqlScanner interface{ Scan(src any) error }

var timeType, durationType = reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration]()

var compiledCells sync.Map // reflect.Type to *cell

func cellOf(t reflect.Type) *cell {
	if c, ok := compiledCells.Load(t); ok {
		return c.(*cell)
	}
	c := &cell{typ: t, plain: cellPlan(t), readsText: has[encoding.TextUnmarshaler](t), scans: has[sqlScanner](t)}
	switch {
	case c.plain.shape == shapePointer:
		c.form, c.inner = formPointer, cellOf(t.Elem())
	case c.plain.shape == shapeEmptyInterface:
		c.form = formAny
	case isNullable(t):
		c.form, c.inner = formNullable, cellOf(t.Field(0).Type)
	case t == timeType, wrapsTime(t):
		c.form = formTime
	case t == durationType, t == reflect.TypeFor[yson.Duration]():
		c.form = formDuration
	case t == reflect.TypeFor[schema.Date]():
		c.form, c.unit = formCount, epoch.Day
	case t == reflect.TypeFor[schema.Datetime]():
		c.form, c.unit = formCount, epoch.Second
	case t == reflect.TypeFor[schema.Timestamp]():
		c.form, c.unit = formCount, epoch.Microsecond
	default:
		_, compares := reflect.PointerTo(t).MethodByName("Cmp")
		c.number = compares && (has[encoding.TextMarshaler](t) || t.Kind() == reflect.String)
		c.watched = needsWatching(t, nil)
		c.counts = holdsCounts(t, nil) && !isCustom(t)
	}
	compiledCells.Store(t, c)
	return c
}

// has reports whether t or *t has the methods of I.
func has[I any](t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[I]()) }

// isNullable reports whether t is a value beside a flag Valid, as database/sql spells an optional.
func isNullable(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.NumField() != 2 || !has[driver.Valuer](t) || writesYSON(t) {
		return false
	}
	value, flag := t.Field(0), t.Field(1)
	// A pointer could lead back to t.
	return value.IsExported() && value.Type.Kind() != reflect.Pointer && flag.Name == "Valid" && flag.Type.Kind() == reflect.Bool
}

// value returns the cell that is left once pointers and nullables are taken off.
func (c *cell) value() *cell {
	for c.inner != nil {
		c = c.inner
	}
	return c
}

// encode returns v as a column stores it.
func (c *cell) encode(v reflect.Value, to *column) (row.Value, error) {
	switch {
	case c.form == formPointer && v.IsNil(), c.form == formAny && v.IsNil():
		return row.Value{}, nil
	case c.form == formPointer:
		return c.inner.encode(v.Elem(), to)
	case c.form == formAny:
		return encodeAny(v.Interface(), to)
	case c.form == formNullable:
		return c.encodeNullable(v, to)
	case c.form == formTime && to.isMoment():
		t, _ := reflect.TypeAssert[time.Time](timeIn(v))
		return momentValue(t, to)
	case c.form == formCount && to.isMoment():
		return countValue(v.Uint(), c.unit, to)
	case c.form == formDuration && to.unit() != 0:
		return durationValue(time.Duration(v.Int()), to)
	case c.watched:
		if err := checkValue(v, 0); err != nil {
			return row.Value{}, err
		}
	}
	if c.counts {
		if err := checkCounts(c.typ, to.typ); err != nil {
			return row.Value{}, err
		}
	}
	value, err := c.plain.get(v)
	if err != nil || !to.isDecimal() || c.isRaw() {
		return value, err
	}
	return storedDecimal(value, to)
}

// isRaw reports whether the type holds a value in its stored form, whatever the column.
func (c *cell) isRaw() bool {
	return c.plain.shape == shapeBytes || c.plain.shape == shapeValue || c.plain.shape == shapeRaw
}

// encodeAny is [cell.encode] for a value whose type was not known, and so not checked.
func encodeAny(v any, to *column) (row.Value, error) {
	switch v := v.(type) {
	case nil, row.Value, int, int64, uint64, float64, bool:
		if !to.isDecimal() {
			return ToValue(v)
		}
	case string:
		// An untyped target is given a decimal as it is stored, and so may bring it back.
		if !to.isDecimal() || looksStored(v) {
			return row.String(v), nil
		}
	}
	value := reflect.ValueOf(v)
	if err := checkValue(value, 0); err != nil || v == nil {
		return row.Value{}, err
	}
	return cellOf(value.Type()).encode(value, to)
}

// encodeNullable writes the whole struct to a column that was made for that: text that cannot be null,
// or a map.
func (c *cell) encodeNullable(v reflect.Value, to *column) (row.Value, error) {
	valid, asText := v.Field(1).Bool(), has[encoding.TextMarshaler](c.typ)
	switch {
	case asText && to.isText() && to.required:
		return c.plain.get(v)
	case !valid:
		return row.Value{}, nil
	}
	value, err := c.inner.encode(v.Field(0), to)
	if err != nil || asText || to.simple != schema.TypeAny {
		return value, err
	}
	return c.plain.get(v)
}

// decode stores a value of a column in dst, which is zero.
func (c *cell) decode(dst reflect.Value, v row.Value, from *column) (err error) {
	if from.find != nil && c.dependsOnType(v) {
		if from, err = from.known(); err != nil {
			return err
		}
	}
	switch {
	case v.IsNull() || c.isRaw() || v == row.Any("#"):
	case c.form == formPointer:
		dst.Set(reflect.New(c.inner.typ))
		return c.inner.decode(dst.Elem(), v, from)
	case c.form == formNullable:
		return c.decodeNullable(dst, v, from)
	case c.form == formAny && !from.sql:
	case v.Kind() == row.KindAny && c.takesParts(from):
		return c.decodeParts(dst, v, from)
	case from.isDecimal() && v.Kind() == row.KindString:
		return c.decodeDecimal(dst, decimalText(v, from))
	case from.unit() != 0 && isInteger(v):
		return c.decodeTemporal(dst, v, from)
	case c.form == formTime && isInteger(v):
		return errs.Generic("A plain integer has no unit, so it cannot go into a time.Time")
	case c.readsText && (isInteger(v) || v.Kind() == row.KindDouble) && c.plain.shape == shapeOther && !readsYSON(c.typ):
		return c.decodeNumber(dst, v)
	case c.counts:
		if err := checkCounts(c.typ, from.typ); err != nil {
			return err
		}
	}
	err = c.plain.set(dst, v)
	if err != nil && c.scans {
		return scanInto(dst, v)
	}
	return err
}

func isInteger(v row.Value) bool { return v.Kind() == row.KindInt64 || v.Kind() == row.KindUint64 }

// dependsOnType reports whether what the type makes of v could differ with the column's type.
func (c *cell) dependsOnType(v row.Value) bool {
	if c.inner != nil || c.isRaw() || c.form == formAny {
		return false
	}
	if c.counts {
		return true
	}
	if v.Kind() == row.KindString {
		return looksStored(v.Bytes())
	}
	return isInteger(v) && (c.form != formPlain || c.plain.shape == shapeString || c.readsText)
}

func (c *cell) decodeNullable(dst reflect.Value, v row.Value, from *column) error {
	if v.Kind() == row.KindAny {
		var whole struct{ Valid *bool }
		if yson.Unmarshal(v.YSON(), &whole) == nil && whole.Valid != nil {
			return c.plain.set(dst, v)
		}
	}
	err := c.inner.decode(dst.Field(0), v, from)
	if err == nil {
		dst.Field(1).SetBool(true)
		return nil
	}
	dst.SetZero()
	if null, nullErr := c.plain.get(dst); nullErr == nil && null == v {
		return nil // the text that the type has for null
	}
	if c.scans && !from.isDecimal() && from.unit() == 0 {
		return scanInto(dst, v)
	}
	return err
}

// scanInto gives a value to the sql.Scanner at dst.
func scanInto(dst reflect.Value, v row.Value) error {
	node, err := ToAny(v)
	if err != nil {
		return err
	}
	dst.SetZero()
	return dst.Addr().Interface().(sqlScanner).Scan(node)
}
