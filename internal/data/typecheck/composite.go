package typecheck

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// transcoder validates a composite value while it copies it to or from the stored form. After
// the first error it reads nothing. It recurses no deeper than the type.
type transcoder struct {
	r        *yson.Reader
	w        *yson.Writer
	from, to Options
	err      error
	path     string // from the value to the part that failed
}

var transcoders = sync.Pool{New: func() any {
	return &transcoder{r: yson.NewReaderFromBytes(nil), w: yson.NewWriterFormat(nil, yson.FormatBinary)}
}}

func transcode(n *node, v row.Value, from, to Options) (row.Value, error) {
	t := transcoders.Get().(*transcoder)
	defer transcoders.Put(t)
	t.from, t.to, t.err, t.path = from, to, nil, ""
	t.r.Reset(v.YSON())
	defer t.r.Reset(nil)
	t.w.Reset()
	t.value(n)
	t.check(t.w.Err())
	switch {
	case t.err != nil && t.path != "":
		return v, violation("Invalid value at %s: %w", t.path, t.err)
	case t.err != nil:
		return v, t.err
	case string(t.w.Buffer()) == v.Bytes():
		return v, nil
	case string(t.w.Buffer()) == "#":
		return row.Value{}, nil
	}
	return row.Any(string(t.w.Buffer())), nil
}

func (t *transcoder) check(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *transcoder) next() yson.Event {
	if t.err != nil {
		return yson.EventEOF
	}
	event, err := t.r.Next(false)
	t.check(err)
	return event
}

func (t *transcoder) expect(want yson.Event, n *node) {
	if got := t.next(); got != want {
		t.check(violation("Cannot parse %v: expected %v but found %v", n.logical, want, got))
	}
}

// more reports whether the open list or map has another item, and reads its key if it is a map.
func (t *transcoder) more(keyed bool) (more bool) {
	var err error
	switch {
	case t.err != nil:
	case keyed:
		more, err = t.r.NextKey()
	default:
		more, err = t.r.NextListItem()
	}
	t.check(err)
	return more
}

// accept consumes the next token if it is the given one; a literal must be the entity.
func (t *transcoder) accept(want yson.Event) bool {
	got := t.next()
	if t.err != nil || got == want && (got != yson.EventLiteral || t.r.Type() == yson.TypeEntity) {
		return t.err == nil
	}
	t.r.Undo(got)
	return false
}

// part copies a part of a value, and puts its name into the path of an error.
func part[T int | string](t *transcoder, n *node, name T) {
	if t.err != nil {
		return
	}
	t.value(n)
	if t.err != nil {
		t.path = fmt.Sprint("/", name, t.path)
	}
}

func (t *transcoder) value(n *node) {
	switch n.sort {
	case sortScalar:
		t.scalar(n)
	case sortOptional:
		switch {
		case t.accept(yson.EventLiteral):
			t.w.Entity()
		case n.parts[0].nullable:
			t.tuple(n)
		default:
			t.value(n.parts[0])
		}
	case sortList:
		t.expect(yson.EventBeginList, n)
		t.w.BeginList()
		for i := 0; t.more(false); i++ {
			part(t, n.parts[0], i)
		}
		t.expect(yson.EventEndList, n)
		t.w.EndList()
	case sortStruct:
		t.structure(n)
	case sortTuple:
		t.tuple(n)
	case sortVariant:
		t.variant(n)
	case sortDict:
		t.dict(n)
	}
}

func (t *transcoder) literal(n *node) row.Value {
	t.expect(yson.EventLiteral, n)
	if t.err != nil {
		return row.Value{}
	}
	return row.Literal(t.r)
}

func (t *transcoder) scalar(n *node) {
	if n.simple == schema.TypeAny {
		t.w.Copy(t.r)
		t.check(t.w.Err())
		return
	}
	t.write(t.respell(n, t.literal(n)))
}

func (t *transcoder) respell(n *node, v row.Value) row.Value {
	v, err := n.readScalar(v, &t.from)
	t.check(err)
	return n.writeScalar(v, &t.to)
}

