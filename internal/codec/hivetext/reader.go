package hivetext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/sniff"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

const (
	maxLine = 64 << 20
	// sniffSize is short, since a [Writer] must be able to tell from its first row that its file will be read.
	sniffSize = 8
)

// unpack follows the extension of a file, as Hive does. Hadoop frames most other codecs in its own way.
func unpack(name string, in io.Reader) (io.Reader, error) {
	switch extension := path.Ext(name); extension {
	case ".gz", ".bz2":
		i := slices.IndexFunc(sniff.Compressions, func(c sniff.Compression) bool { return c.Extension == extension })
		unpacked, err := sniff.Compressions[i].Open(in)
		if err != nil {
			return nil, fmt.Errorf("it is not a %s file: %v", sniff.Compressions[i].Name, err)
		}
		return unpacked, nil
	case ".deflate", ".lz4", ".lzo", ".lzo_deflate", ".snappy", ".zst", ".orc":
		return nil, fmt.Errorf("%s files cannot be read as text; .gz and .bz2 can", extension)
	}
	return in, nil
}

// foreignFormat names a file that would otherwise read as rows of nulls, or gives "".
func foreignFormat(start []byte) string {
	head := string(start[:min(len(start), sniffSize)])
	if c, packed := sniff.Packed(head); packed {
		return c.Name + ", but not named " + c.Extension
	}
	if format := sniff.FormatOf(head); format.Name != "" && !format.Unsure {
		return format.Name
	}
	// A table may have NUL for its delimiter, so two characters would be too few to tell.
	if encoding := sniff.Encoding(head, 3); encoding != sniff.UTF8 {
		return encoding
	}
	return ""
}

// Reader is a [field.RowReader]. A line ends with LF, CR or both. A field that is missing or does not
// parse is an error or, if the dialect is not strict, null as in Hive.
type Reader struct {
	*Dialect
	// counted says that a line must have as many fields as the table has columns, and a struct as
	// many as it has members.
	counted bool
	lines   *bufio.Scanner
	number  int // of the last line
	cells   []string
}

// NewReader reads a file, which its name says how to decompress. If own is set a [Writer] made the
// file, so that another number of fields means only that the table has changed since.
func (d *Dialect) NewReader(name string, in io.Reader, own bool) (*Reader, error) {
	if d.unread != nil && !own {
		return nil, d.unread
	}
	in, err := unpack(name, in)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(in)
	start, err := buffered.Peek(sniffSize)
	if err != nil && err != io.EOF {
		return nil, err
	}
	if format := foreignFormat(start); format != "" {
		return nil, fmt.Errorf("it is %s, and the table is UTF-8 text", format)
	}
	if bytes.HasPrefix(start, []byte(sniff.ByteOrderMark)) {
		_, _ = buffered.Discard(len(sniff.ByteOrderMark)) // they are in the buffer
	}
	r := &Reader{Dialect: d, counted: d.strict && !own, lines: bufio.NewScanner(buffered)}
	r.lines.Buffer(make([]byte, 64<<10), maxLine)
	r.lines.Split(scanLines)
	return r, nil
}

func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch i := bytes.IndexAny(data, "\r\n"); {
	case i < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case i < 0, data[i] == '\r' && i+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[i:], []byte("\r\n")):
		return i + 2, data[:i], nil
	default:
		return i + 1, data[:i], nil
	}
}

// Fields implements [field.RowReader].
func (r *Reader) Fields() []field.Field { return r.columns }

// nextLine moves to the next line that is a row, or gives io.EOF.
func (r *Reader) nextLine() error {
	for r.number++; r.lines.Scan(); r.number++ {
		switch {
		case r.number <= r.header:
			if err := r.checkHeader(); err != nil {
				return err
			}
		case !r.counted || !r.blank():
			return nil
		}
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d MiB", r.number, maxLine>>20)
	case err != nil:
		return fmt.Errorf("line %d: %w", r.number, err)
	}
	return io.EOF
}

// checkHeader refuses a header line that has the name of one column in the place of another.
func (r *Reader) checkHeader() error {
	if !r.counted {
		return nil
	}
	names := r.split(nil, r.lines.Text(), 0, len(r.columns)+1)
	for i, name := range names[:min(len(names), len(r.columns))] {
		name = strings.ToLower(strings.Trim(name, `" `))
		if name != r.columns[i].Name && field.Index(r.columns, name) >= 0 {
			return misfit("line %d names %s where the table has column %s", r.number, name, r.columns[i].Name)
		}
	}
	return nil
}

