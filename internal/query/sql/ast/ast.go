// Package ast parses the SQL of Query into a syntax tree.
package ast

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Pos is where a node starts, in bytes from the start of the text.
type Pos int

// Start returns p. Nodes embed a Pos to get this method.
func (p Pos) Start() Pos { return p }

// Ident is a name. One that was not quoted matches other spellings of itself too.
type Ident struct {
	Pos
	Name   string
	Quoted bool
}

// Matches reports whether the identifier names something called name.
func (i Ident) Matches(name string) bool {
	return i.Name == name || !i.Quoted && strings.EqualFold(i.Name, name)
}

// Query is a body with the clauses that apply to its whole result. Absent ones are nil.
type Query struct {
	Pos
	With          []*Derived
	Recursive     bool // a query of With may read itself
	Body          Body
	OrderBy       []Order
	Limit, Offset Expr
	Percent       bool // Limit is a share of the rows
}

// Body is a *Select, a *Values, a *Compound, or a *Query that stood in parentheses.
type Body interface{ Start() Pos }

// Select is one SELECT.
type Select struct {
	Pos
	Distinct, GroupByAll   bool
	DistinctOn             []Expr
	Items                  []Item
	From                   Source
	Where, Having, Qualify Expr
	GroupBy                []Expr
	// Sets are the grouping sets, as positions in GroupBy. It is nil without GROUP BY.
	Sets    [][]int
	Windows []NamedWindow
}

// Item is a select item: an expression, a star, or an expression with COLUMNS(star) in it, which
// stands for one item for each column.
type Item struct {
	Pos
	Expr  Expr
	Star  *Star
	Alias Ident
	Text  string // as written
	// MaybeSubscript tells that the alias is in brackets and has no AS, as in "l [i]".
	MaybeSubscript bool
}

// Star is "[Table.]*" with its modifiers, or the inside of COLUMNS.
type Star struct {
	Pos
	Table   Ident
	Exclude []*Column
	Replace []Item
	Rename  []Item // each Expr is a *Column
	// Choice, if set, is a regular expression or a list of names. After Like, which is an operator
	// such as "NOT LIKE", it is the pattern of that.
	Choice Expr
	Like   string
}

// Values is literal rows.
type Values struct {
	Pos
	Rows []*Tuple
}

// Compound combines two or more bodies by one operator.
type Compound struct {
	Pos
	Operator
	Parts []Body
}

// Operator is a set operation: Op is "UNION", "INTERSECT" or "EXCEPT".
type Operator struct {
	Op          string
	All, ByName bool
}

// Order is a key of ORDER BY. Expr is nil in ORDER BY ALL.
type Order struct {
	Expr                  Expr
	Descending, NullsLast bool
}

// Source is a *Table, a *Derived, a *Join, a *Generator, a *Pivot, an *Unpivot or a *Renamed.
type Source interface{ Start() Pos }

// Alias names a table and, if Columns is set, its first columns.
type Alias struct {
	Name    Ident
	Columns []Ident
}

// Table names a table by dotted Parts, or else a File.
type Table struct {
	Pos
	Parts []Ident
	File  string
	// Reading is set if a function such as read_csv names the file.
	Reading *File
	Alias   Alias
}

// Derived is a query in FROM or WITH.
type Derived struct {
	Pos
	Query *Query
	Alias Alias
	// OneColumn says that the query must give no more.
	OneColumn bool
}

// Join joins two sources. Kind is "inner", "left", "right", "full", "semi" or "anti"; a cross join
// has no condition.
type Join struct {
	Pos
	Kind        string
	Left, Right Source
	On          Expr
	Using       []Ident
	Natural     bool
	AsOf        bool // a left row is matched only with the nearest right row
	Positional  bool // rows are matched by their numbers
}

// Generator is a call of a function that gives rows.
type Generator struct {
	*Call
	Ordinality bool
	Alias      Alias
}

// Renamed gives an alias to a join in parentheses, or to a pivot.
type Renamed struct {
	Source
	Alias Alias
}

// Expr is a node of an expression.
type Expr interface{ Start() Pos }

// Literal is a number, a string, a boolean or NULL.
type Literal struct {
	Pos
	Value row.Value
	// Digits is the text of a number that has no exponent and is no integer of 64 bits, so a decimal.
	Digits string
}

// Param is a parameter: the one called Name or, if that is empty, the one at Index, from 0.
type Param struct {
	Pos
	Name  string
	Index int
}

// Column is [Table.]Name.
type Column struct {
	Pos
	Table, Name Ident
	// List is what a name in brackets means if no column has it. It is nil if that is no list.
	List Expr
}

// Lambda is "lambda Params: Body", as the argument of a function.
type Lambda struct {
	Pos
	Params []Ident
	Body   Expr
}

// Tuple is two or more expressions in parentheses, or a row of VALUES.
type Tuple struct {
	Pos
	Items []Expr
}

// Operation applies an operator, spelt in upper case. AND and OR take any number of arguments; IN
// takes the operand and then the list; "-" with one argument negates.
type Operation struct {
	Pos
	Op   string
	Args []Expr
}

// Case is CASE [Operand] WHEN Whens[0] THEN Thens[0] ... [ELSE Else] END.
type Case struct {
	Pos
	Operand, Else Expr
	Whens, Thens  []Expr
}

// Cast converts Operand to the type of a name. With Try it gives null where it would fail.
type Cast struct {
	Pos
	Operand Expr
	Type    *Type
	Try     bool
}

// Type is a type as it is written. Name is in lower case, and is "list" for T[].
type Type struct {
	Pos
	Name    string
	Sizes   []int64  // in parentheses after the name
	Parts   []*Type  // of a list, a map or a struct
	Members []string // the names of those of a struct
}

// Interval is INTERVAL Amount [Unit].
type Interval struct {
	Pos
	Amount Expr
	Unit   string
}

// Subquery is EXISTS (Query), or In Op ANY (Query), or else a query that gives one value. IN is "= ANY".
type Subquery struct {
	Pos
	Query  *Query
	Exists bool
	In     Expr
	Op     string
}

// Call is a call of a function, an aggregate or a window function. Name is in lower case.
type Call struct {
	Pos
	Name           string
	Args           []Expr
	Names          map[int]string // of the arguments that are written name := value
	Star, Distinct bool
	IgnoreNulls    bool
	OrderBy        []Order // of the rows of an aggregate
	Filter         Expr
	Over           *Window
}

// Window is the OVER of a call. It adds to the named window Base, if there is one.
type Window struct {
	Pos
	Base      Ident
	Partition []Expr
	OrderBy   []Order
	Frame     *Frame
}

// NamedWindow is an entry of the WINDOW clause.
type NamedWindow struct {
	Name   Ident
	Window *Window
}

// Frame is Unit BETWEEN From AND To [EXCLUDE Exclude].
type Frame struct {
	Unit     string // "rows", "range" or "groups"
	From, To Bound
	Exclude  string // "", "current row", "group" or "ties"
}

// Bound is one end of a frame. Direction is -1 for PRECEDING, 1 for FOLLOWING and 0 for CURRENT
// ROW; a nil Offset with a direction is UNBOUNDED.
type Bound struct {
	Direction int
	Offset    Expr
}
