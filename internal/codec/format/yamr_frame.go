package format

import (
	"io"
	"strconv"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
)

// yamrFrame lays out a key, a subkey and a value, whatever they hold. Fields are escaped before
// they reach it, and still escaped when they leave it.
type yamrFrame struct {
	HasSubkey bool `yson:"has_subkey"`
	Lenval    bool `yson:"lenval"`
	EnableEOM bool `yson:"enable_eom"`

	text                            *escaping
	fieldSeparator, recordSeparator char
}

func (f *yamrFrame) prepare(text *escaping, field, record char) error {
	if f.EnableEOM && !f.Lenval {
		return errs.Generic("EOM marker is not supported in YAMR text mode")
	}
	f.text, f.fieldSeparator, f.recordSeparator = text, field, record
	return nil
}

// yamrFields is a key, a subkey and a value.
type yamrFields[S string | []byte] [3]S

const (
	yamrKey = iota
	yamrSubkey
	yamrValue
)

type yamrEncoder struct {
	*yamrFrame
	// split appends the fields of a row to empty ones.
	split  func(*yamrFields[[]byte], row.Row) error
	fields yamrFields[[]byte]
	rows   uint64
}

func (e *yamrEncoder) Encode(dst []byte, record *row.Record, _ int) ([]byte, error) {
	if record.Type != row.RecordRow {
		return e.control(dst, record)
	}
	for i := range e.fields {
		e.fields[i] = e.fields[i][:0]
	}
	if err := e.split(&e.fields, record.Row); err != nil {
		return dst, err
	}
	e.rows++
	for i, field := range e.fields {
		switch {
		case i == yamrSubkey && !e.HasSubkey:
		case e.Lenval:
			dst = appendString32(dst, field)
		case i == yamrValue:
			dst = append(append(dst, field...), byte(e.recordSeparator))
		default:
			dst = append(append(dst, field...), byte(e.fieldSeparator))
		}
	}
	return dst, nil
}

func (e *yamrEncoder) control(dst []byte, record *row.Record) ([]byte, error) {
	switch t := record.Type; {
	case t == row.RecordMissing, t == row.RecordTabletIndex, t == row.RecordEndOfStream:
		return dst, nil
	case t == row.RecordTableIndex && !e.text.EnableTableIndex:
		return dst, nil
	case t == row.RecordTableIndex && !e.Lenval:
		return append(strconv.AppendInt(dst, record.Index, 10), byte(e.recordSeparator)), nil
	case !e.Lenval:
		return dst, Unrepresentable("Control attribute %q is not supported in text YAMR format", record.Control().Name)
	}
	return AppendLenvalControl(dst, record), nil
}

func (e *yamrEncoder) Finish(dst []byte) ([]byte, error) {
	if e.EnableEOM {
		dst = AppendLenvalControl(dst, &row.Record{Type: row.RecordEndOfStream})
		return appendUnsigned(dst, e.rows, 8), nil
	}
	return dst, nil
}

type yamrDecoder struct {
	*yamrFrame
	// join appends the cells that the fields hold.
	join   func(row.Row, yamrFields[string]) (row.Row, error)
	lines  *lineReader
	binary *binaryReader
	rows   uint64
	record row.Record
}

func (f *yamrFrame) decoder(in io.Reader, join func(row.Row, yamrFields[string]) (row.Row, error)) Decoder {
	if f.Lenval {
		return &yamrDecoder{yamrFrame: f, join: join, binary: newBinaryReader(in)}
	}
	return &yamrDecoder{yamrFrame: f, join: join, lines: f.text.lines(in, f.recordSeparator)}
}

func (d *yamrDecoder) Decode() (*row.Record, error) {
	d.record = row.Record{Row: d.record.Row[:0]}
	read := d.readLine
	if d.Lenval {
		read = d.readLenval
	}
	fields, err := read()
	if err == nil && d.record.Type == row.RecordRow {
		d.rows++
		d.record.Row, err = d.join(d.record.Row, fields)
	}
	return &d.record, err
}

// readLine returns the fields of a row, or makes d.record a control record.
func (d *yamrDecoder) readLine() (fields yamrFields[string], err error) {
	line, ended, err := d.lines.next()
	if err != nil {
		return fields, err
	}
	var found bool
	fields[yamrKey], fields[yamrValue], found = d.text.cut(line, d.fieldSeparator)
	if !found {
		d.record.Type = row.RecordTableIndex
		d.record.Index, err = strconv.ParseInt(line, 10, 32)
		if err != nil || !ended {
			return fields, errs.Generic("YAMR line %.64q cannot be parsed as a table switch; did you forget a field separator?", line)
		}
	} else if d.HasSubkey {
		fields[yamrSubkey], fields[yamrValue], found = d.text.cut(fields[yamrValue], d.fieldSeparator)
		if !found && !ended {
			return fields, errs.Generic("Premature end of stream in the subkey of a YAMR record")
		}
	}
	return fields, nil
}

// readLenval returns the fields of a row, or makes d.record a control record.
func (d *yamrDecoder) readLenval() (fields yamrFields[string], err error) {
	in := d.binary
	if err := in.beginRecord(); err == io.EOF && d.EnableEOM {
		return fields, errs.Generic("Missing EOM marker in the stream")
	} else if err != nil {
		return fields, err
	}
	fields[yamrKey] = in.lenval(&d.record)
	switch d.record.Type {
	case row.RecordEndOfStream:
		return fields, d.readEnd()
	case row.RecordRow:
		if d.HasSubkey {
			fields[yamrSubkey] = in.string32()
		}
		fields[yamrValue] = in.string32()
	}
	return fields, in.err
}

// readEnd gives io.EOF if the end marker is in order.
func (d *yamrDecoder) readEnd() error {
	switch rows := d.binary.unsigned(8); {
	case d.binary.err != nil:
		return d.binary.err
	case !d.EnableEOM:
		return errs.Generic("Unexpected EOM marker in the stream")
	case rows != d.rows:
		return errs.Generic("Row count mismatch: the EOM marker says %d, the stream had %d", rows, d.rows)
	}
	if err := d.binary.beginRecord(); err != nil {
		return err
	}
	return errs.Generic("Garbage after EOM marker")
}