// ReadRow implements [field.RowReader].
func (r *Reader) ReadRow(columns []int, values []row.Value) (err error) {
	if err := r.nextLine(); err != nil {
		return err
	}
	r.cells = r.split(r.cells[:0], r.lines.Text(), 0, len(r.columns)+1)
	if r.counted && len(r.cells) != len(r.columns) {
		return r.miscounted()
	}
	for i, c := range columns {
		values[i] = (row.Value{})
		if c < len(r.cells) {
			if values[i], err = r.value(&r.columns[c], r.cells[c], 1); err != nil {
				return fmt.Errorf("line %d, column %s: %w", r.number, r.columns[c].Name, err)
			}
		}
	}
	return nil
}

// misfit is the error for text that Hive would read as null, cut short or leave out.
func misfit(format string, args ...any) error {
	return fmt.Errorf(format+"; the table property miniyt.strict = false reads it as Hive does", args...)
}

func (r *Reader) miscounted() error {
	what := fmt.Sprintf("more follows column %s", r.columns[len(r.columns)-1].Name)
	if len(r.cells) < len(r.columns) {
		what = fmt.Sprintf("column %s is missing", r.columns[len(r.cells)].Name)
	}
	return misfit("line %d does not have %d fields separated by %q: %s", r.number, len(r.columns), r.separators[0], what)
}

// blank reports whether the line is only spaces, and too few fields to be a row.
func (r *Reader) blank() bool {
	line := r.lines.Bytes()
	return len(r.columns) > 1 && len(bytes.TrimSpace(line)) == 0 && bytes.IndexByte(line, r.separators[0]) < 0
}

// split appends the pieces of text between the unescaped separators of a depth. If limit is
// positive, the piece of that number takes all the rest.
func (r *Reader) split(pieces []string, text string, depth, limit int) []string {
	start := 0
	for i := 0; i < len(text) && len(pieces)+1 != limit; i++ {
		if r.escape != "" && text[i] == r.escape[0] {
			i++
		} else if text[i] == r.separators[depth] {
			pieces, start = append(pieces, text[start:i]), i+1
		}
	}
	return append(pieces, text[start:])
}

func (r *Reader) value(f *field.Field, text string, depth int) (row.Value, error) {
	switch {
	case text == r.null:
		return row.Value{}, nil
	case f.Composite():
		return r.composite(f, text, depth, len(f.Parts)+1)
	}
	v, ok := parse(f, r.unescape(text), r.strict)
	if !ok && r.strict && text != "" {
		return v, misfit("%.64q is not a value of type %v", text, f)
	} else if !ok {
		return row.Value{}, nil
	}
	if f.Type == schema.TypeString && !utf8.ValidString(v.Bytes()) {
		return v, fmt.Errorf("%.64q is not UTF-8; convert the file", text)
	}
	return v, nil
}

// composite reads a value, of which a struct has at most limit pieces.
func (r *Reader) composite(f *field.Field, text string, depth, limit int) (_ row.Value, err error) {
	if f.Type == field.Struct {
		pieces, members := r.split(nil, text, depth, limit), make([]row.Value, len(f.Parts))
		if r.counted && len(pieces) != len(members) && text != "" {
			return row.Value{}, misfit("%.64q does not have %d parts separated by %q", text, len(members), r.separators[depth])
		}
		for i := 0; err == nil && i < min(len(pieces), len(members)); i++ {
			members[i], err = r.value(&f.Parts[i], pieces[i], depth+1)
		}
		if limit == len(f.Parts) && members[0].IsNull() { // a pair with no key
			if err == nil && r.strict {
				err = misfit("%.64q has no key", text)
			}
			return row.Value{}, err
		}
		return field.Join(members...), err
	}
	if text == "" {
		return field.Join(), nil
	}
	var items []row.Value
	for _, piece := range r.split(nil, text, depth, 0) {
		var item row.Value
		if f.Type == field.Map {
			item, err = r.composite(f.Item(), piece, depth+1, 2)
		} else {
			item, err = r.value(f.Item(), piece, depth+1)
		}
		if err != nil {
			return item, err
		}
		if f.Type == field.List || !item.IsNull() {
			items = append(items, item)
		}
	}
	return field.Join(items...), nil
}

func (r *Reader) unescape(text string) string {
	if r.escape == "" || !strings.Contains(text, r.escape) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == r.escape[0] && i+1 < len(text) {
			i++
			b = text[i]
			switch b {
			case 'n':
				b = '\n'
			case 'r':
				b = '\r'
			}
		}
		plain = append(plain, b)
	}
	return string(plain)
}
