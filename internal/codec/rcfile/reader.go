// Package rcfile reads Hive's RCFILE. Nothing that the root package imports may import it.
//
//	"RCF" 1  codec  properties  marker  group…
//
// A group of rows has a key, with the length of every cell, and then the cells of each column. The key
// and each column are compressed apart. The marker comes again between some groups. A file names
// neither its columns nor how their cells are encoded, so the table gives both.
package rcfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/sniff"
	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	magic      = "RCF\x01"
	markerSize = 16
	// markerFollows stands in place of the size of a group.
	markerFollows = -1
)

// The limits, which docs/lake-formats.md states.
const (
	maxHeader = 1 << 20
	maxGroup  = 256 << 20 // unpacked: its key, and the columns that are read
)

// Reader is a [field.RowReader]. A column that the file lacks is null.
type Reader struct {
	*Layout
	in     io.ReaderAt
	size   int64
	at     int64   // of the next group
	decode decoder // nil if the file is not compressed
	width  int     // how many columns the file has
	marker []byte
	sure   bool // that the cells are encoded as the layout has it

	columns []column // of the current group
	left    int64    // its rows that have not been read
	room    int64    // for more of it in memory
	number  int64    // of the last row
}

// column is that of a group.
type column struct {
	offset, storedSize, size int64
	lengths                  cursor
	cells                    *cursor // nil until it is loaded
	length, repeats          int64   // of the last cell, and how many more have that length
}

// NewReader reads the header of a file. The caller keeps in open for as long as it reads rows.
func (l *Layout) NewReader(in io.ReaderAt, size int64) (*Reader, error) {
	r := &Reader{Layout: l, in: in, size: size, sure: l.declared}
	// Headers are short, so a first try reads little.
	err := r.readHeader(min(size, 1<<10))
	if err == errHeader && size > 1<<10 {
		err = r.readHeader(min(size, maxHeader))
	}
	return r, err
}

var errHeader = damaged("its header is malformed, or over the limit of %d MiB", maxHeader>>20)

func (r *Reader) readHeader(size int64) error {
	data, err := r.read(0, size)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(data, []byte(magic)) {
		if name := sniff.FormatOf(string(data)).Name; name != "" {
			return fmt.Errorf("it is %s, not an RCFILE", name)
		}
		return errors.New("it is not an RCFILE")
	}
	c := cursor{data: string(data[len(magic):])}
	codec := ""
	if c.byte() != 0 {
		codec = c.text()
	}
	for n := c.int32(); n > 0 && !c.failed; n-- {
		if name, value := c.text(), c.text(); name == "hive.io.rcfile.column.number" {
			r.width, _ = strconv.Atoi(value)
		}
	}
	r.marker = []byte(c.take(markerSize))
	r.at = size - int64(len(c.data))
	switch {
	case c.failed || r.width <= 0:
		return errHeader
	case r.width > row.MaxCells:
		return fmt.Errorf("the RCFILE has over %d columns", row.MaxCells)
	case codec != "":
		r.decode, err = decoderOf(codec)
	}
	return err
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the RCFILE is damaged: "+format, args...)
}

var (
	errCutShort = damaged("it is cut short")
	errLengths  = damaged("the lengths in a group of rows do not add up")
	errLarge    = fmt.Errorf("a group of rows of the RCFILE is over the limit of %d MiB", maxGroup>>20)
)

func (r *Reader) read(offset, size int64) ([]byte, error) {
	if size > r.size-offset {
		return nil, errCutShort
	}
	data := make([]byte, size)
	n, err := r.in.ReadAt(data, offset)
	switch {
	case n == len(data):
		return data, nil
	case err == io.EOF:
		return nil, errCutShort
	}
	return nil, err
}

