package rowcodec

import (
	"reflect"

	"github.com/miniyt/miniyt/internal/data/row"
)

// BatchScanner is a [Scanner] that also reads rows straight from batches, which saves naming each
// cell and finding its field. Until the next Reset, all batches have the same columns.
type BatchScanner struct {
	Scanner
	mapped *plan    // the struct that fields are of
	fields []*field // by column; nil where the struct has none
	met    int      // how many of them are not nil
	record row.Record
}

// Reset makes the scanner serve another stream.
func (s *BatchScanner) Reset(rows row.Stream) {
	s.Scanner.Reset(rows.Schema())
	s.mapped = nil
}

// ScanAt is [Scanner.Scan] for a row of a batch whose columns have these names.
func (s *BatchScanner) ScanAt(names []string, b *row.Batch, at int, target any) error {
	if result, ok := target.(*Result); !ok || result.settled() {
		p, dst, err := s.zero(target)
		if err != nil {
			return err
		}
		if p.shape == shapeStruct {
			if done, err := s.scanColumns(p, names, b, at, dst); done && (s.met == len(p.fields) || wantedOf(target) == nil) {
				return err
			}
		}
	}
	s.record.Row = row.Sized(s.record.Row, len(names))
	for i, name := range names {
		s.record.Row[i] = row.Cell{Name: name, Value: b.Cols[i].Value(at)}
	}
	return s.Scan(&s.record, target)
}

// scanColumns gives up at a composite value, whose members need their names.
func (s *BatchScanner) scanColumns(p *plan, names []string, b *row.Batch, at int, dst reflect.Value) (done bool, err error) {
	if s.mapped != p {
		s.mapped, s.fields, s.met = p, row.Sized(s.fields, len(names)), 0
		for i, name := range names {
			s.fields[i] = nil
			if at, known := p.index[name]; known {
				s.fields[i] = &p.fields[at]
				s.met++
			}
		}
	}
	base := baseOf(dst)
	for i, f := range s.fields {
		switch column := &b.Cols[i]; {
		case f == nil:
		case f.direct.takes(column.Kind):
			f.direct.setAt(base, column, at)
		default:
			value := column.Value(at)
			if value.Kind() == row.KindAny {
				return false, nil
			}
			if err := f.set(dst, value); err != nil {
				return true, err
			}
		}
	}
	return true, nil
}
