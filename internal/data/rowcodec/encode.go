package rowcodec

import (
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// AppendRow appends the cells of a struct, a map, a [row.Row] or anything else that encodes as a
// YSON map. Those of a Go map are sorted by name.
func AppendRow(dst row.Row, v any) (row.Row, error) {
	record := row.Record{Row: dst}
	err := appendAny(&record, v)
	if err == nil && record.Type != row.RecordRow {
		err = errs.Generic("Invalid row format, map expected, got a control record")
	}
	return record.Row, err
}

func appendAny(record *row.Record, v any) (err error) {
	switch v := v.(type) {
	case nil:
		return appendOther(record, nil)
	case row.Row:
		record.Row = append(record.Row, v...)
		return nil
	case *typedRow:
		record.Row, err = v.codec.Append(record.Row, v.pointer)
		return err
	case map[string]any:
		return appendMap(record, v)
	}
	return planOf(reflect.TypeOf(v)).append(record, reflect.ValueOf(v))
}

func (p *plan) append(record *row.Record, v reflect.Value) error {
	switch {
	case p.shape == shapeStruct:
		return p.appendFields(record, v)
	case p.shape == shapePointer && !v.IsNil() && p.elem.shape != shapeEmptyInterface:
		return p.elem.append(record, v.Elem())
	case p.shape == shapeRow:
		cells, _ := reflect.TypeAssert[row.Row](v)
		record.Row = append(record.Row, cells...)
		return nil
	case p.shape == shapeEmptyInterface, p.shape == shapeGenericMap:
		return appendAny(record, v.Interface())
	}
	return appendOther(record, boxed(v))
}

func (p *plan) appendFields(record *row.Record, v reflect.Value) error {
	cells, base := slices.Grow(record.Row, len(p.fields)), baseOf(v)
	for i := range p.fields {
		f := &p.fields[i]
		if f.direct.kind != row.KindNull && base != nil {
			// Filled in place: a cell built on the stack and then copied stalls the processor.
			cells = cells[:len(cells)+1]
			cell := &cells[len(cells)-1]
			cell.Name = f.Name
			cell.Value = f.direct.get(base)
			continue
		}
		member, ok := f.Get(v)
		if ok && f.cell != nil {
			value, err := f.encode(member)
			if err != nil {
				return columnError("encode", f.Name, err)
			}
			if !value.IsNull() || !f.Omitted(member) {
				cells = append(cells, row.Cell{Name: f.Name, Value: value})
			}
			continue
		}
		if !ok || f.mayOmit() && f.Omitted(member) {
			continue
		}
		value, err := f.plan.get(member)
		if err != nil {
			return columnError("encode", f.Name, err)
		}
		cells = append(cells, row.Cell{Name: f.Name, Value: value})
	}
	record.Row = cells
	return nil
}

func appendMap(record *row.Record, m map[string]any) error {
	cells := slices.Grow(record.Row, len(m))
	for name, member := range m {
		value, err := ToValue(member)
		if err != nil {
			return columnError("encode", name, err)
		}
		cells = append(cells, row.Cell{Name: name, Value: value})
	}
	slices.SortFunc(cells[len(record.Row):], func(a, b row.Cell) int { return strings.Compare(a.Name, b.Name) })
	record.Row = cells
	return nil
}

func appendOther(record *row.Record, v any) error {
	t := trips.Get().(*trip)
	defer trips.Put(t)
	if err := t.load(v); err != nil {
		return errs.Generic("Cannot encode a row: %w", err)
	}
	decoded, err := t.decoder.Record(t.reader)
	if err != nil {
		return err
	}
	record.Type, record.Index, record.Row = decoded.Type, decoded.Index, append(record.Row, decoded.Row...)
	return decoded.CheckInput()
}

func columnError(verb, name string, err error) error {
	return errs.Generic("Cannot %s column %q: %w", verb, name, err).With("column", name)
}

// Source returns a source over Go values, each a row or a control record.
func Source(rows []any) row.Source { return SourceOf(rows) }

// SourceOf is [Source] for rows of one type.
func SourceOf[T any](rows []T) row.Source { return &Slice[T]{rows: rows} }

// TypedSource is [SourceOf] in the typed way, by the codec of T.
func TypedSource[T any](c *Codec, rows []T) row.Source { return &Slice[T]{Codec: c, rows: rows} }

// Slice is a source over Go values. Reusing one with [Slice.Reset] allocates nothing.
type Slice[T any] struct {
	// Codec, if set, is that of T, and converts the rows in the typed way.
	Codec *Codec

	rows   []T
	next   int
	typ    reflect.Type // of the last row, whose plan this is
	plan   *plan
	record row.Record
}

// Reset starts the source again, over other rows.
func (s *Slice[T]) Reset(rows []T) { s.rows, s.next = rows, 0 }

// Next implements [row.Source].
func (s *Slice[T]) Next() (*row.Record, error) {
	if s.next == len(s.rows) {
		return nil, io.EOF
	}
	s.record.Type, s.record.Index, s.record.Row = row.RecordRow, 0, s.record.Row[:0]
	if err := s.fill(&s.rows[s.next]); err != nil {
		return nil, yterrors.Convert(err).With("row_index", int64(s.next))
	}
	s.next++
	return &s.record, nil
}

func (s *Slice[T]) fill(from *T) (err error) {
	if s.Codec != nil {
		s.record.Row, err = s.Codec.Append(s.record.Row, from)
		return err
	}
	if boxed, ok := any(from).(*any); ok {
		if key, ok := (*boxed).(*row.Row); ok && key != nil { // as the typed layer passes one
			s.record.Row = append(s.record.Row, *key...)
			return nil
		}
	}
	v := reflect.ValueOf(from).Elem()
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	if t := v.Type(); t != s.typ {
		s.typ, s.plan = t, planOf(t)
	}
	return s.plan.append(&s.record, v)
}

// TypeOptions holds the rows to what a cluster would take.
func (*Slice[T]) TypeOptions() typecheck.Options { return typecheck.Sent() }
