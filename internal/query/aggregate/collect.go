package aggregate

import (
	"iter"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill"
	"github.com/miniyt/miniyt/yt/yson"
)

// collector serves the aggregates that need all of a group's rows: it keeps their cells, packed.
type collector struct {
	boxes[[]byte]
	fn     plan.Func
	result expr.Type
	bytes  int64
}

func newCollector(a *plan.Aggregate) *collector {
	return &collector{fn: a.Func, result: a.Out.Type}
}

func (c *collector) set(id uint32, cells []byte) {
	c.bytes += int64(cap(cells) - cap(c.of[id]))
	c.of[id] = cells
}

func (c *collector) Update(ids []uint32, args []row.Vector) error {
	for i, id := range ids {
		cells, v := c.of[id], args[0].Value(i)
		var option row.Value
		if len(args) > 1 {
			option = args[1].Value(i)
		}
		switch {
		case c.fn == plan.StringAgg:
			cells = spill.AppendValue(spill.AppendValue(cells, option), v)
		case v.IsNull() && option.Boolean():
			cells = slices.Grow(cells, 1) // not nil: the list is there, though empty
		default:
			cells = spill.AppendValue(cells, v)
		}
		c.set(id, cells)
	}
	return nil
}

func (c *collector) Merge(ids []uint32, state []row.Vector) error {
	for i, id := range ids {
		if !state[0].IsNull(i) {
			c.set(id, append(slices.Grow(c.of[id], 1), state[0].Str(i)...))
		}
	}
	return nil
}

func (c *collector) StateKinds() []row.Kind { return []row.Kind{row.KindString} }
func (c *collector) Size() int64            { return 24*int64(cap(c.of)) + c.bytes }

func (c *collector) Save(state []row.Vector, from, to int) {
	state[0].Resize(row.KindString, to-from)
	for i, cells := range c.of[from:to] {
		state[0].Strs[i] = row.Freeze(cells)
		if cells == nil {
			state[0].Set(i, row.Value{})
		}
	}
}

func (c *collector) Result(out *row.Vector, from, to int) (err error) {
	out.Reset(c.result.Kind())
	for _, cells := range c.of[from:to] {
		var v row.Value
		switch values := unpack(row.Freeze(cells)); {
		case cells == nil:
		case c.fn == plan.StringAgg:
			v = join(values)
		case c.fn == plan.ArrayAgg:
			v, err = encode(append([]row.Value{}, slices.Collect(values)...))
		case c.fn == plan.SetUnion, c.fn == plan.SetSize:
			v, err = unite(values, c.fn)
		default:
			v, err = sumDicts(values)
		}
		if err != nil {
			return err
		}
		out.Append(v)
	}
	return nil
}

func unpack(cells string) iter.Seq[row.Value] {
	return func(yield func(row.Value) bool) {
		for rest := cells; rest != ""; {
			var v row.Value
			v, rest = spill.CutValue(rest)
			if !yield(v) {
				return
			}
		}
	}
}

// join concatenates separators and strings, all but the first separator.
func join(values iter.Seq[row.Value]) row.Value {
	var text strings.Builder
	started := false
	for v := range values {
		if started {
			text.WriteString(v.Bytes())
		}
		started = true
	}
	return row.String(text.String())
}

func unite(sets iter.Seq[row.Value], f plan.Func) (row.Value, error) {
	union, err := fn.Union(sets)
	if f == plan.SetSize {
		return row.Uint64(fn.Cardinality(union)), err
	}
	return row.String(union), err
}

func encode(node any) (row.Value, error) {
	data, err := yson.MarshalFormat(node, yson.FormatBinary)
	return row.Any(row.Freeze(data)), err
}

func sumDicts(values iter.Seq[row.Value]) (row.Value, error) {
	total := map[string]any{}
	for v := range values {
		var dict map[string]any
		if v.Kind() != row.KindAny || yson.Unmarshal(v.YSON(), &dict) != nil {
			return row.Value{}, errs.Generic("dict_sum takes maps, got %s", v.Kind())
		}
		if err := addDict(total, dict); err != nil {
			return row.Value{}, err
		}
	}
	return encode(total)
}

// addDict adds nested maps of integers. What adds up to zero, or to an empty map, is dropped.
func addDict(total, dict map[string]any) error {
	for key, item := range dict {
		number, hadNumber := total[key].(int64)
		nested, hadMap := total[key].(map[string]any)
		delete(total, key)
		if n, ok := item.(int64); ok && !hadMap {
			number += n
			if number != 0 {
				total[key] = number
			}
			continue
		}
		inner, ok := item.(map[string]any)
		if !ok || hadNumber {
			return errs.Generic("dict_sum cannot add up key %q: its values must be all int64 or all maps", key)
		}
		if !hadMap {
			nested = map[string]any{}
		}
		if err := addDict(nested, inner); err != nil {
			return err
		}
		if len(nested) > 0 {
			total[key] = nested
		}
	}
	return nil
}