// load returns the key or a column of the current group.
func (r *Reader) load(offset, storedSize, size int64) (*cursor, error) {
	r.room -= max(size, storedSize)
	switch {
	case size < 0 || storedSize < 0 || r.decode == nil && size != storedSize:
		return nil, errLengths
	case r.room < 0:
		return nil, errLarge
	}
	stored, err := r.read(offset, storedSize)
	if err != nil || r.decode == nil {
		return &cursor{data: string(stored)}, err
	}
	plain := make([]byte, size)
	if size > 0 {
		if err := r.decode(plain, stored); err != nil {
			return nil, damaged("a block does not decompress: %v", err)
		}
	}
	return &cursor{data: string(plain)}, nil
}

// Fields implements [field.RowReader].
func (r *Reader) Fields() []field.Field { return r.fields }

// ReadRow implements [field.RowReader]. Every call must ask for the same columns.
func (r *Reader) ReadRow(columns []int, values []row.Value) error {
	for r.left == 0 {
		if err := r.nextGroup(); err != nil {
			return err
		}
	}
	r.left--
	r.number++
	for i, c := range columns {
		values[i] = row.Value{}
		if c >= r.width {
			continue
		}
		cell, err := r.nextCell(&r.columns[c], r.left == 0)
		if err != nil {
			return err
		}
		if values[i], err = r.parse(c, cell); err != nil {
			return fmt.Errorf("row %d, column %s: %w", r.number, r.fields[c].Name, err)
		}
	}
	return nil
}

// nextCell also checks that nothing follows the last of a group.
func (r *Reader) nextCell(c *column, last bool) (_ string, err error) {
	if c.cells == nil {
		if c.cells, err = r.load(c.offset, c.storedSize, c.size); err != nil {
			return "", err
		}
	}
	if c.repeats > 0 {
		c.repeats--
	} else if n := c.lengths.varint(); n >= 0 {
		c.length = n
	} else {
		c.repeats = ^n - 1 // this is the first of them
	}
	cell := c.cells.take(c.length)
	if c.lengths.failed || c.cells.failed || last && (c.repeats != 0 || c.lengths.data != "" || c.cells.data != "") {
		return "", errLengths
	}
	return cell, nil
}

// nextGroup reads the key of one, or gives io.EOF.
func (r *Reader) nextGroup() error {
	const sizes = 12 // of the group, and of its key unpacked and as stored
	if r.at == r.size {
		return io.EOF
	}
	head, err := r.read(r.at, min(4+markerSize, r.size-r.at))
	if err != nil {
		return err
	}
	c := cursor{data: string(head)}
	total := c.int32()
	if total == markerFollows {
		if c.data != string(r.marker) {
			return damaged("a marker between its groups of rows is wrong")
		}
		r.at += int64(len(head))
		return nil
	}
	keySize, storedKeySize := c.int32(), c.int32()
	if c.failed {
		return errCutShort
	}
	r.room = maxGroup
	key, err := r.load(r.at+sizes, storedKeySize, keySize)
	if err != nil {
		return err
	}
	r.at += sizes + storedKeySize
	return r.readKey(key, r.at+total-keySize)
}

// readKey finds the columns of a group, which must reach just to end.
func (r *Reader) readKey(key *cursor, end int64) error {
	if end > r.size {
		return errCutShort
	}
	rows := key.varint()
	r.columns = r.columns[:0]
	for range r.width {
		c := column{offset: r.at, storedSize: key.varint(), size: key.varint(), lengths: cursor{data: key.text()}}
		if key.failed || c.storedSize < 0 || c.storedSize > end-r.at {
			return errLengths
		}
		r.columns, r.at = append(r.columns, c), r.at+c.storedSize
	}
	if r.at != end || key.data != "" || rows != r.columns[0].count() {
		return errLengths
	}
	if !r.sure {
		if err := r.checkNotText(rows); err != nil {
			return err
		}
	}
	r.left = rows
	return nil
}

// count returns how many cells the column has lengths for, or 0 if they are malformed or more than Hive can write.
func (c column) count() (cells int64) {
	const most = 1 << 31
	for c.lengths.data != "" {
		n := c.lengths.varint()
		if n >= 0 {
			cells++
		} else {
			cells += min(^n, most)
		}
		if cells >= most {
			c.lengths.failed = true
			break
		}
	}
	if c.lengths.failed {
		return 0
	}
	return cells
}
