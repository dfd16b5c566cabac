package chunk

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store/disk"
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

// decoder reads what an encoder wrote, lending out parts of its data. Past a fault it gives zeros.
type decoder struct {
	disk.Fields
	size int
}

var errUnsound = errors.New("its fields disagree")

func newDecoder(data []byte) decoder { return decoder{*disk.NewFields(data), len(data)} }

func (d *decoder) offset() int { return d.size - d.Len() }

func (d *decoder) bad() bool { return d.Err() != nil }

func (d *decoder) err() error {
	if d.bad() {
		return errs.Generic("A table chunk is malformed in its index or in a segment: %w", d.Err())
	}
	return nil
}

func errMalformed() error {
	return errs.Generic("A table chunk is malformed: a segment disagrees with its index")
}

func (d *decoder) require(sound bool) {
	if !sound {
		d.Fail(errUnsound)
	}
}

func (d *decoder) number() int { return int(d.Uint()) }

func (d *decoder) flag() bool { return d.Uint() != 0 }

// count reads the length of a list whose items take a byte or more.
func (d *decoder) count() int {
	n := d.Uint()
	d.require(n <= uint64(d.Len()))
	if d.bad() {
		return 0
	}
	return int(n)
}

func (d *decoder) take(n int) []byte { return d.Take(uint64(n)) }

func (d *decoder) text() string { return row.Freeze(d.Bytes()) }

func (d *decoder) value() row.Value {
	switch kind := row.Kind(d.Uint()); {
	case kind.Fixed():
		return row.FromBits(kind, d.Uint())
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

// aligned returns b, or a copy of it, at an address that suits every word.
func aligned(b []byte) []byte {
	if uintptr(unsafe.Pointer(unsafe.SliceData(b)))%8 == 0 {
		return b
	}
	// An allocation whose size is a multiple of 8 is aligned to 8.
	return append(make([]byte, 0, len(b)+padding(len(b), 8)), b...)
}
