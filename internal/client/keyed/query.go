package keyed

import (
	"cmp"
	"context"
	"strings"

	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/yt"
)

// shape is what the text of a page's query depends on.
type shape struct {
	from, to                int // the lengths of the bounds
	after, through, reverse bool
}

func shapeOf(r Range) shape { return shape{len(r.From), len(r.To), r.After, r.Through, r.Reverse} }

func (t *Table) query(s shape) string {
	if text, known := t.queries.Load(s); known {
		return text.(string)
	}
	text := "* " + t.source(s)
	if s.reverse {
		text += " ORDER BY " + strings.Join(quoted(t.orderNames()), " DESC, ") + " DESC"
	} else if t.index != nil {
		text += " ORDER BY " + quoteNames(t.orderNames())
	}
	text += " LIMIT {limit}"
	t.queries.Store(s, text)
	return text
}

// source spells FROM and WHERE.
func (t *Table) source(s shape) string {
	lower, upper := " >= {from}", " < {to}"
	if s.after {
		lower = " > {from}"
	}
	if s.through {
		upper = " <= {to}"
	}
	var conditions []string
	if s.from > 0 {
		conditions = append(conditions, t.tuple(s.from)+lower)
	}
	if s.to > 0 {
		conditions = append(conditions, t.tuple(s.to)+upper)
	}
	text := "FROM " + syntax.QuoteName(string(t.Path))
	if t.index != nil {
		text += " WITH INDEX " + syntax.QuoteName(string(t.index.Holder))
	}
	if conditions != nil {
		text += " WHERE " + strings.Join(conditions, " AND ")
	}
	return text
}

// tuple spells the first n columns of the key.
func (t *Table) tuple(n int) string {
	return "(" + quoteNames(t.orderNames()[:n]) + ")"
}

func quoteNames(names []string) string { return strings.Join(quoted(names), ", ") }

func quoted(names []string) []string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = syntax.QuoteName(name)
	}
	return list
}

// count has the cluster count the rows of a range, at a timestamp that may be nil.
func (t *Table) count(ctx context.Context, c yt.SelectClient, at *yt.Timestamp, r Range) (int64, error) {
	return CountRows(ctx, c, t.source(shapeOf(r)), &yt.SelectRowsOptions{Timestamp: at, PlaceholderValues: r.placeholders(0)})
}

// CountRows returns how many rows a query has, given from its FROM on.
func CountRows(ctx context.Context, c yt.SelectClient, source string, options *yt.SelectRowsOptions) (int64, error) {
	options.InputRowLimit = unlimited
	result, err := c.SelectRows(ctx, "sum(1) AS [$total] "+source+" GROUP BY 1", options)
	if err != nil {
		return 0, err
	}
	defer result.Close()
	var counted struct {
		Total int64 `yson:"$total"`
	}
	if result.Next() { // no rows make no group
		err = result.Scan(&counted)
	}
	return counted.Total, cmp.Or(err, result.Err())
}
