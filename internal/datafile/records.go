package datafile

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// recordSurvey is the first pass over a file whose records name their own columns: JSON or YSON.
type recordSurvey struct {
	in     *input
	text   bool // strings may be dates, or stand for null
	dates  readings
	names  []string
	fields map[string]*fieldProfile
	rows   int64
}

type fieldProfile struct {
	profile         // of the strings
	kinds   uint8   // a bit for each row.Kind but null
	inexact bool    // there is an integer that a double would round
	lastRow int64   // counted from 1
	first   [8]spot // a value of each kind
}

func (in *input) newRecordSurvey(text bool) *recordSurvey {
	return &recordSurvey{in: in, text: text, dates: in.allowed() & date, fields: map[string]*fieldProfile{}}
}

func (s *recordSurvey) add(r row.Row, offset int64) error {
	s.rows++
	for _, c := range r {
		f := s.fields[c.Name]
		if f == nil {
			if len(s.names) == row.MaxCells {
				return problemAt(offset, "there are over %d columns", row.MaxCells)
			}
			name := strings.Clone(c.Name)
			f = &fieldProfile{}
			s.names, s.fields[name] = append(s.names, name), f
		}
		if f.lastRow == s.rows {
			return problemAt(offset, "the key %.40q is repeated in one record", c.Name)
		}
		f.lastRow = s.rows
		v := c.Value
		if v.IsNull() || v.Kind() == row.KindString && slices.Contains(s.in.Nulls, v.Bytes()) {
			continue
		}
		if v.Kind() == row.KindAny && strings.HasPrefix(v.Bytes(), "<") {
			return problemAt(offset, "the value of %.40q has attributes, which a table's values cannot have", c.Name)
		}
		f.kinds |= 1 << v.Kind()
		f.first[v.Kind()].keepFirst(v.Kind().String(), offset)
		f.inexact = f.inexact || v.Kind() == row.KindInt64 && (v.Int64() > 1<<53 || v.Int64() < -1<<53)
		if v.Kind() == row.KindString && s.text && v.Bytes() != "" {
			f.add(v.Bytes(), offset, s.dates)
		}
	}
	return nil
}

var kindTypes = map[uint8]schema.Type{
	0:                                    schema.TypeString,
	1 << row.KindInt64:                   schema.TypeInt64,
	1 << row.KindUint64:                  schema.TypeUint64,
	1 << row.KindDouble:                  schema.TypeFloat64,
	1<<row.KindDouble | 1<<row.KindInt64: schema.TypeFloat64,
	1 << row.KindBoolean:                 schema.TypeBoolean,
	1 << row.KindString:                  schema.TypeBytes,
}

func (s *recordSurvey) columns() ([]*column, error) {
	columns, err := s.in.newColumns(s.names)
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		f := s.fields[c.Name]
		if c.declared || s.text && f.kinds == 1<<row.KindString {
			if err := s.in.settle(c, &f.profile, 0); err != nil {
				return nil, err
			}
			s.in.suspectQuotedNumbers(c, &f.profile)
			continue
		}
		t, uniform := kindTypes[f.kinds]
		if !uniform || t == schema.TypeFloat64 && f.inexact {
			t = schema.TypeAny
			s.explainAny(c, f)
		}
		c.setType(schema.Column{Type: t})
	}
	return columns, nil
}

func (s *recordSurvey) explainAny(c *column, f *fieldProfile) {
	if bits.OnesCount8(f.kinds) > 1 && s.text {
		seen := slices.DeleteFunc(f.first[:], func(s spot) bool { return s.text == "" })
		slices.SortFunc(seen, func(a, b spot) int { return int(a.offset - b.offset) })
		s.in.notice(seen[1].offset, "column %q has the type any, since a value of type %s follows one of type %s; --null or --type may settle it",
			c.Name, seen[1].text, seen[0].text)
	}
}

func appendRecord(b *row.Batch, r row.Row, columns []*column, convert func(*column, row.Value) (row.Value, error)) (err error) {
	for i, c := range columns {
		var v row.Value
		if c != nil {
			if c.field < len(r) && r[c.field].Name == c.Name {
				v = r[c.field].Value
			} else {
				v, _ = r.Get(c.Name)
			}
			if v, err = convert(c, v); err != nil {
				return err
			}
		}
		b.Cols[i].Append(v)
	}
	b.Len++
	return nil
}
