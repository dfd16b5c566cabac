package yql

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

// writtenPath returns the path of a table that is to be changed.
func (b *binder) writtenPath(t *syntax.Table) string {
	b.checkCluster(t)
	b.changed = true
	path := b.tablePath(t)
	if t.Temporary {
		b.temporaries[path] = true
	}
	if strings.ContainsAny(path, "[{") {
		b.failf(t, "Cannot write to a part of a table")
	}
	return path
}

func (b *binder) insert(in *syntax.Insert) {
	w := Write{Path: b.writtenPath(in.Table)}
	if in.Truncate && b.written[w.Path] {
		b.at(in).Unsupported("WITH TRUNCATE after another write to the same table, with no COMMIT between them,")
	}
	b.written[w.Path] = true
	b.expiration(in, &w)
	old, err := b.Host.Target(b.ctx, w.Path)
	b.because(err, in, "Cannot write table %s", w.Path)
	var r relation
	switch {
	case old != nil && old.Dynamic:
		b.at(in).Unsupported("INSERT INTO a dynamic table")
	case old == nil || in.Truncate || len(old.Declared.Columns) == 0 && old.Empty:
		w.Truncate = true
		r, w.Schema = b.replacing(in)
	case !old.Declared.IsStrict():
		b.failf(in, "Cannot append to table %s, which has no strict schema: write WITH TRUNCATE", w.Path)
	case old.Declared.KeyCount() > 0:
		old, err = b.Host.Claim(b.ctx, w.Path)
		b.because(err, in, "Cannot write table %s", w.Path)
		w.Schema = old.Declared
		r = b.merged(in, b.scan(in, b.add(old), w.Path), b.appending(in, w.Schema), w.Schema)
	default:
		r = b.appending(in, old.Declared)
	}
	b.execute(r, nil, func(rows *row.Unbatched) error { return b.Host.Write(b.ctx, w, rows) })
}

// inserted returns the rows of an INSERT, for a table whose schema is kept or else nil.
func (b *binder) inserted(in *syntax.Insert, kept *schema.Schema) relation {
	values, isValues := in.Query.Parts[0].(*syntax.Values)
	if isValues && in.Columns == nil {
		b.failf(in, "INSERT INTO with VALUES needs a list of columns")
	}
	if in.Columns == nil {
		return b.query(in.Query)
	}
	if !isValues || kept == nil || len(in.Query.Parts) > 1 || in.Query.Limit != nil {
		return b.renamed(in, b.query(in.Query), in.Columns)
	}
	wanted := make([]yqlval.Type, len(in.Columns))
	for i, name := range in.Columns {
		if at := kept.Index(name); at >= 0 {
			wanted[i] = yqlval.Untagged(kept.Columns[at].LogicalType())
		}
	}
	return b.renamed(in, b.values(values, wanted), in.Columns)
}

// replacing returns the rows and the schema of a new table. Its key is the columns that ORDER BY starts with.
func (b *binder) replacing(in *syntax.Insert) (relation, *schema.Schema) {
	r := b.inserted(in, nil)
	b.sortByName(r.columns)
	var key []schema.SortColumn
	for _, order := range sortOf(r.node) {
		at := slices.IndexFunc(r.columns, func(c column) bool { return expr.Equal(c.Expr, order.Expr) })
		if at < 0 || order.Descending || slices.ContainsFunc(key, func(k schema.SortColumn) bool { return k.Name == r.columns[at].name }) {
			break
		}
		key = append(key, schema.SortColumn{Name: r.columns[at].name, SortOrder: schema.SortAscending})
	}
	if in.Query.OrderBy == nil {
		key = nil
	}
	return r, new(b.schemaOf(in, r.columns).WithKey(key...))
}

// sortOf returns the keys that a query has last sorted its rows by.
func sortOf(node plan.Node) []plan.SortKey {
	if limit, ok := node.(*plan.Limit); ok {
		node = limit.Input
	}
	if sort, ok := node.(*plan.Sort); ok {
		return sort.Keys
	}
	return nil
}

// appending returns the rows of an INSERT with the columns and types of a table.
func (b *binder) appending(in *syntax.Insert, s *schema.Schema) relation {
	given := b.inserted(in, s)
	for _, c := range given.columns {
		if s.Index(c.name) < 0 {
			b.failf(in, "The table has no column %.100q: write WITH TRUNCATE to replace its schema", c.name)
		}
	}
	r := relation{node: given.node}
	for _, c := range s.Columns {
		if c.Expression != "" {
			b.at(in).Unsupported("INSERT INTO a table with computed columns")
		}
		v := yqlval.Const(yqlval.Null, row.Value{})
		if at := given.index(c.Name); at >= 0 {
			v = given.columns[at].value
		}
		v = b.at(in).Convert(v, yqlval.Untagged(c.LogicalType()), "The value for column "+strconv.Quote(c.Name))
		r.columns = append(r.columns, column{name: c.Name, value: v})
	}
	return r
}

// merged returns the old and the new rows of a sorted table, in its order.
func (b *binder) merged(in *syntax.Insert, old, added relation, s *schema.Schema) relation {
	r := b.union(in, []relation{old, added})
	var keys []plan.SortKey
	for _, c := range s.SortColumns() {
		keys = append(keys, sortKey(typing.Ordered(r.columns[r.index(c.Name)].Expr), c.SortOrder == schema.SortDescending))
	}
	r.node = sorted(r.node, keys)
	return r
}

var durationUnits = map[string]time.Duration{
	"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour,
}

// expiration reads a duration such as "15m", or a moment.
func (b *binder) expiration(in *syntax.Insert, w *Write) {
	if in.Expiration == nil {
		return
	}
	if !in.Truncate {
		b.failf(in.Expiration, "EXPIRATION needs TRUNCATE")
	}
	given := b.textOf(in.Expiration, "EXPIRATION")
	if moment, err := time.Parse(time.RFC3339, given); err == nil {
		w.ExpiresAt = moment
		return
	}
	number := strings.TrimRight(given, "mshdw")
	count, err := strconv.ParseFloat(number, 64)
	length := count * float64(durationUnits[given[len(number):]])
	if err != nil || !(length >= float64(time.Millisecond) && length < 1<<62) {
		b.failf(in.Expiration, `EXPIRATION takes a duration such as "15m", or a time such as "2030-01-02T03:04:05Z"`)
	}
	w.ExpiresAfter = time.Duration(length)
}
