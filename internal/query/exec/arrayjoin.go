package exec

import (
	"slices"

	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/row"
)

func compileArrayJoin(n *plan.ArrayJoin, need columnSet) *stage {
	layout := need.with(n.On).among(n.Input.Columns())
	exprs := slices.Clone(layout)
	for _, l := range n.Lists {
		layout, exprs = append(layout, l.Out), append(exprs, l.Expr)
	}
	in := compileAs(n.Input, exprs)
	open := func(e env) ([]row.BatchStream, error) {
		splits, err := in.open(e.forLeftOfJoin(n.Left))
		for i, split := range splits {
			splits[i] = &unnester{BatchStream: split, node: n, layout: layout, params: e.Params}
		}
		return splits, err
	}
	label := func() string { return "ArrayJoin " + list(exprs[len(exprs)-len(n.Lists):]) }
	return &stage{layout: layout, open: open, costly: true, inputs: []*stage{in}, label: label}
}

// unnester replaces the lists in the last columns of its input with their elements.
type unnester struct {
	row.BatchStream
	node   *plan.ArrayJoin
	layout []*expr.Column
	params []row.Value

	in     *row.Batch
	at     int
	lists  [][]row.Value
	values []row.Value
	out    row.Batch
}

func (u *unnester) Next() (_ *row.Batch, err error) {
	u.out.Len, u.out.Cols = 0, row.Sized(u.out.Cols, len(u.layout))
	for c, column := range u.layout {
		u.out.Cols[c].Reset(column.Type.Kind())
	}
	for u.out.Len == 0 {
		if u.in == nil || u.at == u.in.Len {
			if u.in, err = u.BatchStream.Next(); err != nil {
				return nil, err
			}
			u.at = 0
		}
		for ; u.at < u.in.Len && u.out.Len < row.BatchRows; u.at++ {
			if err := u.expand(); err != nil {
				return nil, err
			}
		}
	}
	return &u.out, nil
}

// expand appends the output of the current row.
func (u *unnester) expand() (err error) {
	u.values, u.lists = row.Sized(u.values, len(u.layout)), row.Sized(u.lists, len(u.node.Lists))
	for c := range u.values {
		u.values[c] = u.in.Cols[c].Value(u.at)
	}
	elements, longest, before := u.values[len(u.values)-len(u.lists):], 0, u.out.Len
	for l, value := range elements {
		if u.lists[l], err = itemsOf(u.lists[l], value, u.node.Lists[l].Out.Type.Kind()); err != nil {
			return err
		}
		longest = max(longest, len(u.lists[l]))
	}
	for i := range longest {
		clear(elements)
		for l, items := range u.lists {
			if i < len(items) {
				elements[l] = items[i]
			}
		}
		keep := row.Boolean(true)
		if u.node.On != nil {
			if keep, err = expr.EvalRow(u.node.On, u.layout, u.values, u.params); err != nil {
				return err
			}
		}
		if keep.Boolean() {
			u.out.AppendRow(u.values)
		}
	}
	if u.out.Len == before && u.node.Left {
		clear(elements)
		u.out.AppendRow(u.values)
	}
	return nil
}

// itemsOf returns, in the memory of buf, the elements of a list, which must fit a kind.
func itemsOf(buf []row.Value, list row.Value, kind row.Kind) ([]row.Value, error) {
	items, ok := row.AppendItems(buf[:0], list)
	if !ok && !list.IsNull() {
		return nil, errs.Generic("ARRAY JOIN met a value that is not a list")
	}
	for i, item := range items {
		switch {
		case item.Kind() == row.KindUint64 && kind == row.KindInt64:
			items[i] = row.Int64(item.Int64()) // a date or a timestamp
		case !item.IsNull() && item.Kind() != kind && kind != row.KindAny:
			return nil, errs.Generic("Type mismatch in array join: expected %v, got %v", kind, item.Kind())
		}
	}
	return items, nil
}
