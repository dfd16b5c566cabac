// Package syntax parses a script of YQL. It resolves named expressions, so a tree may share nodes.
package syntax

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Pos is where a node starts, in bytes from the start of the text.
type Pos int

// Start returns p. Nodes embed a Pos to get this method.
func (p Pos) Start() Pos { return p }

// Node is a statement, a source of rows or an expression.
type Node interface{ Start() Pos }

// Script is a parsed text.
type Script struct {
	Text string
	// Statements are each a *Query, a *Discard, an *Insert, a *Drop, a *Commit, a *Use, a *Pragma, an *Evaluate or a *Mark.
	Statements []Node
}

// Pragma is a setting. Name has its prefix, as in "yt.Pool".
type Pragma struct {
	Pos
	Name    string
	Values  []Node
	Default bool // it is set to "default"
}

// Use chooses the cluster.
type Use struct {
	Pos
	Cluster string
}

// Commit lets later statements see what earlier ones wrote.
type Commit struct{ Pos }

// Mark is the place of a definition that reads tables. It reads them as they are there, wherever its name is used.
type Mark struct {
	Pos
	used bool
}

// Evaluate is EVALUATE FOR over a list, or with no Item, EVALUATE IF over a condition.
type Evaluate struct {
	Pos
	Item       *Variable
	Over       Node
	Body, Else []Node
}

// Variable is the current item of an EVALUATE FOR.
type Variable struct{ Pos }

// Discard computes a query, and drops its rows.
type Discard struct {
	Pos
	Query *Query
}

// Drop is DROP TABLE.
type Drop struct {
	Pos
	Table *Table
}

// Insert is INSERT INTO.
type Insert struct {
	Pos
	Table      *Table
	Truncate   bool
	Expiration Node
	Columns    []string
	Query      *Query
}

// Query is a union of one or more parts, with the clauses of its whole result.
type Query struct {
	Pos
	// Parts are each a *Select, a *Values or a *Query.
	Parts []Node
	// DistinctParts is how many of the first parts lose their repeated rows, because UNION joins them.
	DistinctParts int
	OrderBy       []Order
	Limit, Offset Node
}

// Values is literal rows.
type Values struct {
	Pos
	Rows [][]Node
}

// Select is one SELECT.
type Select struct {
	Pos
	Distinct      bool
	Items         []Item
	Without       []Node
	IfExists      bool // those may be missing
	From          Node // a *Source, a *Join or nil
	Where, Having Node
	GroupBy       []Item
	Sets          [][]int // the grouping sets, as positions in GroupBy
	Windows       map[string]*Window
}

// Item is an expression with an optional name.
type Item struct {
	Expr Node
	Name string
}

// Star is "[Table.]*" among select items.
type Star struct {
	Pos
	Table string
}

// Order is a key of ORDER BY.
type Order struct {
	Expr       Node
	Descending bool
}

// Table names a table. Path is an expression, which may also stand for a query.
type Table struct {
	Pos
	Cluster string
	Path    Node
	// Temporary says that Path is the name after "@".
	Temporary bool
	// Mark is set in a definition.
	Mark *Mark
}

// Source is one operand of FROM.
type Source struct {
	Pos
	Table   *Table
	Any     bool // it gives one row for each key of its join
	Alias   string
	Columns []string
	// Share is the part of the rows that a sample keeps, from 0 to 1, and Seed that of REPEATABLE.
	Share, Seed Node
	// Flatten has the items of FLATTEN BY, and FlattenKind is "list", "dict", "optional", "columns" or "".
	Flatten     []Item
	FlattenKind string
}

// Join joins two sources. Kind is in lower case, as in "left semi".
type Join struct {
	Pos
	Kind  string
	Left  Node
	Right *Source
	On    Node
	Using []string
}

// Window is what follows OVER: a name, or else the other fields.
type Window struct {
	Pos
	Name      string
	Partition []Node
	OrderBy   []Order
	Frame     *[2]Bound
}

// Bound is one end of a frame of rows. Direction is -1 for PRECEDING, 1 for FOLLOWING and 0 for CURRENT ROW.
// A nil Offset with a direction is UNBOUNDED.
type Bound struct {
	Direction int
	Offset    Node
}

// Literal is a constant.
type Literal struct {
	Pos
	Type  schema.ComplexType
	Value row.Value
}

// TypeName is a type that stands as an argument.
type TypeName struct {
	Pos
	Type schema.ComplexType
}

// Name is a column, or what qualifies one.
type Name struct {
	Pos
	Name string
}

// Member is Of.Name.
type Member struct {
	Pos
	Of   Node
	Name string
}

// Named is a use of "$name = Definition".
type Named struct {
	Pos
	Definition Node
}

// Param is a parameter of a lambda. Each use is the same node.
type Param struct{ Pos }

// Lambda is "(Params) -> (Body)". Those after the first Required are null unless they are given.
type Lambda struct {
	Pos
	Params   []*Param
	Required int
	Body     Node
}

// Function is the name of a function, as in "COUNT" or "String::Strip".
type Function struct {
	Pos
	Name string
}

// Call applies a function. Operators, casts and the literals of containers are calls too.
type Call struct {
	Pos
	Callee         Node
	Args           []Item
	Star, Distinct bool
	IgnoreNulls    bool
	Over           *Window
}

// In tests a value against a list of Items, or else against a Collection, which may be a query.
type In struct {
	Pos
	Tested     Node
	Items      []Node
	Collection Node
}

// Exists is EXISTS (Query).
type Exists struct {
	Pos
	Query Node
}

// Resolved returns what a node stands for, through any named expressions.
func Resolved(n Node) Node {
	for {
		named, ok := n.(*Named)
		if !ok {
			return n
		}
		n = named.Definition
	}
}
