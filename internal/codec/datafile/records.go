package datafile

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// recordSurvey is the first pass over a file whose records name their own columns: JSON or YSON.
type recordSurvey struct {
	survey
	text  bool // strings may be dates, or stand for null
	dates readings
}

// fieldProfile sums up a column. A delimited file has only texts.
type fieldProfile struct {
	profile      // of the strings
	position int // in the file

	kinds    uint8        // a bit for each row.Kind but null
	inexact  bool         // there is an integer that a double would round
	negative bool         // there is an integer below 0
	size     literal.Size // of the numbers of JSON
	lastRow  int64        // counted from 1
	first    [8]spot      // a value of each kind
	long     spot         // a number that an any can hold only as text
}

func (f *fieldProfile) merge(other *fieldProfile) {
	f.profile.merge(&other.profile)
	f.kinds |= other.kinds
	f.inexact, f.negative = f.inexact || other.inexact, f.negative || other.negative
	f.size.Merge(other.size)
	f.long.keepFirst(other.long.text, other.long.offset)
	for i, s := range other.first {
		f.first[i].keepFirst(s.text, s.offset)
	}
}

// inPart returns the profile with its places as offsets in a set, of which its file is part i.
func (f fieldProfile) inPart(i int) *fieldProfile {
	spots := append(f.spots(), &f.long)
	for kind := range f.first {
		spots = append(spots, &f.first[kind])
	}
	for _, s := range spots {
		s.offset += int64(i) << partShift
	}
	return &f
}

func (in *input) newRecordSurvey(text bool) *recordSurvey {
	return &recordSurvey{survey: survey{in: in, fields: map[string]*fieldProfile{}}, text: text, dates: in.allowed() & date}
}

// add takes a record. In JSON, words are what the parser tells of each cell.
func (s *recordSurvey) add(r row.Row, words []word, offset int64) error {
	s.rows++
	for i, c := range r {
		f := s.fields[c.Name]
		if f == nil {
			if len(s.names) == row.MaxCells {
				return problemAt(offset, "there are over %d columns", row.MaxCells)
			}
			name := strings.Clone(c.Name)
			f = &fieldProfile{position: len(s.names)}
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
		f.negative = f.negative || v.Kind() == row.KindInt64 && v.Int64() < 0
		if s.text && words[i].number != "" {
			f.size.Add(words[i].number)
		} else if s.text {
			f.long.keepFirst(words[i].long, offset)
		}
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

const (
	integerKinds = 1<<row.KindInt64 | 1<<row.KindUint64
	numberKinds  = integerKinds | 1<<row.KindDouble
)

// settleField decides the type of a column of JSON, or else of YSON.
func (in *input) settleField(c *column, f *fieldProfile, json bool) error {
	t, uniform := kindTypes[f.kinds]
	switch {
	case c.declared || json && f.kinds == 1<<row.KindString:
		if err := in.settle(c, &f.profile, 0); err != nil {
			return err
		}
		in.suspectQuotedNumbers(c, &f.profile)
	case json && f.kinds == integerKinds && !f.negative:
		c.setOptional(schema.TypeUint64)
	case json && f.kinds&^numberKinds == 0 && (!uniform || t == schema.TypeFloat64):
		in.inferFractional(c, f.size)
	case uniform && (t != schema.TypeFloat64 || !f.inexact):
		c.setOptional(t)
	default:
		c.setOptional(schema.TypeAny)
		if json {
			in.explainAny(c, f)
		}
	}
	if f.long.text != "" && c.check.Kind == row.KindAny && !c.check.Composite {
		in.notice(f.long.offset, "%.40s in column %q is read as text, since a double would lose digits", f.long.text, c.Name)
	}
	return nil
}

func (in *input) explainAny(c *column, f *fieldProfile) {
	if bits.OnesCount8(f.kinds) > 1 {
		seen := slices.DeleteFunc(f.first[:], func(s spot) bool { return s.text == "" })
		slices.SortFunc(seen, func(a, b spot) int { return cmp.Compare(a.offset, b.offset) })
		in.notice(seen[1].offset, "column %q has the type any, since a value of type %s follows one of type %s; --null or --type may settle it",
			c.Name, seen[1].text, seen[0].text)
	}
}

// appendRecord adds a row. convert is given the position of a column's cell in it, or -1.
func appendRecord(b *row.Batch, r row.Row, columns []*column, convert func(*column, row.Value, int) (row.Value, error)) (err error) {
	for i, c := range columns {
		var v row.Value
		if c != nil {
			at := c.field
			if at >= len(r) || r[at].Name != c.Name {
				at = slices.IndexFunc(r, func(cell row.Cell) bool { return cell.Name == c.Name })
			}
			if at >= 0 {
				v = r[at].Value
			}
			if v, err = convert(c, v, at); err != nil {
				return err
			}
		}
		b.Cols[i].Append(v)
	}
	b.Len++
	return nil
}
