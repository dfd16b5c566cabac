package yson

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"unsafe"
)

// flushSize is how much output a Writer gathers before it passes it on.
const flushSize = 32 << 10

var errTooDeep = fmt.Errorf("yson: depth limit exceeded while writing YSON: the limit is %d", MaxDepth)

// WriterConfig sets up a [Writer]. The zero value writes one binary node.
type WriterConfig struct {
	Format Format
	Kind   StreamKind
	// ClusterStyle writes text as a cluster does: every string quoted, every non-ASCII byte escaped.
	ClusterStyle bool
}

// Writer writes YSON token by token. The first error, a token out of place included, stops all
// output and is returned by [Writer.Err] and [Writer.Finish]. It does not look for repeated keys.
// One goroutine uses it at a time.
type Writer struct {
	config WriterConfig
	out    io.Writer
	buf    []byte
	err    error

	closers []byte      // the closing bracket of each open collection
	state   writerState // what may come next
	resume  writerState // the state after a value in the innermost collection
	empty   bool        // pretty form only: the innermost collection has no item yet
	hops    int         // pointers and interfaces being followed, which bounds a cycle of them
}

// The states from wantItem on take a value.
type writerState uint8

const (
	wantNothing writerState = iota
	wantKey
	wantItem
	wantValue
	wantBareValue // attributes have been written
)

// NewWriter returns a writer of one text node.
func NewWriter(w io.Writer) *Writer { return NewWriterFormat(w, FormatText) }

// NewWriterFormat returns a writer of one node.
func NewWriterFormat(w io.Writer, format Format) *Writer {
	return NewWriterConfig(w, WriterConfig{Format: format})
}

// NewWriterConfig returns a writer. If w is nil, the output gathers in [Writer.Buffer].
func NewWriterConfig(w io.Writer, config WriterConfig) *Writer {
	writer := &Writer{config: config, out: w}
	writer.Reset()
	return writer
}

// Reset drops the buffered output and any error, and starts a new stream.
func (w *Writer) Reset() {
	w.buf, w.closers, w.err, w.hops = w.buf[:0], w.closers[:0], nil, 0
	w.resume = w.resumeState()
	w.state = w.resume
	if w.config.Kind == StreamNode {
		w.state = wantValue
	}
}

// Buffer returns the output not yet flushed. It is valid until the next call that writes.
func (w *Writer) Buffer() []byte { return w.buf }

// Err returns the first error.
func (w *Writer) Err() error { return w.err }

// Flush passes the buffered output on.
func (w *Writer) Flush() error {
	if w.err == nil && w.out != nil && len(w.buf) > 0 {
		if _, err := w.out.Write(w.buf); err != nil {
			w.fail(err)
		}
		w.buf = w.buf[:0]
	}
	return w.err
}

// Finish checks that the stream is complete, and flushes it.
func (w *Writer) Finish() error {
	if len(w.closers) > 0 || w.state != w.resume {
		w.fail(errors.New("yson: the stream ends inside a node"))
	}
	return w.Flush()
}

// fail keeps the first error. No token is accepted afterwards.
func (w *Writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
	w.state, w.resume = wantNothing, wantNothing
}

func (w *Writer) misplaced(what string) {
	if w.err == nil {
		w.fail(fmt.Errorf("yson: %s is written out of place", what))
	}
}

func (w *Writer) resumeState() writerState {
	switch depth := len(w.closers); {
	case depth > 0 && w.closers[depth-1] == ']', depth == 0 && w.config.Kind == StreamListFragment:
		return wantItem
	case depth > 0, w.config.Kind == StreamMapFragment:
		return wantKey
	}
	return wantNothing
}

// beginValue reports whether a value may be written now.
func (w *Writer) beginValue() bool {
	return w.state >= wantItem && w.config.Format != FormatPretty || w.beginValueSlow()
}

func (w *Writer) beginValueSlow() bool {
	switch w.state {
	case wantNothing, wantKey:
		w.misplaced("a value")
		return false
	case wantItem:
		w.beginLine()
	case wantBareValue:
		w.buf = append(w.buf, ' ')
	}
	return true
}

func (w *Writer) beginLine() {
	if len(w.closers) > 0 {
		w.indent()
	}
	w.empty = false
}

func (w *Writer) indent() {
	w.buf = append(w.buf, '\n')
	for range w.closers {
		w.buf = append(w.buf, "    "...)
	}
}

