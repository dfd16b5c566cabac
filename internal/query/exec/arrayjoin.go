package exec

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

func compileArrayJoin(n *plan.ArrayJoin, need columnSet) *stage {
	layout := need.with(n.On).among(n.Input.Columns())
	exprs := slices.Clone(layout)
	for _, l := range n.Lists {
		layout, exprs = append(layout, l.Out), append(exprs, l.Expr)
	}
	if n.Ordinal != nil {
		layout = append(layout, n.Ordinal)
	}
	in := compileAs(n.Input, exprs)
	open := func(e env) ([]row.BatchStream, error) {
		splits, err := in.open(e.forLeftOfJoin(n.Left))
		for i, split := range splits {
			splits[i] = &unnester{BatchStream: split, node: n, layout: layout, env: e.exprEnv()}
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
	env    expr.Env

	in  *row.Batch
	at  int
	out row.Batch

	// The row at hand, which may fill many batches.
	values        []row.Value
	lists         [][]row.Value
	item, longest int  // the next element, and the length of the longest list
	given         bool // it has had some output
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
		for u.at < u.in.Len && u.out.Len < row.BatchRows {
			if err := u.expand(); err != nil {
				return nil, err
			}
		}
	}
	return &u.out, nil
}

// load takes the current row apart.
func (u *unnester) load() (err error) {
	u.values, u.lists = row.Sized(u.values, len(u.layout)), row.Sized(u.lists, len(u.node.Lists))
	for c := range u.in.Cols {
		u.values[c] = u.in.Cols[c].Value(u.at)
	}
	u.longest, u.given = 0, false
	for l, value := range u.elements()[:len(u.lists)] {
		if u.lists[l], err = itemsOf(u.lists[l], value, u.node.Lists[l].Out.Type.Kind()); err != nil {
			return err
		}
		u.longest = max(u.longest, len(u.lists[l]))
	}
	return nil
}

// elements returns the values that change within a row: one for each list, and then the ordinal, if any.
func (u *unnester) elements() []row.Value { return u.values[len(u.in.Cols)-len(u.lists):] }

// expand appends output of the current row, until that ends or the batch is full.
func (u *unnester) expand() error {
	if u.item == 0 {
		if err := u.load(); err != nil {
			return err
		}
	}
	elements := u.elements()
	for ; u.item < u.longest; u.item++ {
		if u.out.Len == row.BatchRows {
			return nil
		}
		clear(elements)
		for l, items := range u.lists {
			if u.item < len(items) {
				elements[l] = items[u.item]
			}
		}
		if u.node.Ordinal != nil {
			elements[len(u.lists)] = row.Int64(int64(u.item + 1))
		}
		keep, err := u.keeps()
		if err != nil {
			return err
		}
		if keep {
			u.out.AppendRow(u.values)
			u.given = true
		}
	}
	if !u.given && u.node.Left {
		clear(elements)
		u.out.AppendRow(u.values)
	}
	u.at, u.item = u.at+1, 0
	return nil
}

func (u *unnester) keeps() (bool, error) {
	if u.node.On == nil {
		return true, nil
	}
	if err := u.env.Context.Err(); err != nil {
		return false, err
	}
	keep, err := u.env.EvalRow(u.node.On, u.layout, u.values)
	return keep.Boolean(), err
}

// itemsOf returns, in the memory of buf, the elements of a list, which must fit a kind.
func itemsOf(buf []row.Value, list row.Value, kind row.Kind) ([]row.Value, error) {
	items, ok := row.AppendItems(buf[:0], list)
	if !ok && !list.IsNull() {
		return nil, errs.Generic("ARRAY JOIN or unnest met a value that is not a list")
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
