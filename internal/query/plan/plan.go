// Package plan describes what a query computes, for both query languages.
//
// Nodes refer to columns by identity (see [expr.Column]), never by position. Each column has one
// producer, so a plan is a tree: a subquery that is used twice is planned twice, or is a [Common].
// A plan holds no table and no parameter value, and so serves many runs.
package plan

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
)

// Query is a whole plan.
type Query struct {
	Root Node
	// Output lists the result's columns, out of those of Root. One may appear twice.
	Output []*expr.Column
}

// Node is an operator. Scan, Values, Filter, Project, Limit, ArrayJoin and UnionAll keep the order
// of their input.
type Node interface {
	// Columns returns the columns that the node offers to its parent.
	Columns() []*expr.Column
	// Inputs returns the places that hold the node's inputs.
	Inputs() []*Node
}

// Scan reads a table.
type Scan struct {
	Table int    // index into the tables given to each run
	Label string // names the table in EXPLAIN
	// Names are the table's columns, and Out their identities. Those unused are not read.
	Names []string
	Out   []*expr.Column
	// Filter keeps the rows for which it is true. The optimiser adds to it.
	Filter *expr.Expr
	// Ranges, if set, is called on each run with the final Filter, which may be nil. It returns
	// nil for the whole table, and an empty slice for no rows.
	Ranges func(filter *expr.Expr, params []row.Value) ([]scan.Range, error)
	// Ordered reads the table as one split, so that groups are met, and leave Group, in key order,
	// and a Limit reads little more than it returns.
	Ordered bool
	// Reverse makes an Ordered scan of a [scan.Reversible] table start at its end.
	Reverse bool
	// Indexes are those of a [scan.Indexed] table that may narrow its ranges.
	Indexes []Index
	// Extremes says that only the least and the greatest value of each column matter. There is no Filter then.
	Extremes bool
}

// Index is a secondary index, as one scan can use it.
type Index struct {
	scan.Index
	First *expr.Column // the column that its key starts with
	// Ranges is as [Scan.Ranges], for the key of the index.
	Ranges func(filter *expr.Expr, params []row.Value) []scan.Range
}

// Values gives literal rows. SELECT without FROM reads one row of no columns.
type Values struct {
	Out  []*expr.Column
	Rows [][]*expr.Expr
}

// Filter keeps the rows for which Where is true.
type Filter struct {
	Input Node
	Where *expr.Expr
}

// Binding makes a new column from an expression over a node's input.
type Binding struct {
	Out  *expr.Column
	Expr *expr.Expr
}

// Project adds columns to those of its input. Unused ones are never computed.
type Project struct {
	Input Node
	Add   []Binding
}

// SortKey is one term of an ordering. NullsLast holds whatever the direction.
type SortKey struct {
	Expr       *expr.Expr
	Descending bool
	NullsLast  bool
}

// Sort orders rows. Under a Limit it keeps only the best.
type Sort struct {
	Input Node
	Keys  []SortKey
}

// Limit drops Offset rows and keeps Count. Each is nil or an invariant int64 expression; a
// negative one is an error, and a null one has no effect.
type Limit struct {
	Input         Node
	Offset, Count *expr.Expr
}

// UnionAll gives the rows of each part in turn.
type UnionAll struct {
	Parts []Query // each Output matches Out in number and kinds
	Out   []*expr.Column
}

// ArrayJoin gives a row for each element of its lists, zipped and padded with nulls.
type ArrayJoin struct {
	Input Node
	// Lists are Any expressions that give YSON lists; each Out has the type of the elements.
	Lists []Binding
	On    *expr.Expr // if set, keeps only some elements
	Left  bool       // a row with no element kept gives one row of nulls
	// Ordinal, if set, is the int64 position of the elements, from 1.
	Ordinal *expr.Column
}

// JoinKind says which rows a join gives.
type JoinKind uint8

// The kinds of join. Semi, Anti and Mark offer no column of Right.
const (
	Inner JoinKind = iota
	Left
	Right
	Full
	Semi // left rows that have a match
	Anti // left rows that have none, as NOT EXISTS
	// Mark gives each left row once, with the boolean column Mark. With one key and no On it is
	// SQL's "key IN (right)", null rules included; NOT IN is a filter on its negation. With
	// Exists it is just whether the row has a match.
	Mark
	// Single is Left, failing if a row has two matches: a scalar subquery.
	Single

	// The optimiser makes these of Semi, Anti and a Mark with Exists, by swapping the inputs, so
	// that the smaller is hashed. They offer no column of Left.
	RightSemi
	RightAnti
	RightMark
)

// TestsLeft reports whether the join only asks if a left row has a match.
func (k JoinKind) TestsLeft() bool { return k == Semi || k == Anti || k == Mark }

// TestsRight reports whether the join only asks if a right row has a match.
func (k JoinKind) TestsRight() bool { return k == RightSemi || k == RightAnti || k == RightMark }

// KeepsLeft reports whether a left row with no match is given, with nulls on the right.
func (k JoinKind) KeepsLeft() bool { return k == Left || k == Full || k == Single }

// KeepsRight reports whether a right row with no match is given, with nulls on the left.
func (k JoinKind) KeepsRight() bool { return k == Right || k == Full }

// NeedsOnlyMatchedLeft reports whether a left row with no match has no effect on the result.
func (k JoinKind) NeedsOnlyMatchedLeft() bool {
	return k == Inner || k == Semi || k == Right || k.TestsRight()
}

// Join pairs the rows whose keys are equal and for which On is true. The optimiser finds more
// keys in On and in the filters above, so a front end may leave them all there.
//
// The nodes of Right may use the columns of Left, and are then as if computed for each left row.
// Such a join is not Right or Full, nor a Mark without Exists. The optimiser first rewrites it.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	// LeftKeys and RightKeys have the same kinds, pair by pair.
	LeftKeys, RightKeys []*expr.Expr
	NullsEqual          bool // a null key matches a null key
	// LeftAsSet says that the rows which repeat in Left will be dropped later, and may as well be here.
	LeftAsSet bool
	On        *expr.Expr
	Mark      *expr.Column
	Exists    bool
	// Lookup, if set, makes an Inner or Left join read only the parts of Right that it needs, and
	// keep the order of Left. Right is then a Scan, perhaps under Filters and Projects. Lookup maps
	// the values of LeftKeys to a new slice: a prefix, always of one length, of the table's key.
	// It is safe for concurrent use.
	Lookup func(keys []row.Value) ([]row.Value, error)
}