func (t *transcoder) write(v row.Value) { t.check(v.MarshalYSON(t.w)) }

// item moves to an item that the open list must have.
func (t *transcoder) item(n *node) {
	if !t.more(false) {
		t.check(violation("Cannot parse %v: too few elements", n.logical))
	}
}

// end closes a list that must have no more items.
func (t *transcoder) end(n *node) {
	if t.more(false) {
		t.check(violation("Cannot parse %v: too many elements", n.logical))
	}
	t.expect(yson.EventEndList, n)
}

// tuple copies a list of one value for each part of n.
func (t *transcoder) tuple(n *node) {
	t.expect(yson.EventBeginList, n)
	t.w.BeginList()
	for i, element := range n.parts {
		t.item(n)
		part(t, element, i)
	}
	t.end(n)
	t.w.EndList()
}

func (t *transcoder) structure(n *node) {
	closeStruct := t.w.EndList
	if t.to.ComplexTypeMode == Positional {
		t.w.BeginList()
	} else {
		t.w.BeginMap()
		closeStruct = t.w.EndMap
	}
	if mode := t.from.ComplexTypeMode; mode == Named {
		t.expect(yson.EventBeginMap, n)
		t.namedMembers(n)
	} else if mode == "" && t.accept(yson.EventBeginMap) {
		t.namedMembers(n)
	} else {
		t.expect(yson.EventBeginList, n)
		for i := range n.parts {
			t.member(n, i, t.more(false))
		}
		t.end(n)
	}
	closeStruct()
}

// member copies member i of a struct, or writes null for one that is not present.
func (t *transcoder) member(n *node, i int, present bool) {
	null := !present || n.parts[i].nullable && t.accept(yson.EventLiteral)
	if null && !n.parts[i].nullable {
		t.check(violation("Required field %q of %v is missing", n.names[i], n.logical))
	}
	if t.to.ComplexTypeMode != Positional {
		if null && t.to.SkipNullValues {
			return
		}
		t.w.MapKeyString(n.names[i])
	}
	if null {
		t.w.Entity()
	} else {
		part(t, n.parts[i], n.names[i])
	}
}

// namedMembers copies the rest of a map in the order of the struct. Members stream through while
// they come in that order; the others wait for the end.
func (t *transcoder) namedMembers(n *node) {
	var early map[int][]byte
	next := 0
	for t.more(true) {
		if next < len(n.names) && string(t.r.Bytes()) == n.names[next] {
			t.member(n, next, true)
			next++
			continue
		}
		i := slices.Index(n.names, t.r.String())
		if i < 0 {
			t.check(violation("Unknown field %.256q while parsing %v", t.r.String(), n.logical))
			return
		}
		raw, err := t.r.NextRawValue()
		t.check(err)
		if early == nil {
			early = map[int][]byte{}
		}
		early[i] = bytes.Clone(raw)
	}
	t.expect(yson.EventEndMap, n)
	outer := t.r
	for ; next < len(n.parts); next++ {
		if early[next] != nil {
			t.r = yson.NewReaderFromBytes(early[next])
		}
		t.member(n, next, early[next] != nil)
	}
	t.r = outer
}

func (t *transcoder) variant(n *node) {
	t.expect(yson.EventBeginList, n)
	t.item(n)
	i := -1
	switch tag := t.literal(n); {
	case tag.Kind() == row.KindString && t.from.ComplexTypeMode != Positional:
		i = slices.Index(n.names, tag.Bytes())
	case tag.Kind() == row.KindInt64 && tag.Bits() < uint64(len(n.parts)) && (n.names == nil || t.from.ComplexTypeMode != Named):
		i = int(tag.Int64())
	}
	if i < 0 {
		t.check(violation("Cannot parse %v: unknown variant alternative", n.logical))
		return
	}
	t.w.BeginList()
	if n.names != nil && t.to.ComplexTypeMode != Positional {
		t.w.String(n.names[i])
	} else {
		t.w.Int64(int64(i))
	}
	t.item(n)
	part(t, n.parts[i], i)
	t.end(n)
	t.w.EndList()
}
