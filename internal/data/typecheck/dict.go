package typecheck

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

func (t *transcoder) dict(n *node) {
	fromMap := n.isMap(&Options{StringKeyedDictMode: Named}) && t.accept(yson.EventBeginMap)
	if fromMap && !n.isMap(&t.from) && !t.from.MapsAsDicts {
		t.check(violation("A value of %v is a list of pairs of a key and a value; a map needs string_keyed_dict_mode=named", n.logical))
	}
	toMap := n.isMap(&t.to)
	if toMap && !fromMap && t.to.PairsIfRepeated && t.err == nil {
		pairs, err := t.r.NextRawValue()
		t.check(err)
		toMap = !repeatsKey(row.Any(string(pairs)))
		outer := t.r
		t.r = yson.NewReaderFromBytes(pairs)
		defer func() { t.r = outer }()
	}
	closing, closeDict := yson.EventEndMap, t.w.EndMap
	if !fromMap {
		t.expect(yson.EventBeginList, n)
		closing = yson.EventEndList
	}
	if toMap {
		t.w.BeginMap()
	} else {
		t.w.BeginList()
		closeDict = t.w.EndList
	}
	for i := 0; t.more(fromMap); i++ {
		t.pair(n, i, fromMap, toMap)
	}
	t.expect(closing, n)
	closeDict()
}

func (t *transcoder) pair(n *node, i int, fromMap, toMap bool) {
	switch {
	case fromMap:
		t.w.BeginList()
		t.write(t.respell(n.parts[0], row.String(t.r.String())))
		part(t, n.parts[1], i)
		t.w.EndList()
	case toMap:
		t.expect(yson.EventBeginList, n)
		t.item(n)
		t.w.MapKeyString(t.literal(n).Bytes())
		t.item(n)
		part(t, n.parts[1], i)
		t.end(n)
	default:
		t.tuple(n)
	}
}

// repeatsKey reports whether two pairs of a list have one key. Copying them finds any other fault.
func repeatsKey(list row.Value) bool {
	pairs, _ := row.AppendItems(nil, list)
	seen := make(map[row.Value]bool, len(pairs))
	var items []row.Value
	for _, pair := range pairs {
		items, _ = row.AppendItems(items[:0], pair)
		if len(items) == 0 {
			continue
		}
		if seen[items[0]] {
			return true
		}
		seen[items[0]] = true
	}
	return false
}
