package chunk

import (
	"encoding/binary"
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
)

// encoder appends the fields of an index or a segment.
type encoder []byte

func (e *encoder) number(n int) { *e = binary.AppendUvarint(*e, uint64(n)) }

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) text(s string) {
	e.number(len(s))
	*e = append(*e, s...)
}

func (e *encoder) values(values ...row.Value) {
	e.number(len(values))
	for _, v := range values {
		e.number(int(v.Kind()))
		if v.Kind().Fixed() {
			*e = binary.AppendUvarint(*e, v.Bits())
		} else if !v.IsNull() {
			e.text(v.Bytes())
		}
	}
}

// align pads to a multiple of size, which is at most 8.
func (e *encoder) align(size int) { *e = append(*e, make([]byte, padding(len(*e), size))...) }

func padding(offset, size int) int { return -offset & (size - 1) }

// decoder reads what an encoder wrote, lending out parts of data. Past a fault it gives zeros.
type decoder struct {
	data []byte
	at   int
	bad  bool
}

func (d *decoder) err() error {
	if d.bad {
		return errs.Generic("A table chunk is malformed at offset %d of its index or of a segment", d.at)
	}
	return nil
}

func errMalformed() error {
	return errs.Generic("A table chunk is malformed: a segment disagrees with its index")
}

func (d *decoder) require(sound bool) { d.bad = d.bad || !sound }

func (d *decoder) bits() uint64 {
	if !d.bad && d.at < len(d.data) && d.data[d.at] < 0x80 {
		d.at++
		return uint64(d.data[d.at-1])
	}
	n, size := binary.Uvarint(d.data[d.at:])
	d.bad = d.bad || size <= 0
	if d.bad {
		return 0
	}
	d.at += size
	return n
}

func (d *decoder) number() int { return int(d.bits()) }

func (d *decoder) flag() bool { return d.bits() != 0 }

// count reads the length of a list whose items take a byte or more.
func (d *decoder) count() int {
	n := d.number()
	d.bad = d.bad || n < 0 || n > len(d.data)-d.at
	if d.bad {
		return 0
	}
	return n
}

func (d *decoder) take(n int) []byte {
	d.bad = d.bad || n < 0 || n > len(d.data)-d.at
	if d.bad {
		return nil
	}
	d.at += n
	return d.data[d.at-n : d.at : d.at]
}

func (d *decoder) text() string { return asString(d.take(d.count())) }

func (d *decoder) value() row.Value {
	switch kind := row.Kind(d.bits()); {
	case kind.Fixed():
		return row.FromBits(kind, d.bits())
	case kind == row.KindString || kind == row.KindAny:
		return row.FromBytes(kind, d.text())
	}
	return row.Value{}
}

func (d *decoder) values(buf []row.Value) []row.Value {
	values := row.Sized(buf, d.count())
	for i := range values {
		values[i] = d.value()
	}
	return values
}

// asString views bytes that do not change while the string is in use.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

type word interface {
	uint8 | uint16 | uint32 | uint64
}

// view returns aligned bytes as a slice of T.
func view[T word | bool](b []byte) []T {
	var item T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(item)))
}

// aligned returns b, or a copy of it, at an address that suits every word.
func aligned(b []byte) []byte {
	if uintptr(unsafe.Pointer(unsafe.SliceData(b)))%8 == 0 {
		return b
	}
	// An allocation whose size is a multiple of 8 is aligned to 8.
	return append(make([]byte, 0, len(b)+padding(len(b), 8)), b...)
}
