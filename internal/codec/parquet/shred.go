package parquet

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// shredder takes the values of a field apart into those of its leaves.
type shredder struct {
	*field.Field
	first, end int // its leaves
	rep        int // of a List or Map: the repetition level at which it goes on
	parts      []*shredder
	encode     encoder // of a leaf
	physical   parquet.Kind
}

type encoder func(row.Value) (parquet.Value, error)

// orderedGroup is a group whose members keep their order; the library's sorts them by name.
type orderedGroup struct {
	parquet.Group
	members []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return slices.Clone(g.members) }

// unsized keeps the library from writing the length of a number, for which Hive 2 refuses the column.
type unsized struct{ parquet.Type }

func (unsized) Length() int { return 0 }

// addStruct appends the shredders of members to parts, and returns their group. repeats tells which get dictionaries.
func (w *Writer) addStruct(members []field.Field, parts *[]*shredder, rep int, repeats func(member int) bool) parquet.Node {
	group := orderedGroup{Group: parquet.Group{}}
	for i := range members {
		part, n := w.add(&members[i], rep, repeats(i))
		*parts, group.Group[part.Name] = append(*parts, part), n
		group.members = append(group.members, parquet.Group{part.Name: n}.Fields()[0])
	}
	return group
}

// add makes the leaves of a field that lies in rep lists.
func (w *Writer) add(f *field.Field, rep int, repeats bool) (*shredder, parquet.Node) {
	s := &shredder{Field: f, first: w.leaves, rep: rep + 1}
	var n parquet.Node
	switch f.Type {
	case field.Struct:
		n = w.addStruct(f.Parts, &s.parts, rep, func(int) bool { return repeats })
	case field.List:
		item, element := w.add(f.Item(), rep+1, repeats)
		s.parts, n = []*shredder{item}, parquet.List(element)
	case field.Map:
		pair, group := w.add(f.Item(), rep+1, repeats)
		s.parts, n = []*shredder{pair}, parquet.Map(group.Fields()[0], group.Fields()[1])
	default:
		n, s.encode = w.options.primitive(f)
		kind := n.Type().Kind()
		s.physical = kind
		if kind != parquet.FixedLenByteArray {
			n = parquet.Leaf(unsized{n.Type()})
		}
		if repeats && (kind == parquet.ByteArray || kind == parquet.Int32 || kind == parquet.Int64) {
			n = parquet.Encoded(n, &parquet.RLEDictionary)
		} else {
			n = parquet.Encoded(n, &parquet.Plain)
		}
		w.leaves++
	}
	s.end = w.leaves
	if f.Nullable {
		n = parquet.Optional(n)
	}
	return s, parquet.FieldID(n, f.ID)
}

// shredAll adds the values of a column.
func (g *groupWriter) shredAll(s *shredder, v *row.Vector) (err error) {
	if g.shredPlain(s, v) {
		return nil
	}
	for i := 0; i < v.Len() && err == nil; i++ {
		err = g.shred(s, v.Value(i), 0, 0)
	}
	return err
}

// shredPlain is shredAll for the types that a file has just as a vector does. Its loops make each of the
// library's values in place: passing them between functions takes twice as long.
func (g *groupWriter) shredPlain(s *shredder, v *row.Vector) bool {
	asIs := s.encode != nil && (s.Unit() <= epoch.Microsecond || s.Unit() == epoch.Day) && v.Kind == s.Kind()
	if !asIs || s.Subtype != "" && s.Subtype != field.Zoned || s.Type == field.Decimal || v.Kind == row.KindAny || v.Kind == row.KindNull {
		return false
	}
	out, def, leaf := row.Sized(g.leaves[s.first], v.Len()), int(simd.Bit(s.Nullable)), s.first
	switch s.physical {
	case parquet.Int32:
		for i, x := range v.Bits {
			out[i] = parquet.Int32Value(int32(x)).Level(0, def, leaf)
		}
	case parquet.Int64:
		for i, x := range v.Bits {
			out[i] = parquet.Int64Value(int64(x)).Level(0, def, leaf)
		}
	case parquet.Double:
		for i, x := range row.As[float64](v.Bits) {
			out[i] = parquet.DoubleValue(x).Level(0, def, leaf)
		}
	case parquet.Boolean:
		both := [2]parquet.Value{parquet.BooleanValue(false).Level(0, def, leaf), parquet.BooleanValue(true).Level(0, def, leaf)}
		for i, x := range v.Bits {
			out[i] = both[x&1]
		}
	case parquet.ByteArray:
		for i := range out {
			out[i] = parquet.ByteArrayValue(row.String(v.Str(i)).YSON()).Level(0, def, leaf)
		}
	default:
		return false
	}
	null := parquet.Value{}.Level(0, 0, leaf)
	for i, isNull := range v.Nulls {
		if isNull {
			out[i] = null
		}
	}
	g.leaves[leaf] = out
	return true
}

