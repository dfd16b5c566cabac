package sqlval

import (
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/yt/yson"
)

// Items returns the items of a list, the members of a struct or a tuple in order, or the keys and
// values of a map in turn. Null has none.
func (s *Shape) Items(v row.Value) (items []row.Value, err error) {
	switch {
	case v.IsNull():
	case s.Form == Struct:
		items = s.members(v)
	case s.Form == Map:
		var pairs []row.Value
		pairs, err = fn.Items(v)
		for _, pair := range pairs {
			items, _ = row.AppendItems(items, pair) // its type says that it is a pair
		}
	default:
		items, err = fn.Items(v)
	}
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = s.Part(i).Load(items[i])
	}
	return items, err
}

type memberReader struct {
	in      *yson.Reader
	decoder row.Decoder
}

var memberReaders = sync.Pool{New: func() any { return &memberReader{in: yson.NewReaderFromBytes(nil)} }}

// eachMember reads the values of a map whose names wanted accepts, until visit returns false.
func eachMember(v row.Value, wanted func(name []byte) bool, visit func(row.Value) bool) {
	r := memberReaders.Get().(*memberReader)
	defer memberReaders.Put(r)
	r.in.Reset(v.YSON())
	defer r.in.Reset(nil) // or the pool would keep the value's block in memory
	if event, _ := r.in.Next(true); event != yson.EventBeginMap {
		return
	}
	for more, _ := r.in.NextKey(); more; more, _ = r.in.NextKey() {
		if !wanted(r.in.Bytes()) {
			_ = r.in.Skip() // the next key fails too
		} else if member, err := r.decoder.Value(r.in); err != nil || !visit(member) {
			return
		}
	}
}

// members relies on a struct having all its members, in the order of its type.
func (s *Shape) members(v row.Value) []row.Value {
	items := make([]row.Value, 0, len(s.Parts))
	eachMember(v, func([]byte) bool { return true }, func(member row.Value) bool {
		items = append(items, member)
		return len(items) < len(s.Parts)
	})
	return items[:len(s.Parts)]
}

// Member returns member i of a struct or a tuple.
func (s *Shape) Member(v row.Value, i int) (member row.Value, err error) {
	if s.Form == Struct {
		eachMember(v, func(name []byte) bool { return string(name) == s.Names[i] }, func(found row.Value) bool {
			member = found
			return false
		})
	} else if items, _ := row.AppendItems(nil, v); i < len(items) {
		member = items[i]
	}
	return s.Parts[i].Load(member)
}

// Make undoes [Shape.Items].
func (s *Shape) Make(items []row.Value) (row.Value, error) {
	b := s.Builder()
	b.AddAll(items)
	return b.Finish()
}

// Builder makes a composite value of its items. It stops growing once the value is too long.
type Builder struct {
	shape *Shape
	w     *yson.Writer
	count int
	keys  map[string]bool // of a map
	err   error
}

var writers = sync.Pool{New: func() any { return yson.NewWriterFormat(nil, yson.FormatBinary) }}

// Builder starts a value.
func (s *Shape) Builder() *Builder {
	b := &Builder{shape: s, w: writers.Get().(*yson.Writer)}
	b.w.Reset()
	if s.Form == Struct {
		b.w.BeginMap()
	} else {
		b.w.BeginList()
	}
	return b
}

// Add adds the next item, and reports whether there is a point in adding more.
func (b *Builder) Add(item row.Value) bool {
	if b.err != nil {
		return false
	}
	form, isKey := b.shape.Form, b.count%2 == 0
	switch {
	case form == Struct:
		b.w.MapKeyString(b.shape.Names[b.count])
	case form == Map && isKey:
		b.checkKey(item)
		b.w.BeginList()
	}
	_ = b.shape.Part(b.count).Hold(item).MarshalYSON(b.w) // the writer keeps it
	if form == Map && !isKey {
		b.w.EndList()
	}
	b.count++
	if len(b.w.Buffer()) > fn.MaxStringLength {
		b.err = errs.Generic("The resulting value is too long: the limit is %d bytes", fn.MaxStringLength)
	}
	return b.err == nil
}

// AddAll is [Builder.Add] for many items.
func (b *Builder) AddAll(items []row.Value) bool {
	for _, item := range items {
		b.Add(item)
	}
	return b.err == nil
}

// AddMade adds the item that is made of these parts.
func (b *Builder) AddMade(parts []row.Value) bool {
	if b.err != nil {
		return false
	}
	var item row.Value
	item, b.err = b.shape.Part(b.count).Make(parts)
	return b.Add(item)
}

func (b *Builder) checkKey(key row.Value) {
	if b.keys == nil {
		b.keys = map[string]bool{}
	}
	encoded := string(row.AppendKey(nil, key))
	switch {
	case key.IsNull():
		b.err = errs.Generic("The key of a map cannot be null")
	case b.keys[encoded]:
		b.err = errs.Generic("The keys of a map must differ, and %.100q is repeated", b.shape.Parts[0].Text(key))
	}
	b.keys[encoded] = true
}

// Finish returns the value. The builder is of no further use.
func (b *Builder) Finish() (row.Value, error) {
	if b.err != nil {
		return row.Value{}, b.err
	}
	if b.shape.Form == Struct {
		b.w.EndMap()
	} else {
		b.w.EndList()
	}
	if err := b.w.Finish(); err != nil {
		return row.Value{}, errs.Generic("Cannot build a %s: %w", b.shape.Type, err)
	}
	defer writers.Put(b.w)
	return row.Any(string(b.w.Buffer())), nil
}

// IsContainer reports whether a value of type ANY is a list or a map.
func IsContainer(v row.Value) bool {
	if v.Kind() != row.KindAny {
		return false
	}
	event, _ := yson.NewReaderFromBytes(v.YSON()).Next(true)
	return event == yson.EventBeginList || event == yson.EventBeginMap
}

// Members returns the members of a value of type ANY, and whether it is a map.
func Members(v row.Value) (cells row.Row, isMap bool) {
	isMap = v.Kind() == row.KindAny && v != row.Any("#") && yson.Unmarshal(v.YSON(), &cells) == nil
	return cells, isMap
}
