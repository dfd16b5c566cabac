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

// recordSurvey is the first pass over a file, or a block of one, whose records name their own columns: JSON or YSON.
type recordSurvey struct{ survey }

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

func (in *input) newRecordSurvey() *recordSurvey {
	return &recordSurvey{survey{in: in, fields: map[string]*fieldProfile{}}}
}

// field returns the profile of a column, which a record at an offset has.
func (s *recordSurvey) field(name string, offset int64) (*fieldProfile, error) {
	f := s.fields[name]
	if f != nil {
		return f, nil
	}
	if len(s.names) == row.MaxCells {
		return nil, tooManyColumns(offset)
	}
	name, f = strings.Clone(name), &fieldProfile{position: len(s.names)}
	s.names, s.fields[name] = append(s.names, name), f
	return f, nil
}

func tooManyColumns(offset int64) error {
	return problemAt(offset, "there are over %d columns", row.MaxCells)
}

func repeatedKey(name string, offset int64) error {
	return problemAt(offset, "the key %.40q is repeated in one record", name)
}

// add takes a record of YSON.
func (s *recordSurvey) add(r row.Row, offset int64) error {
	s.rows++
	for _, c := range r {
		f, err := s.field(c.Name, offset)
		switch v := c.Value; {
		case err != nil:
			return err
		case f.lastRow == s.rows:
			return repeatedKey(c.Name, offset)
		case v.Kind() == row.KindAny && strings.HasPrefix(v.Bytes(), "<"):
			return problemAt(offset, "the value of %.40q has attributes, which a table's values cannot have", c.Name)
		case v.Kind() != row.KindString || !slices.Contains(s.in.Nulls, v.Bytes()):
			f.addValue(v, offset)
		}
		f.lastRow = s.rows
	}
	return nil
}

// addKind notes that the column has a value of a kind.
func (f *fieldProfile) addKind(kind row.Kind, offset int64) {
	if f.kinds&(1<<kind) == 0 {
		f.kinds |= 1 << kind
		f.first[kind] = spot{kind.String(), offset}
	}
}

func (f *fieldProfile) addValue(v row.Value, offset int64) {
	if v.IsNull() {
		return
	}
	f.addKind(v.Kind(), offset)
	if v.Kind() == row.KindInt64 {
		f.inexact = f.inexact || v.Int64() > 1<<53 || v.Int64() < -1<<53
		f.negative = f.negative || v.Int64() < 0
	}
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