func (w *Writer) endValue() {
	w.state = w.resume
	if w.state == wantNothing {
		return
	}
	w.buf = append(w.buf, ';')
	if len(w.closers) == 0 && w.config.Format != FormatBinary {
		w.buf = append(w.buf, '\n')
	}
	if w.out != nil && len(w.buf) >= flushSize {
		_ = w.Flush() // kept in w.err
	}
}

// Entity writes #.
func (w *Writer) Entity() {
	if w.beginValue() {
		w.buf = append(w.buf, '#')
		w.endValue()
	}
}

// Bool writes a boolean.
func (w *Writer) Bool(v bool) {
	if !w.beginValue() {
		return
	}
	if w.config.Format == FormatBinary {
		w.buf = appendBool(w.buf, v)
	} else {
		w.buf = strconv.AppendBool(append(w.buf, '%'), v)
	}
	w.endValue()
}

// Int64 writes a signed integer.
func (w *Writer) Int64(v int64) {
	if !w.beginValue() {
		return
	}
	if w.config.Format == FormatBinary {
		w.buf = appendInt64(w.buf, v)
	} else {
		w.buf = strconv.AppendInt(w.buf, v, 10)
	}
	w.endValue()
}

// Uint64 writes an unsigned integer.
func (w *Writer) Uint64(v uint64) {
	if !w.beginValue() {
		return
	}
	if w.config.Format == FormatBinary {
		w.buf = appendUint64(w.buf, v)
	} else {
		w.buf = append(strconv.AppendUint(w.buf, v, 10), 'u')
	}
	w.endValue()
}

// Float64 writes a double.
func (w *Writer) Float64(v float64) {
	if !w.beginValue() {
		return
	}
	if w.config.Format == FormatBinary {
		w.buf = appendDouble(w.buf, v)
	} else {
		w.buf = appendTextDouble(w.buf, v)
	}
	w.endValue()
}

// String writes a string.
func (w *Writer) String(s string) {
	if w.beginValue() {
		w.putString(s)
		w.endValue()
	}
}

// Bytes writes a string.
func (w *Writer) Bytes(b []byte) { w.String(borrow(b)) }

// borrow views b as a string, for a callee that does not keep it.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (w *Writer) putString(s string) {
	switch {
	case w.config.Format == FormatBinary:
		w.buf = appendString(w.buf, s)
	case !w.config.ClusterStyle && isBare(s):
		w.buf = append(w.buf, s...)
	default:
		w.buf = appendQuoted(w.buf, s, w.config.ClusterStyle)
	}
}

// MapKeyString writes the key of a map item or attribute.
func (w *Writer) MapKeyString(key string) {
	if w.state != wantKey {
		w.misplaced("a key")
		return
	}
	w.state = wantValue
	if w.config.Format == FormatPretty {
		w.beginLine()
		w.putString(key)
		w.buf = append(w.buf, " = "...)
		return
	}
	w.putString(key)
	w.buf = append(w.buf, '=')
}

// MapKeyBytes writes the key of a map item or attribute.
func (w *Writer) MapKeyBytes(key []byte) { w.MapKeyString(borrow(key)) }

// BeginList opens a list.
func (w *Writer) BeginList() { w.open('[', ']', wantItem) }

// EndList closes a list.
func (w *Writer) EndList() { w.close(']') }

// BeginMap opens a map.
func (w *Writer) BeginMap() { w.open('{', '}', wantKey) }

// EndMap closes a map.
func (w *Writer) EndMap() { w.close('}') }

// BeginAttrs opens the attributes of the next value.
func (w *Writer) BeginAttrs() {
	if w.state == wantBareValue {
		w.misplaced("a second attribute map")
	}
	w.open('<', '>', wantKey)
}

// EndAttrs closes the attributes. Their value must follow.
func (w *Writer) EndAttrs() { w.close('>') }

func (w *Writer) open(opener, closer byte, inside writerState) {
	if len(w.closers) == MaxDepth {
		w.fail(errTooDeep)
	}
	if w.beginValue() {
		w.buf = append(w.buf, opener)
		w.closers = append(w.closers, closer)
		w.state, w.resume, w.empty = inside, inside, true
	}
}

func (w *Writer) close(closer byte) {
	last := len(w.closers) - 1
	if w.err != nil || last < 0 || w.closers[last] != closer || w.state != w.resume {
		w.misplaced(strconv.QuoteRune(rune(closer)))
		return
	}
	w.closers = w.closers[:last]
	if w.config.Format == FormatPretty && !w.empty {
		w.indent()
	}
	w.buf = append(w.buf, closer)
	w.resume, w.empty = w.resumeState(), false
	if closer == '>' {
		w.state = wantBareValue
		return
	}
	w.endValue()
}