// shred adds a value whose parent is defined to level def, and which starts at repetition level rep.
func (g *groupWriter) shred(s *shredder, v row.Value, rep, def int) error {
	if s.Nullable && v.IsNull() {
		g.absent(s, rep, def)
		return nil
	}
	if v.IsNull() && s.ID != 0 { // Iceberg may require a part that the catalog does not
		return fmt.Errorf("%s cannot be null", s.Name)
	}
	if s.Nullable {
		def++
	}
	if s.encode != nil {
		value, err := s.encode(v)
		g.leaves[s.first] = append(g.leaves[s.first], value.Level(rep, def, s.first))
		return err
	}
	items, err := s.Split(v)
	if len(items) == 0 {
		g.absent(s, rep, def)
	}
	for i := 0; err == nil && i < len(items); i++ {
		if s.Type == field.Struct {
			err = g.shred(s.parts[i], items[i], rep, def)
		} else {
			err, rep = g.shred(s.parts[0], items[i], rep, def+1), s.rep
		}
	}
	return err
}

// absent gives each leaf of s an entry with no value.
func (g *groupWriter) absent(s *shredder, rep, def int) {
	for i := s.first; i < s.end; i++ {
		g.leaves[i] = append(g.leaves[i], parquet.Value{}.Level(rep, def, i))
	}
}

func encodeInt32(v row.Value) (parquet.Value, error) { return parquet.Int32Value(int32(v.Bits())), nil }
func encodeInt64(v row.Value) (parquet.Value, error) { return parquet.Int64Value(v.Int64()), nil }
func encodeBytes(v row.Value) (parquet.Value, error) { return parquet.ByteArrayValue(v.YSON()), nil }

// primitive returns the Parquet type of a leaf, and the encoder of its values.
func (o Options) primitive(f *field.Field) (parquet.Node, encoder) {
	switch unit := f.Unit(); {
	case f.Subtype != "":
		return subtype(f)
	case unit == epoch.Day:
		return parquet.Date(), encodeInt32
	case unit != 0 && o.Int96Timestamps:
		return parquet.Leaf(parquet.Int96Type), func(v row.Value) (parquet.Value, error) { return int96(v.Int64() * unit), nil }
	case unit != 0:
		return parquet.TimestampAdjusted(parquet.Microsecond, false),
			func(v row.Value) (parquet.Value, error) { return parquet.Int64Value(v.Int64() * unit), nil }
	}
	switch f.Type {
	case field.Decimal:
		return o.decimal(f)
	case schema.TypeInt8:
		return parquet.Int(8), encodeInt32
	case schema.TypeInt16:
		return parquet.Int(16), encodeInt32
	case schema.TypeInt32, schema.TypeNull:
		return parquet.Leaf(parquet.Int32Type), encodeInt32
	case schema.TypeInt64, schema.TypeInterval, schema.TypeInterval64:
		return parquet.Leaf(parquet.Int64Type), encodeInt64
	case schema.TypeUint8:
		return parquet.Uint(8), encodeInt32
	case schema.TypeUint16:
		return parquet.Uint(16), encodeInt32
	case schema.TypeUint32:
		return parquet.Uint(32), encodeInt32
	case schema.TypeUint64:
		return parquet.Uint(64), encodeInt64
	case schema.TypeFloat32:
		return parquet.Leaf(parquet.FloatType), func(v row.Value) (parquet.Value, error) { return parquet.FloatValue(float32(v.Double())), nil }
	case schema.TypeFloat64:
		return parquet.Leaf(parquet.DoubleType), func(v row.Value) (parquet.Value, error) { return parquet.DoubleValue(v.Double()), nil }
	case schema.TypeBoolean:
		return parquet.Leaf(parquet.BooleanType), func(v row.Value) (parquet.Value, error) { return parquet.BooleanValue(v.Boolean()), nil }
	case schema.TypeString:
		return parquet.String(), encodeBytes
	case schema.TypeJSON:
		return parquet.JSON(), encodeBytes
	case schema.TypeUUID:
		return parquet.UUID(), func(v row.Value) (parquet.Value, error) {
			return parquet.FixedLenByteArrayValue(field.SwapUUID(v).YSON()), nil
		}
	case schema.TypeAny:
		return parquet.String(), func(v row.Value) (parquet.Value, error) {
			text, err := field.YSONText(v)
			return parquet.ByteArrayValue(text.YSON()), err
		}
	}
	return parquet.Leaf(parquet.ByteArrayType), encodeBytes
}

// int96 returns a moment as the nanoseconds of its day, and then its Julian day.
func int96(micros int64) parquet.Value {
	day := epoch.FloorDiv(micros, epoch.Day)
	nanos := 1000 * (micros - day*epoch.Day)
	return parquet.Int96Value(deprecated.Int96{uint32(nanos), uint32(nanos >> 32), uint32(day + julianEpoch)})
}

func (o Options) decimal(f *field.Field) (parquet.Node, encoder) {
	fixed := o.FixedDecimals || f.Precision > 18
	physical := parquet.FixedLenByteArrayType(f.DecimalWidth())
	if !fixed && f.Precision <= 9 {
		physical = parquet.Int32Type
	} else if !fixed {
		physical = parquet.Int64Type
	}
	return parquet.Decimal(f.Scale, f.Precision, physical), func(v row.Value) (parquet.Value, error) {
		n := decimal.LoadNarrow(v.Bytes())
		if fixed || !decimal.FromInt64(n).Fits(f.Precision) { // as NaN does not, which is an error
			unscaled, err := f.DecimalBytes(v)
			return parquet.FixedLenByteArrayValue(unscaled), err
		}
		if f.Precision <= 9 {
			return parquet.Int32Value(int32(n)), nil
		}
		return parquet.Int64Value(n), nil
	}
}
