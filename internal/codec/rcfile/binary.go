package rcfile

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// emptyString is the cell of one, since an empty cell is null. It is not UTF-8.
const emptyString = "\xbf"

// maxItems bounds those of all the lists and maps in a cell, where a null takes only a bit.
const maxItems = 4 << 20

// binaryCell reads the encoding of Hive's LazyBinary.
type binaryCell struct {
	cursor
	calendar string
	items    int64 // so far
	err      error // the first that says more than failed does
}

func (l *Layout) parseBinary(f *field.Field, cell string) (row.Value, error) {
	switch {
	case cell == "":
		return row.Value{}, nil
	case cell == emptyString && f.Type == schema.TypeString:
		return row.String(""), nil
	}
	c := binaryCell{cursor: cursor{data: cell}, calendar: l.calendar}
	v := c.whole(f)
	if c.err == nil && (c.failed || c.data != "") {
		return v, fmt.Errorf("%.64q is not a binary value of type %v; if the cells are text, set the table property %s to %s",
			cell, f, serdeProperty, textSerde)
	}
	return v, c.err
}

func (c *binaryCell) fail(err error) {
	if !c.failed {
		c.err, c.failed = err, true
	}
}

// whole reads a value that, unless its type gives it a length, takes all that is left.
func (c *binaryCell) whole(f *field.Field) row.Value {
	switch f.Type {
	case schema.TypeString, schema.TypeBytes:
		s := c.take(int64(len(c.data)))
		if f.Type == schema.TypeString && !utf8.ValidString(s) {
			c.fail(fmt.Errorf("%.64q is not UTF-8", s))
		}
		return row.String(s)
	case field.List, field.Map:
		return c.collection(f)
	case field.Struct:
		return c.structure(f)
	case field.Decimal:
		return c.decimal(f)
	case schema.TypeBoolean:
		b := c.byte()
		c.failed = c.failed || b > 1
		return row.Boolean(b == 1)
	case schema.TypeFloat32:
		return row.Double(float64(math.Float32frombits(uint32(c.bigEndian(4)))))
	case schema.TypeFloat64:
		return row.Double(math.Float64frombits(c.bigEndian(8)))
	}
	return row.Int64(c.integer(f))
}

func (c *binaryCell) integer(f *field.Field) int64 {
	switch f.Type {
	case schema.TypeInt8:
		return int64(int8(c.byte()))
	case schema.TypeInt16:
		return int64(int16(c.bigEndian(2)))
	case schema.TypeInt32:
		return c.varint32()
	case schema.TypeDate32:
		return c.rebase(c.varint32(), epoch.Day)
	case schema.TypeTimestamp64:
		return c.rebase(c.timestamp(), epoch.Microsecond)
	}
	return c.varint()
}

func (c *binaryCell) varint32() int64 {
	n := c.varint()
	c.failed = c.failed || n != int64(int32(n))
	return n
}

// part reads a value within another, where it starts with its length unless its type gives one.
func (c *binaryCell) part(f *field.Field) row.Value {
	var own string
	switch {
	case f.Composite():
		own = c.take(c.int32())
	case f.Type == schema.TypeString || f.Type == schema.TypeBytes:
		own = c.text()
	default:
		return c.whole(f)
	}
	rest := c.data
	c.data = own
	v := c.whole(f)
	c.failed = c.failed || c.data != ""
	c.data = rest
	return v
}

// collection has a count, a bit for each item or each key and value that is not null, and then those.
func (c *binaryCell) collection(f *field.Field) row.Value {
	count, parts := c.varint32(), int64(len(f.Parts))
	present := c.take((count*parts + 7) / 8)
	c.items += count
	if c.items > maxItems {
		c.fail(fmt.Errorf("a value has over %d items", maxItems))
	}
	c.failed = c.failed || count < 0
	var items []row.Value
	for i := int64(0); i < count && !c.failed; i++ {
		var pair [2]row.Value
		for j := range parts {
			if bit := i*parts + j; present[bit/8]>>(bit%8)&1 != 0 {
				pair[j] = c.part(&f.Parts[j])
			}
		}
		if f.Type == field.List {
			items = append(items, pair[0])
			continue
		}
		if pair[0].IsNull() {
			c.fail(errors.New("a map has a null key"))
		}
		items = append(items, field.Join(pair[:]...))
	}
	return field.Join(items...)
}

// structure has a byte before each eight members, with a bit for each that is not null. Members that the
// table has gained since are null.
func (c *binaryCell) structure(f *field.Field) row.Value {
	members := make([]row.Value, len(f.Parts))
	c.items += int64(len(members))
	var present byte
	for i := range members {
		if i%8 == 0 && c.data != "" {
			present = c.byte()
		}
		if present&1 != 0 {
			members[i] = c.part(&f.Parts[i])
		}
		present >>= 1
	}
	if c.items > maxItems {
		c.fail(fmt.Errorf("a value has over %d items", maxItems))
	}
	return field.Join(members...)
}

// decimal has its own scale, and its digits in two's complement.
func (c *binaryCell) decimal(f *field.Field) row.Value {
	const mostBytes = 32
	scale, digits := c.varint32(), c.text()
	if digits == "" || len(digits) > mostBytes {
		c.failed = true
		return row.Value{}
	}
	n := new(big.Int).SetBytes([]byte(digits))
	if digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	v, err := f.ParseDecimal(fmt.Sprintf("%ve%d", n, -scale))
	if err != nil {
		c.fail(err)
	}
	return v
}

// timestamp has 31 bits of seconds after a flag. If that is set, the nine digits of the fraction follow
// in reverse. If those are complemented, the higher bits of the seconds follow them.
func (c *binaryCell) timestamp() (micros int64) {
	const mostSeconds = 4_600_000_000_000 // of a timestamp64
	first := c.int32()
	seconds, reversed := first&math.MaxInt32, int64(0)
	if first < 0 {
		reversed = c.varint32()
	}
	if reversed < 0 {
		reversed = ^reversed
		seconds |= c.varint32() << 31
	}
	var nanos int64
	for range 9 {
		nanos, reversed = nanos*10+reversed%10, reversed/10
	}
	c.failed = c.failed || reversed != 0 || seconds < -mostSeconds || seconds > mostSeconds
	return seconds*epoch.Second + nanos/1000
}

// The values of the property miniyt.calendar.
const (
	hybridCalendar    = "hybrid"
	gregorianCalendar = "gregorian"
)

// rebase refuses a day that Hive's versions count differently, unless the table says how.
func (c *binaryCell) rebase(n, unit int64) int64 {
	rebased, _ := field.Hybrid.Rebase(n, unit)
	if rebased == n || c.calendar == gregorianCalendar {
		return n
	}
	if c.calendar == "" {
		c.fail(fmt.Errorf("the file does not say how it counts days before 1582; set the table property %s to %s if Spark or "+
			"Hive before 3.1 wrote it, and else to %s", calendarProperty, hybridCalendar, gregorianCalendar))
	}
	return rebased
}
